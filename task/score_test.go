package task

import (
	"encoding/csv"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
)

func reference(t testing.TB, name string) Protocol {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	f, err := Read(strings.NewReader(string(text)), name)
	if err != nil {
		t.Fatal(err)
	}
	return f.Protocol
}

func mustScore(t interface{ Fatal(...any) }, p Protocol, ph Physics) *Result {
	result, err := Score(p, ph)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under emulation")
	}
}

func planeWave() Physics {
	ph := Paper()
	ph.SigmaP = 0
	return ph
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.8g, want %.8g ± %.2g", what, got, want, tolerance)
	}
}

func randomRates(seed uint64, n int, rate float64) []float64 {
	rng, rates := rand.New(rand.NewPCG(seed, 0)), make([]float64, n)
	for i := range rates {
		rates[i] = rate * (2*rng.Float64() - 1)
	}
	return rates
}

func TestScoreMatchesTheReference(t *testing.T) {
	text, err := os.ReadFile("testdata/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(strings.NewReader(string(text)))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil || len(rows) != 17 {
		t.Fatal(len(rows), err)
	}
	for _, row := range rows[1:] {
		want := make([]float64, len(row)-1)
		for i := range want {
			want[i], _ = strconv.ParseFloat(row[i+1], 64)
		}
		ph := Paper()
		if ph.SigmaP, ph.Omega = want[0], want[1]; testing.Short() && ph.SigmaP > 0 {
			continue
		}
		t.Run(strings.Join(row[:3], " "), func(t *testing.T) {
			got := mustScore(t, reference(t, row[0]), ph)
			for i, figure := range []float64{got.Resolved, got.Camera, got.Orders, got.Quantum} {
				near(t, rows[0][3+i], figure, want[2+i], 1e-3*want[2+i])
			}
			for i, population := range got.Wave.Populations()[got.Wave.Reach-3:][:7] {
				near(t, rows[0][7+i], population, want[6+i], 2e-5)
			}
		})
	}
}

func TestBands(t *testing.T) {
	energies, states := Bands(10, 0, 12)
	for band, want := range []float64{-2.1530783420, 3.4924743667, 5.6130410849, 16.1948373469, 16.2273161874} {
		near(t, "energy", energies[band], want, 1e-9)
	}
	for n, want := range []float64{0.72566, 0.13456, 0.00260} {
		near(t, "population", states[0][12+n]*states[0][12+n], want, 1e-5)
	}
}

func TestBelt(t *testing.T) {
	belt := Paper().Belt(31.25)
	for _, point := range [][3]float64{{0, 0, 0}, {2.5, 10, 8}, {15.625, 105, 0}, {28.75, 10, -8}, {31.25, 0, 0}} {
		y, velocity := belt.At(point[0])
		near(t, "y", y, point[1], 1e-9)
		near(t, "velocity", velocity, point[2], 1e-9)
		near(t, "d(swept)/dt", (belt.Swept(point[0]+1e-5)-belt.Swept(point[0]-1e-5))/2e-5, 2*y, 1e-4)

		thrice := Belt{Speed: 8, Acceleration: 3.2, Duration: 3 * 31.25, Cycles: 3}
		near(t, "swept in a third cycle", thrice.Swept(62.5+point[0]), 2*belt.Swept(31.25)+belt.Swept(point[0]), 1e-8)
	}
}

func TestScoreProperties(t *testing.T) {
	skipIfShort(t)
	property.Check(t, func(t *rapid.T) {
		ph := planeWave()
		ph.Depth = rapid.Float64Range(0, 25).Draw(t, "depth")
		ph.Omega = rapid.Float64Range(-1e-3, 1e-3).Draw(t, "omega")
		p := Protocol{[]float64{0}, []float64{rapid.Float64Range(-3, 3).Draw(t, "phase")}}
		for p.Duration() < 10 {
			length := rapid.Float64Range(0.01, 2).Draw(t, "length")
			p.Times = append(p.Times, p.Duration()+length)
			p.Phases = append(p.Phases, p.Phases[len(p.Phases)-1]+length*rapid.Float64Range(-20, 20).Draw(t, "rate"))
		}
		got := mustScore(t, p, ph)
		if norm := floats.Sum(got.Wave.Populations()); math.Abs(norm-1) > 1e-4 || got.Fisher > got.Quantum*(1+1e-4)+1e-12 {
			t.Fatalf("norm %v, figures %+v", norm, got.Figures)
		}
		// Mirroring x turns both the shaking and the rotation round.
		floats.Scale(-1, p.Phases)
		ph.Omega = -ph.Omega
		if mirrored := mustScore(t, p, ph); !mirrored.agrees(got.Figures) {
			t.Fatalf("mirrored %+v, plain %+v", mirrored.Figures, got.Figures)
		}
	})
}

func TestTheBasisGrowsWithTheMomentum(t *testing.T) {
	// A lattice that speeds up slowly drags the atoms along: φ̇ = −120 is p = 30, or order 15.
	rates := make([]float64, 500)
	floats.Span(rates, 0, -120)
	w := mustScore(t, FromRates(rates, 0.0625), planeWave()).Wave
	if populations := w.Populations(); w.Reach < 17 || floats.Sum(populations[w.Reach+14:]) < 0.9 {
		t.Errorf("reach %d, populations %.3f", w.Reach, populations)
	}
	skipIfShort(t)
	floats.Span(rates, 0, -600)
	if _, err := Score(FromRates(rates, 0.25), planeWave()); !errors.Is(err, ErrNotConverged) || !strings.Contains(err.Error(), "momentum leaves") {
		t.Errorf("got %v", err)
	}
}

