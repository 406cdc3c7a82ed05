package twopath

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/internal/exact"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/acceleration"
	"github.com/gyrogym/gyrogym/task/rotation"
	"github.com/gyrogym/gyrogym/task/transfer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func planeWave(duration float64, cycles int) task.Problem {
	return must(task.New(rotation.Name, duration, settings.Values{"sigma_p": 0, "belt_cycles": cycles}))
}

func planeWaveDesign(t *testing.T) Design {
	return must(For(t.Context(), Purpose{Depth: 10, Rate: 16, Loop: true}))
}

func TestStoredFidelities(t *testing.T) {
	plain := planeWaveDesign(t).Plain
	splitter := math.Pow(cmplx.Abs(exact.Element(plain.Splitter, 3, 0)), 2)
	mirror := math.Pow(cmplx.Abs(exact.Element(plain.Mirror, 3, 3)-exact.Element(plain.Mirror, 4, 4)), 2) / 4
	if splitter < 0.995 || mirror < 0.999 {
		t.Errorf("splitter %.6f, mirror %.6f", splitter, mirror)
	}
}

func TestTheBaselinesAreStrongAndHaveTwoPaths(t *testing.T) {
	emptyCache(t)
	for _, c := range []struct {
		name    string
		problem task.Problem
		least   float64
		inArms  float64 // a packet's mirrors lose some atoms
	}{
		{"plane wave", planeWave(31.25, 1), 4.45, 0.9},
		{"resolved", must(task.New(rotation.Name, 31.25, nil)), 4.38, 0.68},
		{"orders", must(task.New(rotation.Name, 31.25, settings.Values{"readout": "orders"})), 2.05, 0.68},
		{"an unknown tilt and depth", must(task.New(rotation.Name, 31, settings.Values{
			"sigma_p": 0, "reject_tilt": true, "reject_depth": true,
		})), 3.5, 0.9}, // 3.04 without the refit
		{"accelerometer", must(task.New(acceleration.Name, 12.5, nil)), 0.47, 0.72},
	} {
		if testing.Short() && c.problem.SigmaP > 0 {
			continue
		}
		baseline := must(Baseline(t.Context(), c.problem))
		if baseline.Value() < c.least {
			t.Errorf("%s: %v is below %v", c.name, baseline.Value(), c.least)
		}
		p := baseline.Protocol
		var waits []float64
		for i := splitterSteps; i < len(p.Times)-1; i++ {
			if p.Phases[i] == p.Phases[i-1] || p.Phases[i] == p.Phases[i+1] {
				waits = append(waits, p.Times[i])
			}
		}
		if len(waits) < len(p.Times)/3 {
			t.Errorf("%s waits for only %d steps", c.name, len(waits))
		}
		simulation := baseline.Simulation()
		simulation.Grid.Points = 32
		least, leastArm := 1.0, 1.0
		err := simulation.Visit(t.Context(), waits, func(w *lattice.Wave) {
			populations := w.Populations()
			left, right := populations[w.Reach-2], populations[w.Reach+2]
			least, leastArm = min(least, left+right), min(leastArm, left, right)
		})
		if err != nil || least < c.inArms || leastArm < 0.3 {
			t.Errorf("%s: in a wait the momenta ±4 hold %.3f, and one of them %.3f; %v", c.name, least, leastArm, err)
		}
	}
}

// enclosed follows each arm from the splitter to the recombiner, and returns ∮ 2y·p dt round the loop.
func enclosed(rates []float64, belt lattice.Belt) (area float64) {
	for _, side := range []float64{1, -1} {
		arm := exact.Bloch(3)
		cmplxs.AddScaled(arm, complex(side, 0), exact.Bloch(4))
		for tick := splitterSteps; tick < len(rates)-splitterSteps; tick++ {
			y, _ := belt.At((float64(tick) + 0.5) * step)
			arm = exact.Evolve(arm, rates[tick])
			for order, c := range arm {
				area += side * 2 * y * float64(2*(order-exact.Reach)) * real(c*cmplx.Conj(c)) / 2 * step
			}
		}
	}
	return math.Abs(area)
}

// idealArea is that of arms with the momenta ±4, which part and turn in the middle of each component.
func idealArea(belt lattice.Belt) float64 {
	const wait = (500 - 2*splitterSteps - 2*mirrorSteps) / 4
	swept := func(tick float64) float64 { return belt.Swept(tick * step) }
	turn := float64(splitterSteps + wait + mirrorSteps/2)
	return 8 * math.Abs(swept(500-turn)-swept(turn)-2*(swept(turn)-swept(splitterSteps/2)))
}

