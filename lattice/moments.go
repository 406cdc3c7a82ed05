package lattice

import "github.com/gyrogym/gyrogym/internal/kernel"

// Moments are sums over one case of a state and its first tangent. They cost far less than a [Wave].
type Moments struct {
	basis *basis[float32]
	sums  []float32
}

// The strips of a row of sums, and of the row of totals that follows them.
const (
	population, halfSlope, coherenceRe, coherenceIm = 0, 1, 2, 3
	tangentNorm, tangentOverlap, quarterResolved    = 0, 1, 2
)

// Moments sums a case of st. Their quantum information is that at a later tick, if the momenta froze until then.
// They are valid until the next call.
func (s *Stepper) Moments(st *State, caseIndex, until int) Moments {
	rest := s.exposures[until].since(s.exposures[st.Tick])
	kernel.Moments(s.sums, s.sheetsOf(st, caseIndex), s.basis.lanes, float32(s.directions[0].of(rest)))
	return Moments{s.basis, s.sums}
}

// sum adds up the lanes of one copy in a strip of the sums.
func (m *Moments) sum(row, strip, copyIndex int) float32 {
	const lanes = 16
	x := (*[lanes]float32)(m.sums[(4*row+strip)*lanes:])
	if len(m.basis.q) == 1 {
		return x[copyIndex]
	}
	return x[0] + x[1] + x[2] + x[3] + (x[4] + x[5] + x[6] + x[7]) +
		(x[8] + x[9] + x[10] + x[11] + (x[12] + x[13] + x[14] + x[15]))
}

// Quantum is a copy's quantum Fisher information.
func (m *Moments) Quantum(copyIndex int) float64 {
	totals := m.basis.orders()
	overlap := m.sum(totals, tangentOverlap, copyIndex)
	return 4 * float64(m.sum(totals, tangentNorm, copyIndex)-overlap*overlap)
}

// Fisher is a copy's classical Fisher information, under a read-out that has no camera.
func (m *Moments) Fisher(copyIndex int, r *Readout) float64 {
	totals := m.basis.orders()
	if planeWave := len(m.basis.q) == 1; planeWave && r.Noise == 0 || !planeWave && r.Resolved() {
		return 4 * float64(m.sum(totals, quarterResolved, copyIndex))
	}
	var sum float32
	for order := range totals {
		slope := m.sum(order, halfSlope, copyIndex)
		sum += slope / (m.sum(order, population, copyIndex) + float32(r.Noise)) * slope
	}
	return 4 * float64(sum)
}

// Purity is a copy's ΣP_n², which is 1 if all its atoms are in one order.
func (m *Moments) Purity(copyIndex int) float64 {
	var sum float32
	for order := range m.basis.orders() {
		p := m.sum(order, population, copyIndex)
		sum += p * p
	}
	return float64(sum)
}

// Population is that of order n, in the first copy.
func (m *Moments) Population(n int) float32 { return m.sum(n+m.basis.reach, population, 0) }

// Coherence is Σ c̄_n·c_(n+1) over q in the first copy, in the frame that moves with the lattice.
func (m *Moments) Coherence(n int) (re, im float32) {
	return m.sum(n+m.basis.reach, coherenceRe, 0), m.sum(n+m.basis.reach, coherenceIm, 0)
}
