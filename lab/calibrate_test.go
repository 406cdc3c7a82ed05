package lab

import (
	"slices"
	"testing"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

// described is depth 10, σ_p = 0.1 and 100 kHz, for rubidium at 1064 nm.
var described = settings.Values{"depth": 10, "sigma_p": 0.1, "bandwidth": 49.3, "atoms": 40000, "count_noise": 30}

func usual(t testing.TB, more ...string) (task.Problem, Unknowns) {
	p := must(task.New(ProbeTask, 1, described))(t)
	return p, must(NewUnknowns(append(more, "depth", "sigma_p", "bandwidth"), p.Apparatus))(t)
}

// runProbes gives each its planned shots, in an apparatus that differs from its description.
func runProbes(t testing.TB, shakes []lattice.Protocol, hidden settings.Values, jitter float64, seed uint64) []Probe {
	var probes []Probe
	for i, shake := range shakes {
		p := must(task.New(ProbeTask, shake.Duration(), described))(t)
		shots := Rehearsal{Shots: PlannedShots, Atoms: 4e4, Jitter: Jitter{Depth: jitter, Atoms: 0.05}}
		counts := rehearse(t, shake, must(p.With(hidden))(t), shots, 100*seed+uint64(i))
		probes = append(probes, Probe{Protocol: shake, Problem: p, Counts: counts})
	}
	return probes
}

func TestCalibrationFitsOrSaysThatItDoesNot(t *testing.T) {
	_, u := usual(t)
	hidden := settings.Values{"depth": 11.0, "sigma_p": 0.06, "bandwidth": 30.0}
	probes := runProbes(t, shakes([]float64{1, 3}, 16)[6:11], hidden, 0.01, 1)
	c := must(Calibrate(t.Context(), probes, u))(t)
	for _, f := range c.Fitted {
		holds(t, f.Key, f.Value, f.Deviation, hidden[f.Key].(float64))
	}
	within(t, "the jitter", c.Jitter, 0.01, 0.6)
	if !c.Fits || len(c.Warnings) > 0 {
		t.Errorf("%+v", c)
	}
	probes[0].Counts, probes[1].Counts = probes[1].Counts, probes[0].Counts
	if c = must(Calibrate(t.Context(), probes[:2], u))(t); c.Fits {
		t.Errorf("swapped counts gave %+v", c)
	}
}

func TestALatticeAtRestTellsOnlyTheDepth(t *testing.T) {
	_, u := usual(t, "tilt")
	rest := []lattice.Protocol{lattice.FromRates([]float64{0}, 0.01)}
	c := must(Calibrate(t.Context(), runProbes(t, rest, settings.Values{"depth": 9}, 0, 1), u))(t)
	holds(t, "the depth", c.Fitted[0].Value, c.Fitted[0].Deviation, 9)
	if !slices.Equal(c.Undetermined, []string{"sigma_p", "bandwidth", "acceleration"}) {
		t.Errorf("%+v", c)
	}
}

func BenchmarkCalibrate(b *testing.B) {
	p, u := usual(b)
	plan := must(NewPlan(b.Context(), p, u, 16))(b)
	probes := runProbes(b, plan.Probes, settings.Values{"depth": 11.5, "sigma_p": 0.2, "bandwidth": 24.7}, 0, 1)
	for b.Loop() {
		must(Calibrate(b.Context(), probes, u))(b)
	}
}
