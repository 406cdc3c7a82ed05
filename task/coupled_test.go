package task_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/transfer"
)

const quickBelt = "belt_speed=3 belt_acceleration=3 "

// This trap pushes atoms across the edges of the Brillouin zone.
func TestAStrongTrapAndAMeanFieldMatchAPositionGrid(t *testing.T) {
	skipIfShort(t)
	p := lattice.FromRates(reference("random.csv").Rates(125)[:16], 0.25)
	problem := gyroscope(4, quickBelt+"omega=0.01 trap=0.25 mean_field=0.3 readout=orders")
	distribution, momenta := onPositionGrid(p, problem.Apparatus, problem.Omega)
	want := map[int]float64{}
	for i, share := range distribution {
		// A momentum at the edge of an order belongs to both.
		want[int(math.Round(momenta[i]/2-1e-9))] += share / 2
		want[int(math.Round(momenta[i]/2+1e-9))] += share / 2
	}
	got := mustScore(t, p, problem).Wave
	if got.Q[0] > -0.99 {
		t.Errorf("the quasimomenta start at %g", got.Q[0])
	}
	for n := -5; n <= 5; n++ {
		near(t, "a population", got.Populations()[got.Reach+n], want[n], 3e-4)
	}
}

func TestTangentsHoldUnderATrapAndAMeanField(t *testing.T) {
	problem := gyroscope(4, quickBelt+"omega=0.01 acceleration=0.01 bandwidth=30 trap=0.05 mean_field=0.3 "+
		"reject_tilt=true reject_depth=true")
	e := task.Experiment{
		Problem: problem, Protocol: lattice.FromRates(randomRates(1, 16, 16), 0.25),
		Grid: lattice.Grid{Points: 64, Span: 9, Reach: 9, Step: 0.0625},
	}
	measure := func(e task.Experiment) *lattice.Outcomes {
		return must(e.Final(t.Context())).Measure(lattice.Readout{Orders: true})
	}
	slopes := measure(e).DP
	for k, tangent := range problem.Task.Start().Tangents {
		const delta = 1e-5
		below, above := e, e
		*below.Parameter(tangent.Parameter) -= delta
		*above.Parameter(tangent.Parameter) += delta
		low, high := measure(below).P, measure(above).P
		for n, slope := range slopes[k] {
			want := (high[n] - low[n]) / (2 * delta)
			near(t, tangent.Parameter.Quantity().Name, slope*tangent.Scale, want, 2e-3*math.Abs(want)+2e-4)
		}
	}
}

func TestASearchSeesTheTrap(t *testing.T) {
	skipIfShort(t)
	for _, c := range []struct {
		assignments string
		discrete    bool
	}{
		{"trap=0.05 omega=0.01 acceleration=0.01 bandwidth=30 reject_tilt=true", false},
		{"trap=0.05 reject_depth=true", true},
		{"trap=0.25 bandwidth=30", false}, // which pushes atoms into other orders
	} {
		times := lattice.TimeGrid{Steps: 61, Step: 0.125, Rate: 16, Discrete: c.discrete}
		problem := gyroscope(times.Duration(), quickBelt+"readout=orders "+c.assignments)
		rates := randomRates(3, times.Steps, 1)
		for i, rate := range rates {
			rates[i] = 16 * math.Round(1.4*rate)
		}
		shaking, grid := lattice.FromRates(rates, times.Step), problem.SearchGrid(times)
		want, free := mustScore(t, shaking, problem).Value(), problem
		free.Trap = 0
		if without := mustScore(t, shaking, free).Value(); math.Abs(without/want-1) < 0.1 {
			t.Errorf("%s: the trap makes only %g of %g", c.assignments, want, without)
		}
		stepper := task.NewStepper(problem, times, grid)
		states, stepped := stepper.NewStates(2), []float64{0}
		play := func() {
			stepper.Reset(states[0])
			final, _ := stepper.Play(states[0], states[1], rates)
			stepper.Measure(stepped, final, task.Potential{Classical: 1})
		}
		if allocations := testing.AllocsPerRun(1, play); allocations > 0 {
			t.Errorf("%s: %g allocations", c.assignments, allocations)
		}
		near(t, "the stepped value", stepped[0], want, 0.02*want)
		near(t, "the objective", task.NewObjective(problem, times, grid).Value(rates), stepped[0], 3e-3*want)
		near(t, "the estimate", must(task.Estimate(t.Context(), shaking, problem, grid)), want, 0.02*want)
	}
}

func TestAPartnerFeelsATrapAsTheFirstStateDoes(t *testing.T) {
	run := func(start lattice.Start) *lattice.Wave {
		return must(lattice.Simulation{
			Depth: 10, SigmaP: 0.1, Trap: 0.1, Start: start,
			Protocol: lattice.FromRates(randomRates(2, 8, 16), 0.25),
			Grid:     lattice.Grid{Points: 64, Span: 10, Reach: 7, Step: 0.0625},
		}.Final(t.Context()))
	}
	alone := run(lattice.Start{State: lattice.Band(4)})
	for i, z := range run(lattice.Start{State: lattice.Band(3), Partner: lattice.Band(4)}).D[0] {
		near(t, "an amplitude", math.Hypot(real(z-alone.C[i]), imag(z-alone.C[i])), 0, 1e-12)
	}
}

func TestATrapOrAMeanFieldThatMeansNothingIsRefused(t *testing.T) {
	for assignments, want := range map[string]string{
		"trap=0.01": "env.sigma_p is 0", "mean_field=0.1": "env.sigma_p is 0",
		"sigma_p=0.1 mean_field=0.1": "no meaning",
	} {
		_, err := task.New(transfer.Mirror, 3.75, parse(assignments))
		if !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", assignments, err)
		}
	}
	_, err := task.Score(t.Context(), lattice.FromRates([]float64{0}, 900), gyroscope(900, "mean_field=0.1"))
	if !input.Is(err) {
		t.Error("past the largest position grid:", err)
	}
}
