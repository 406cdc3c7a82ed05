package twopath

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/env/gyro"
	"github.com/gyrogym/gyrogym/lattice"
)

func planeWave() lattice.Physics {
	ph := lattice.Paper()
	ph.SigmaP = 0
	return ph
}

func ExampleBaseline() {
	ph := lattice.Paper()
	ph.SigmaP = 0
	baseline, _ := Baseline(ph, 31.25)
	fmt.Printf("%.1f I_Sagnac\n", baseline.Fisher)
	// Output: 3.3 I_Sagnac
}

const reach = 12

func asComplex(x []float64) []complex128 {
	return cmplxs.Complex(make([]complex128, len(x)), x, make([]float64, len(x)))
}

// evolve steps a plane wave by exact exponentials, which share nothing with the optimiser.
func evolve(state []complex128, rates ...float64) []complex128 {
	for _, rate := range rates {
		// In the moving frame, H is that of the quasimomentum φ̇/4, less a constant.
		energies, modes := lattice.Bands(10, rate/4, reach)
		next := make([]complex128, len(state))
		for k, mode := range modes {
			cmplxs.AddScaled(next, cmplx.Rect(1, -energies[k]*step)*cmplxs.Dot(asComplex(mode), state), asComplex(mode))
		}
		state = next
	}
	return state
}

// element is ⟨to|U|from⟩ between Bloch states at q = 0.
func element(rates []float64, to, from int) complex128 {
	_, bloch := lattice.Bands(10, 0, reach)
	return cmplxs.Dot(asComplex(bloch[to]), evolve(asComplex(bloch[from]), rates...))
}

// enclosed follows each arm from the splitter to the recombiner, and returns ∮ 2y·p dt round the loop.
func enclosed(p lattice.Protocol) (area float64) {
	rates, belt := p.Rates(500), planeWave().Belt(p.Duration())
	_, bloch := lattice.Bands(10, 0, reach)
	for _, side := range []float64{1, -1} {
		arm := asComplex(floats.AddScaledTo(make([]float64, 2*reach+1), bloch[3], side, bloch[4]))
		for tick := splitterSteps; tick < len(rates)-splitterSteps; tick++ {
			y, _ := belt.At((float64(tick) + 0.5) * step)
			arm = evolve(arm, rates[tick])
			for order, c := range arm {
				area += side * 2 * y * float64(2*(order-reach)) * real(c*cmplx.Conj(c)) / 2 * step
			}
		}
	}
	return math.Abs(area)
}

func TestStoredFidelities(t *testing.T) {
	c := For(Purpose{Depth: 10, Rate: 16})
	splitter := math.Pow(cmplx.Abs(element(c.Splitter.Rates, 3, 0)), 2)
	mirror := math.Pow(cmplx.Abs(element(c.Mirror.Rates, 3, 3)-element(c.Mirror.Rates, 4, 4)), 2) / 4
	if t.Logf("splitter %.6f, mirror %.6f", splitter, mirror); splitter < 0.995 || mirror < 0.999 {
		t.Fail()
	}
}

func TestTheFringeMatchesTheEnclosedArea(t *testing.T) {
	ph := planeWave()
	p, _ := For(Purpose{Depth: 10, Rate: 16}).Sequence(31.25, 1)
	steps, wait, _ := waitSteps(31.25, 1)
	want, travelled := fringe(ph.Belt(31.25), steps, wait), 2*math.Pi/enclosed(p)
	// Further out, Ω·y detunes the mirrors.
	omegas := floats.Span(make([]float64, 41), -want, want)
	var centre []float64
	for _, ph.Omega = range omegas {
		w := lattice.Simulation{Physics: ph, Protocol: p, Grid: lattice.Grid{Reach: 8, Step: step}}.Final()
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
	t.Logf("period %.3g, from the area %.3g, from the arms' paths %.3g; correlation %.3f, P₀ from %.2f to %.2f", got, want, travelled, fit, floats.Min(centre), floats.Max(centre))
	if math.Abs(got/want-1) > 0.05 || math.Abs(got/travelled-1) > 0.07 || fit < 0.95 || floats.Max(centre)-floats.Min(centre) < 0.6 {
		t.Fail()
	}
}

func TestLoopsAddTheirAreas(t *testing.T) {
	ph := planeWave()
	one, err := Baseline(ph, 31.25)
	if err != nil {
		t.Fatal(err)
	}
	ph.BeltCycles = 2
	if two, err := Baseline(ph, 62.5); err != nil || two.Fisher < 3*one.Fisher || two.Fisher > 5*one.Fisher {
		t.Errorf("one loop gives %v, and two %+v, %v", one.Fisher, two, err)
	}
	if _, err := Baseline(planeWave(), 11); !errors.Is(err, ErrNoRoom) {
		t.Errorf("a short clock gave %v", err)
	}
}

func TestTheAgentPlaysTheBaseline(t *testing.T) {
	s := gyro.Defaults()
	s.Physics, s.Control = planeWave(), "continuous"
	baseline, err := Baseline(s.Physics, s.Duration)
	if err != nil {
		t.Fatal(err)
	}
	s.Omega = baseline.Omega
	e, _ := gyro.New(s)
	a, err := newAgent(e.Spec(), Settings{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	obs := e.Reset(0)
	for range e.Spec().MaxSteps {
		if _, err := e.Step(a.Act(obs, true)); err != nil {
			t.Fatal(err)
		}
	}
	if math.Abs(e.Score()/baseline.Fisher-1) > 0.01 {
		t.Errorf("the agent scores %v, and the baseline %v", e.Score(), baseline.Fisher)
	}
}

func TestOtherPhysicsIsOptimisedAndCached(t *testing.T) {
	if testing.Short() {
		t.Skip("it optimises")
	}
	home := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	purpose := Purpose{Depth: 12, Rate: 16}
	c := cached(purpose)
	if c.Splitter.Fidelity < 0.99 || c.Mirror.Fidelity < 0.99 {
		t.Errorf("fidelities %v and %v", c.Splitter.Fidelity, c.Mirror.Fidelity)
	}
	dir, _ := os.UserCacheDir()
	if files, _ := filepath.Glob(filepath.Join(dir, "gyrogym", "two-path-*")); len(files) != 1 || !reflect.DeepEqual(cached(purpose), c) {
		t.Errorf("the cache %v does not give the components back", files)
	}
}
