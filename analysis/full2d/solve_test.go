package full2d

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/belt"
	"github.com/gyrogym/gyrogym/task/rotation"
)

func shaking(steps int) lattice.Protocol {
	rng := rand.New(rand.NewPCG(3, 4))
	rates := make([]float64, steps)
	for i := range rates {
		rates[i] = 16 * float64(rng.IntN(3)-1)
	}
	return lattice.FromRates(rates, 0.25)
}

func paper(t testing.TB) task.Problem {
	p, err := task.New(rotation.Name, 31.25, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func solve(t testing.TB, p lattice.Protocol, ph task.Problem) *Result {
	ph.Duration = p.Duration()
	result, err := Solve(context.Background(), p, ph, Settings{Belt: belt.Belt{Kind: belt.Plain}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// ride carries the y packet on a plain grid, and returns ∫ 2⟨y⟩ dt as a function, the final ⟨y⟩, and the
// share of the atoms in the ground band.
func ride(ph task.Problem, duration float64, sites int) (swept func(t float64) float64, last, kept float64) {
	const steps = 6000
	l, dt := newLine(sites, 16), duration/steps
	psi, half := l.packet(ph.Depth, 0.1, true), l.drift(0, dt/2)
	area := lattice.Protocol{Times: []float64{0}, Phases: []float64{0}}
	for step := range steps {
		y, _ := ph.Belt(duration).At((float64(step) + 0.5) * dt)
		l.inMomentum(psi, half)
		cmplxs.Mul(psi, l.lattice(ph.Depth, -2*y, dt))
		l.inMomentum(psi, half)
		mean := 0.0
		for i, z := range psi {
			mean += l.x[i] * abs2(z)
		}
		area.Times = append(area.Times, float64(step+1)*dt)
		area.Phases = append(area.Phases, area.Phases[step]+(mean+last)*dt)
		last = mean
	}
	// Each q's ground state is the part of a very wide ground-band packet that has this q.
	ground := l.fft.Coefficients(nil, l.packet(ph.Depth, 1e9, true))
	overlaps := make([]complex128, sites)
	for i, z := range l.fft.Coefficients(nil, psi) {
		overlaps[i%sites] += complex(cmplx.Abs(ground[i])/cmplxs.Norm(ground, 2), 0) * z
	}
	return area.At, last, real(cmplxs.Dot(overlaps, overlaps)) / 16
}

// driven returns the one-dimensional model's wave under any belt. Rotation moves the atoms by Ω·swept(t), which is
// the same as shaking the lattice the other way.
func driven(t *testing.T, e task.Experiment, swept func(t float64) float64) *lattice.Wave {
	const omega = 1e-7
	times := floats.Span(make([]float64, 16*(len(e.Protocol.Times)-1)+1), 0, e.Duration)
	at := func(omega float64) *lattice.Wave {
		moved := e
		moved.Protocol = lattice.Protocol{Times: times}
		for _, t := range times {
			moved.Protocol.Phases = append(moved.Protocol.Phases, e.Protocol.At(t)+2*omega*swept(t))
		}
		w, err := moved.Final(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return w
	}
	w := at(0)
	cmplxs.SubTo(w.D[0], at(omega).C, at(-omega).C)
	cmplxs.ScaleReal(1/(2*omega*e.Sensor().Scale), w.D[0])
	return w
}

func TestAtRestItIsTheModelDrivenByTheTrueBelt(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	p, ph := shaking(44), paper(t)
	ph.Duration = p.Duration()
	swept, last, _ := ride(ph, p.Duration(), 128)
	for _, ph.SigmaP = range []float64{0, 0.1} {
		ideal, err := task.Score(t.Context(), p, ph)
		if err != nil {
			t.Fatal(err)
		}
		w := driven(t, ideal.Experiment, swept).Interpolated(16)
		w.Interpolation = 1
		// The true belt ends away from y = 0, which moves a packet's momenta by Ω·⟨y⟩/2.
		for i := 1; ph.SigmaP > 0 && i < len(w.C)-1; i++ {
			w.D[0][i] -= (w.C[i+1] - w.C[i-1]) * complex(last/4/(w.Q[1]-w.Q[0])/ph.Sensor().Scale, 0)
		}
		got := solve(t, p, ph)
		for _, want := range ph.Task.Figures(w) {
			if want.Key != task.QuantumFisher && math.Abs(got.Fisher[want.Key]/want.Value-1) > 2e-3 {
				t.Errorf("σ_p = %v: %s is %v in 2D, but %v in 1D", ph.SigmaP, want.Key, got.Fisher[want.Key],
					want.Value)
			}
		}
		if end := got.Ride.Y[len(got.Ride.Y)-1]; math.Abs(end-last) > 0.1 {
			t.Errorf("⟨y⟩ ends at %v, not %v", end, last)
		}
		if math.Abs(got.Fisher[task.Fisher]/ideal.Value()-1) < 0.02 || len(got.Weights) != 1 {
			t.Errorf("the real belt gives %v, the ideal one %v; weights %v", got.Fisher, ideal.Value(), got.Weights)
		}
	}
}

func TestThePapersBeltLeaks(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	ph := paper(t)
	ph.SigmaP = 0
	for depth, about := range map[float64]float64{10: 0.75, 15: 0.99} {
		ph.Depth = depth
		_, _, want := ride(ph, 31.25, 64)
		if got := 1 - solve(t, shaking(125), ph).FellOff; math.Abs(got-want) > 2e-3 || math.Abs(got-about) > 0.01 {
			t.Errorf("depth %v keeps %v, but %v on a plain grid", depth, got, want)
		}
	}
}

func TestUnderRotationTheSlopeIsThatOfTwoRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	const omega, step = 2e-3, 2e-5
	at := func(omega float64) *Result {
		ph := paper(t)
		ph.SigmaP, ph.Omega = 0, omega
		return solve(t, shaking(44), ph)
	}
	got, slopes := at(omega), at(omega+step).Momentum.All
	floats.Sub(slopes, at(omega-step).Momentum.All)
	floats.Scale(1/(2*step*paper(t).Sensor().Scale), slopes)
	want := metrology.Fisher(got.Momentum.All, slopes)
	if math.Abs(got.Fisher[task.Fisher]/want-1) > 0.005 || got.Weights[0] > 0.99 {
		t.Errorf("%v, not %v, with a leading weight of %v", got.Fisher, want, got.Weights[0])
	}
}

func TestCouplingIsExactAtFullRank(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const n = 4
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		s := state{&factor{vectors: newMatrix(n, n)}, &factor{vectors: newMatrix(n, n)}, newMatrix(n, n)}
		a, b, want := make([]float64, n), make([]float64, n), newMatrix(n, n)
		for i := range n {
			a[i], b[i], s.free.vectors[i][i], s.fixed.vectors[i][i] = rng.NormFloat64(), rng.NormFloat64(), 1, 1
		}
		for i := range n * n {
			s.core[i/n][i%n] = complex(rng.NormFloat64(), rng.NormFloat64())
			want[i/n][i%n] = s.core[i/n][i%n] * cmplx.Rect(1, -0.7*a[i/n]*b[i%n])
		}
		s.couple(0.3, a, b)
		s.couple(0.4, b, a)
		weights := s.schmidt()
		for i, row := range product(s.free.vectors.transposed(), s.fixed.vectors) {
			weight := real(cmplxs.Dot(s.free.vectors[i], s.free.vectors[i]))
			if !cmplxs.EqualApprox(row, want[i], 1e-7) || math.Abs(weights[i]-weight) > 1e-7 {
				t.Fatalf("row %d is %v, not %v", i, row, want[i])
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	p, ph := shaking(40), paper(t)
	for _, s := range []Settings{{Belt: belt.Belt{Depth: -1}}, {Step: 1e-9}, {Belt: belt.Belt{SigmaP: 1e-9}}} {
		if _, err := Solve(context.Background(), p, ph, s, nil); !input.Is(err) {
			t.Errorf("%+v: %v", s, err)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := Solve(ctx, p, ph, Settings{}, nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func Example() {
	protocol := lattice.FromRates([]float64{16, -16, 0, 0}, 2.5)
	gyroscope, err := task.New(rotation.Name, protocol.Duration(), settings.Values{"sigma_p": 0, "omega": 2e-4})
	if err != nil {
		log.Fatal(err)
	}
	result, err := Solve(context.Background(), protocol, gyroscope, Settings{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("the leading Schmidt weight is %.2f of %.2f\n", result.Weights[0], floats.Sum(result.Weights))
	// Output: the leading Schmidt weight is 1.00 of 1.00
}

func BenchmarkSolve(b *testing.B) {
	for _, omega := range []float64{0, 2e-4} {
		ph := paper(b)
		ph.Omega = omega
		b.Run(fmt.Sprint(omega), func(b *testing.B) {
			for b.Loop() {
				solve(b, shaking(125), ph)
			}
		})
	}
}
