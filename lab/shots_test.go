package lab

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
)

// quick is the robust protocol on a plane wave, with some settings changed.
func quick(t *testing.T, changes settings.Values) protocol.File {
	f := robust(t)
	f.Problem = must(f.Problem.With(settings.Values{"sigma_p": 0}.With("", changes)))(t)
	return f
}

func holds(t *testing.T, what string, value, deviation, truth float64) {
	t.Helper()
	if !(math.Abs(value-truth) < 3.5*deviation) {
		t.Errorf("%s is %v ± %v, and truly %v", what, value, deviation, truth)
	}
}

var aFringe metrology.Interval

func TestTheTiltAndTheDepthAreFittedAlong(t *testing.T) {
	f := quick(t, nil)
	truth := f.Problem.At(2e-5)
	truth.Depth, truth.Acceleration = 10.5, milliradian
	shots := Rehearsal{Shots: 40, Atoms: 4e4, Jitter: Jitter{Depth: 0.01, Atoms: 0.1}}
	counts := rehearse(t, f.Protocol, truth, shots, 1)
	slices.Reverse(counts.Shots[7].Atoms)
	clear(counts.Shots[9].Atoms)
	e := estimate(t, f, counts, nil, aFringe)
	holds(t, "Ω", e.Value, e.Deviation, truth.Omega)
	holds(t, "the tilt", e.Nuisances[0].Value, e.Nuisances[0].Deviation, milliradian)
	holds(t, "the depth", e.Nuisances[1].Value, e.Nuisances[1].Deviation, 10.5)
	within(t, "the jitter", e.Nuisances[1].Scatter, 0.105, 0.35)
	if !e.Fits || len(e.Shots) != 38 || len(e.Warnings) != 1 || !strings.HasPrefix(e.LeftOut[0], "7 of") {
		t.Errorf("%d shots, with the warnings %q", len(e.Shots), e.Warnings)
	}
}

func TestShotsFollowAChangingRotation(t *testing.T) {
	f := quick(t, nil)
	var files []*Counts
	omegas := []float64{-3e-4, -1e-4, 0, 2e-4}
	for i, omega := range omegas {
		files = append(files, rehearse(t, f.Protocol, f.Problem.At(omega), Rehearsal{Shots: 2, Atoms: 4e4}, uint64(i)))
	}
	if err := Align(files...); err != nil {
		t.Fatal(err)
	}
	e := estimate(t, f, Join(files...), nil, aFringe)
	for i, shot := range e.Shots {
		holds(t, fmt.Sprint("shot ", i), shot.Fitted[0].Value, shot.Fitted[0].Deviation, omegas[i/2])
	}
	within(t, "the error", e.Deviation, 1.927e-4/math.Sqrt(8), 0.01)
	within(t, "the Allan deviation", e.Allan(1)[0].Deviation, math.Sqrt(9e-8/14), 0.01)
}

func TestAMisfitWidensTheErrorUnlessAReferenceCancelsIt(t *testing.T) {
	f := quick(t, settings.Values{"reject_tilt": false, "reject_depth": false})
	truth, shots := f.Problem, Rehearsal{Shots: 10, Atoms: 4e4}
	truth.Depth = 10.04
	counts, zero := rehearse(t, f.Protocol, truth.At(2e-7), shots, 1), rehearse(t, f.Protocol, truth, shots, 2)
	alone, less := estimate(t, f, counts, nil, aFringe), estimate(t, f, counts, zero, aFringe)
	holds(t, "Ω alone", alone.Value, alone.Deviation, 2e-7)
	holds(t, "Ω less the reference", less.Value, less.Deviation, 2e-7)
	if alone.Fits || !less.Fits || less.Deviation > alone.Deviation/3 {
		t.Errorf("± %v with %q, and then ± %v with %q", alone.Deviation, alone.Warnings, less.Deviation, less.Warnings)
	}
}

func TestShotsOfFewAtomsKnowWhatTheirSumKnows(t *testing.T) {
	f := quick(t, settings.Values{"reject_tilt": false, "reject_depth": false, "count_noise": 0})
	counts := rehearse(t, f.Protocol, f.Problem.At(3e-5), Rehearsal{Shots: 1000, Atoms: 3}, 1)
	apart := estimate(t, f, counts, nil, aFringe)
	shots, _ := counts.withVariances(f.Problem)
	counts.Shots = []Shot{pooled(shots)}
	sum := estimate(t, f, counts, nil, aFringe)
	holds(t, "Ω", apart.Value, sum.Deviation/10, sum.Value)
	within(t, "the error", apart.Deviation, sum.Deviation, 0.15)
}

func TestManyShotsDoNotAddUpTheBiasOfTheirFits(t *testing.T) {
	f := quick(t, settings.Values{"count_noise": 0})
	counts := rehearse(t, f.Protocol, f.Problem.At(2e-6), Rehearsal{Shots: 2000, Atoms: 300}, 1)
	e := estimate(t, f, counts, nil, aFringe)
	holds(t, "Ω", e.Value, e.Deviation, 2e-6)
	holds(t, "the depth", e.Nuisances[1].Value, e.Nuisances[1].Deviation, 10)
	if !e.Fits {
		t.Errorf("warnings %q", e.Warnings)
	}
}

func TestNegativeCountsTellAnUnstatedNoise(t *testing.T) {
	f := quick(t, nil)
	counts := rehearse(t, f.Protocol, f.Problem, Rehearsal{Shots: 20, Atoms: 4e4}, 1)
	stated := estimate(t, f, counts, nil, aFringe)
	for i := range counts.Shots {
		counts.Shots[i].Variance = nil
	}
	within(t, "the error under env.count_noise", estimate(t, f, counts, nil, aFringe).Deviation, stated.Deviation, 1e-6)
	guessed := estimate(t, quick(t, settings.Values{"count_noise": 0}), counts, nil, aFringe)
	within(t, "the error under a guess", guessed.Deviation, stated.Deviation, 0.1)
	if !guessed.Fits || len(guessed.Warnings) != 1 {
		t.Errorf("warnings %q", guessed.Warnings)
	}
}

func BenchmarkEstimateAThousandShots(b *testing.B) {
	f := robust(b)
	truth := f.Problem.At(2e-5)
	truth.Depth, truth.Acceleration = 10.3, milliradian
	counts := rehearse(b, f.Protocol, truth, Rehearsal{Shots: 1000, Atoms: 4e4, Jitter: Jitter{Depth: 0.01}}, 1)
	for b.Loop() {
		estimate(b, f, counts, nil, aFringe)
	}
}
