package lattice

import "github.com/gyrogym/gyrogym/internal/kernel"

// A gauge holds what a Stepper needs to read its states.
type gauge struct {
	basis    *basis[float32]
	sums     []float32 // from kernel.Moments
	values   []float64 // for each copy, a value for each member
	wave     *Wave     // for the read-outs that the sums do not cover
	detector *detector
}

func newGauge(ph Physics, b *basis[float32], members int) gauge {
	g := gauge{basis: b, sums: kernel.Aligned[float32](b.blockSize() + kernel.Row[float32]()), values: make([]float64, b.copies()*members)}
	if ph.RejectTilt || ph.Resolution > 0 {
		g.wave = b.newWave(ph.RejectTilt)
		g.detector = newDetector(ph, g.wave)
	}
	return g
}

// The strips of a row of sums, and of the row of totals that follows them.
const (
	population, halfSlope, coherenceRe, coherenceIm = 0, 1, 2, 3
	tangentNorm, tangentOverlap, quarterResolved    = 0, 1, 2
)

// sum adds up the lanes of one copy in a strip of the sums.
func (g *gauge) sum(row, strip, copyIndex int) float32 {
	const lanes = 16
	x := (*[lanes]float32)(g.sums[(4*row+strip)*lanes:])
	if len(g.basis.q) == 1 {
		return x[copyIndex]
	}
	return x[0] + x[1] + x[2] + x[3] + (x[4] + x[5] + x[6] + x[7]) + (x[8] + x[9] + x[10] + x[11] + (x[12] + x[13] + x[14] + x[15]))
}

// A Potential rates a state before the end. It blends the classical information under the read-out with the quantum
// information that the state would reach if its momenta froze. Wholly classical and at the last tick, it is the objective.
type Potential struct {
	Classical float64 // the share of classical information
	Horizon   int     // the tick that the momenta stay frozen until
	Purity    float64 // the result is multiplied by 1 + Purity·ΣP_n², which favours atoms in few orders
}

// Measure sets potentials[i] to the potential of copy i, for as many copies as it has room for.
// Afterwards Population and Coherence describe st.
func (s *Stepper) Measure(potentials []float64, st *State, p Potential) {
	rest, count := s.exposures[max(p.Horizon, st.Tick)].since(s.exposures[st.Tick]), len(s.members)
	for k := range count {
		member := (k + count/2 + 1) % count // the nominal case last, so that its sums stay
		if len(potentials) == 0 && k < count-1 {
			continue
		}
		sheets := s.sheetsOf(st, member)
		kernel.Moments(s.sums, sheets, s.basis.lanes, float32(rest.rotation))
		for i := range potentials {
			if s.wave == nil {
				s.values[i*count+member] = s.potentialFromSums(i, p.Classical)
			} else {
				s.basis.unpack(s.wave, sheets, i)
				s.values[i*count+member] = s.potentialFromWave(rest, p.Classical)
			}
			if p.Purity > 0 {
				s.values[i*count+member] *= 1 + p.Purity*s.purity(i)
			}
		}
	}
	if count == 1 {
		copy(potentials, s.values)
		return
	}
	for i := range potentials {
		potentials[i] = s.ph.combine(s.members, func(member int) float64 { return s.values[i*count+member] })
	}
}

func (s *Stepper) potentialFromSums(copyIndex int, classicalShare float64) float64 {
	totals := s.basis.orders()
	overlap := s.sum(totals, tangentOverlap, copyIndex)
	quantum, classical := s.sum(totals, tangentNorm, copyIndex)-overlap*overlap, float32(0)
	if s.ph.Readout == Momentum || s.ph.SigmaP == 0 {
		classical = s.sum(totals, quarterResolved, copyIndex)
	} else if classicalShare > 0 {
		for order := range totals {
			slope := s.sum(order, halfSlope, copyIndex)
			classical += slope / s.sum(order, population, copyIndex) * slope
		}
	}
	return 4 * (classicalShare*float64(classical) + (1-classicalShare)*float64(quantum))
}

func (s *Stepper) potentialFromWave(rest exposure, classicalShare float64) (potential float64) {
	if classicalShare > 0 {
		potential = classicalShare * s.detector.measure(s.wave).Fisher()
	}
	if classicalShare < 1 {
		s.wave.freeze(rest)
		potential += (1 - classicalShare) * s.wave.quantumLeft()
	}
	return potential
}

func (g *gauge) purity(copyIndex int) float64 {
	var sum float32
	for order := range g.basis.orders() {
		p := g.sum(order, population, copyIndex)
		sum += p * p
	}
	return float64(sum)
}

// Population is that of order n, in the first copy of the state last measured.
func (s *Stepper) Population(n int) float32 { return s.sum(n+s.basis.reach, population, 0) }

// Coherence is Σ c̄_n·c_(n+1) over q there, in the frame that moves with the lattice.
func (s *Stepper) Coherence(n int) (re, im float32) {
	return s.sum(n+s.basis.reach, coherenceRe, 0), s.sum(n+s.basis.reach, coherenceIm, 0)
}
