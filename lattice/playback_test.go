package lattice

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
)

func TestPlayIsStepAfterStep(t *testing.T) {
	times, rng := TimeGrid{Steps: 20, Step: 0.25, Rate: 16, Discrete: true}, rand.New(rand.NewPCG(1, 0))
	cases := []Apparatus{{Depth: 10, SigmaP: 0.1}, {Depth: 9, SigmaP: 0.1}}
	start := Start{Tangents: []Tangent{{Parameter: Acceleration, Scale: 1}, {Parameter: Depth, Scale: 1}}}
	s := NewStepper(cases, start, times, Grid{Points: 48, Span: 3.5, Reach: 7, Step: 0.0625})
	states := s.NewStates(4)
	stepped, next, played, spare := states[0], states[1], states[2], states[3]
	s.Reset(stepped)
	s.Reset(played)
	for _, steps := range []int{0, 3, 8, 1} {
		rates := make([]float64, steps)
		for i := range rates {
			rates[i] = times.Rate * float64(rng.IntN(3)-1)
			s.Step(next, stepped, rates[i])
			stepped, next = next, stepped
		}
		played, spare = s.Play(played, spare, rates)
		if played.Tick != stepped.Tick || !slices.Equal(played.sheets, stepped.sheets) {
			t.Fatalf("the states differ at tick %d", stepped.Tick)
		}
	}
}

func TestALargeStateStepsAsTheAdjointRunsIt(t *testing.T) {
	times, rates := TimeGrid{Steps: 4, Step: 0.0625, Rate: 16}, []float64{3, -11, 0.5, 7}
	cases := []Apparatus{{Depth: 10, SigmaP: 0.1}}
	start := Start{Tangents: []Tangent{{Parameter: Acceleration, Scale: 1}, {Parameter: Depth, Scale: 1}}}
	grid := Grid{Points: 16 * (manyBlocks + 1), Span: 3.5, Reach: 7, Step: 0.0625}
	s := NewStepper(cases, start, times, grid)
	states := s.NewStates(2)
	s.Reset(states[0])
	final, _ := s.Play(states[0], states[1], rates)
	got, want := s.Wave(final, 0, 0), NewAdjoint(cases, start, times, grid).Forward(rates)[0]
	if apart := cmplxs.Distance(got.C, want.C, 2) + cmplxs.Distance(got.D[1], want.D[1], 2); !(apart < 1e-4) {
		t.Errorf("they are %g apart", apart)
	}
}