func TestTheFringeMatchesTheEnclosedArea(t *testing.T) {
	problem := planeWave(31.25, 1)
	p := lattice.FromRates(planeWaveDesign(t).Plain.rates(layout{500, 2, longestWait(500, 2)}), step)
	belt := problem.Belt(31.25)
	want, travelled := 2*math.Pi/idealArea(belt), 2*math.Pi/enclosed(p.Rates(500), belt)
	// Further out, Ω·y detunes the mirrors.
	omegas := floats.Span(make([]float64, 41), -want, want)
	experiment := task.Experiment{Problem: problem, Protocol: p, Grid: lattice.Grid{Reach: 8, Step: step}}
	var centre []float64
	for _, omega := range omegas {
		w := must(experiment.At(omega).Final(t.Context()))
		centre = append(centre, w.Populations()[w.Reach])
	}
	var got, fit float64
	for _, period := range floats.Span(make([]float64, 300), want/2, 2*want) {
		for _, offset := range floats.Span(make([]float64, 100), 0, 2*math.Pi) {
			wave := make([]float64, len(omegas))
			for i, omega := range omegas {
				wave[i] = math.Cos(2*math.Pi*omega/period + offset)
			}
			if r := stat.Correlation(wave, centre, nil); r > fit {
				got, fit = period, r
			}
		}
	}
	contrast := floats.Max(centre) - floats.Min(centre)
	if math.Abs(got/want-1) > 0.05 || math.Abs(got/travelled-1) > 0.07 || fit < 0.95 || contrast < 0.6 {
		t.Errorf("period %.3g, from the area %.3g, from the arms' paths %.3g; correlation %.3f, contrast %.2f",
			got, want, travelled, fit, contrast)
	}
}

func TestLoopsAddTheirAreas(t *testing.T) {
	one := must(Baseline(t.Context(), planeWave(31.25, 1))).Value()
	two := must(Baseline(t.Context(), planeWave(62.5, 2))).Value()
	if two < 3*one || two > 5*one {
		t.Errorf("one loop gives %v, and two %v", one, two)
	}
}

func TestWhereThereIsNoBaseline(t *testing.T) {
	if _, err := Baseline(t.Context(), planeWave(11, 1)); !errors.Is(err, ErrNoRoom) {
		t.Errorf("a short duration gave %v", err)
	}
	if _, err := Baseline(t.Context(), must(task.New(transfer.Mirror, 20, nil))); !errors.Is(err, ErrNone) {
		t.Errorf("a mirror gave %v", err)
	}
}

func emptyCache(t *testing.T) (files func() []string) {
	home := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	pattern := filepath.Join(must(os.UserCacheDir()), "gyrogym", "two-path-*")
	return func() []string { return must(filepath.Glob(pattern)) }
}

func TestOtherPhysicsIsOptimisedAndCached(t *testing.T) {
	if testing.Short() {
		t.Skip("it optimises")
	}
	files, purpose := emptyCache(t), Purpose{Depth: 12, Rate: 16, Loop: true}
	d := must(newLibrary().For(t.Context(), purpose))
	if d.SplitterFidelity < 0.99 || d.MirrorFidelity < 0.99 {
		t.Errorf("fidelities %v and %v", d.SplitterFidelity, d.MirrorFidelity)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel() // so that it cannot optimise again
	again, err := newLibrary().For(ended, purpose)
	if err != nil || len(files()) != 1 || !reflect.DeepEqual(again, d) {
		t.Errorf("the cache %v does not give the components back: %v", files(), err)
	}
}

func TestAnEndedContextStopsTheWorkAndKeepsNothing(t *testing.T) {
	files := emptyCache(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, depth := range []float64{10, 13} { // stored, and not
		problem := must(task.New(acceleration.Name, 12.5, settings.Values{"depth": depth}))
		if _, err := Baseline(ctx, problem); !errors.Is(err, context.Canceled) {
			t.Errorf("the baseline at depth %v gave %v", depth, err)
		}
	}
	endless := Effort{Starts: 1000, Iterations: math.MaxInt}
	_, err := Optimise(ctx, Purpose{Depth: 13, SigmaP: 0.1, Rate: 16}, nil, endless)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("Optimise gave %v", err)
	}
	d := planeWaveDesign(t)
	if err := d.tune(ctx, nil, endless); !errors.Is(err, context.Canceled) {
		t.Errorf("tuning gave %v", err)
	}
	if _, err := For(ctx, Purpose{Depth: 13, SigmaP: 0.1, Rate: 16}); err == nil || len(files()) > 0 {
		t.Errorf("it kept a design, or %v", files())
	}
}