// The tangent for tilt must predict what a small acceleration does to the momentum distribution.
func TestTiltMatchesFiniteDifferences(t *testing.T) {
	const a, duration = 1e-6, 10
	p := FromRates(randomRates(1, 40, 16), duration/40.0)
	for _, sigma := range []float64{0, 0.1} {
		ph := Paper()
		ph.SigmaP, ph.RejectTilt = sigma, true
		at := func(acceleration float64) *Outcomes {
			// The packet is sampled where it ends up: at the same final momenta.
			grid := Grid{Points: 64, Span: 5.5, Reach: 10, Step: 0.0625}
			if sigma > 0 {
				grid.Shift = acceleration * duration / 2 / (2 * 5.5 * sigma / 64)
			}
			return Simulation{Physics: ph, Protocol: p, Grid: grid, Acceleration: acceleration}.Final().Measure(ph)
		}
		above, centre, below := at(a), at(0), at(-a)
		for i, got := range centre.DTilt {
			near(t, "∂P/∂a", got*Sagnac, (above.P[i]-below.P[i])/(2*a), 1e-3)
		}
		if plain := (&Outcomes{P: centre.P, DP: centre.DP}).Fisher(); centre.Fisher() >= plain || centre.Fisher() <= 0 {
			t.Errorf("tilt leaves %v of %v", centre.Fisher(), plain)
		}
	}
}

func TestRangesCombineTheirMembers(t *testing.T) {
	skipIfShort(t)
	p, ph := FromRates(randomRates(2, 40, 16), 0.25), planeWave()
	var figures []float64
	for i := range 101 {
		ph.Depth = 9.8 + 0.4*(float64(i)+0.5)/101
		figures = append(figures, mustScore(t, p, ph).Fisher)
	}
	ph.Depth, ph.DepthError = 10, 0.02
	mean := floats.Sum(figures) / 101
	near(t, "mean", mustScore(t, p, ph).Fisher, mean, 3e-3*mean)
	ph.Over = Worst
	near(t, "worst", mustScore(t, p, ph).Fisher, floats.Min(figures), 1e-2*mean)
}

// Evenly spaced cases miss these dips: two doublings in a row can agree on twice the true figure.
func TestTheWorstCaseFindsNarrowDips(t *testing.T) {
	skipIfShort(t)
	for _, name := range []string{"searched-plane-wave.csv", "continuous.csv"} {
		p, ph := reference(t, name), planeWave()
		// It scans, and then again more finely about each local minimum.
		var scan func(centre, width float64, points, zooms int) float64
		scan = func(centre, width float64, points, zooms int) float64 {
			omegas, values := floats.Span(make([]float64, points), centre-width, centre+width), make([]float64, points)
			for i := range omegas {
				ph.Omega = omegas[i]
				values[i] = Simulation{Physics: ph, Protocol: p, Grid: Grid{Reach: 10, Step: 0.0625}}.Final().Measure(ph).Fisher()
			}
			least := floats.Min(values)
			for i := 1; i < points-1 && zooms > 0; i++ {
				if values[i] < min(values[i-1], values[i+1]) {
					least = min(least, scan(omegas[i], omegas[1]-omegas[0], 15, zooms-1))
				}
			}
			return least
		}
		least := scan(0, 2e-4, 600, 3)
		ph.Omega, ph.OmegaRange, ph.Over = 0, 2e-4, Worst
		near(t, name, mustScore(t, p, ph).Fisher, least, 0.01*least)
	}
}

func TestCameraSpansTheOtherReadouts(t *testing.T) {
	skipIfShort(t)
	p, ph := FromRates(randomRates(3, 40, 16), 0.25), Paper()
	ph.Resolution = 1e-4
	got := mustScore(t, p, ph)
	near(t, "a very fine camera", got.Fisher, got.Resolved, 0.02*got.Resolved)
	ph.Resolution = 5
	if blurred := mustScore(t, p, ph).Fisher; blurred >= got.Orders {
		t.Errorf("a camera that merges the orders gives %v, and they give %v", blurred, got.Orders)
	}
}

func TestImpossibleInputIsRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*Protocol, *Physics){
		"env.depth":      func(_ *Protocol, ph *Physics) { ph.Depth = -1 },
		"env.sigma_p":    func(_ *Protocol, ph *Physics) { ph.SigmaP = math.NaN() },
		"env.resolution": func(_ *Protocol, ph *Physics) { ph.Resolution = 1e-9 },
		"too short":      func(_ *Protocol, ph *Physics) { ph.BeltAcceleration = 0.1 },
		"must increase":  func(p *Protocol, _ *Physics) { p.Times[3] = p.Times[2] },
		"not finite":     func(p *Protocol, _ *Physics) { p.Phases[3] = math.NaN() },
		"first time":     func(p *Protocol, _ *Physics) { p.Times[0] = -1 },
		"past the limit": func(p *Protocol, _ *Physics) { p.Times[40] = 1e9 },
	} {
		p, ph := FromRates(make([]float64, 40), 0.25), Paper()
		spoil(&p, &ph)
		if _, err := Score(p, ph); !input.Is(err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an input error with %q, got %v", cause, err)
		}
	}
}

func BenchmarkScore(b *testing.B) {
	searched := reference(b, "searched-wave-packet.csv")
	for _, c := range []struct {
		name string
		p    Protocol
		ph   Physics
	}{
		{"plane-wave", searched, planeWave()},
		{"packet", searched, Paper()},
		{"packet-500-rows", FromRates(searched.Rates(500), 0.0625), Paper()},
		{"packet-5000-rows", FromRates(searched.Rates(5000), 0.00625), Paper()},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				mustScore(b, c.p, c.ph)
			}
		})
	}
}
