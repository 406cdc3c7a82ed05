package lab

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
)

// must returns the value, and fails the test that it is given if there was an error.
func must[T any](value T, err error) func(t testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func within(t testing.TB, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= share) {
		t.Errorf("%s is %v, not %v within %g%%", what, got, want, 100*share)
	}
}

func load(t testing.TB, path string) lattice.File {
	return must(lattice.Read(bytes.NewReader(must(os.ReadFile(path))(t)), path))(t)
}

// searched returns a reference protocol: the one for a plane wave, or for the paper's packet.
func searched(t testing.TB, sigma float64) lattice.File {
	name := "searched-wave-packet"
	if sigma == 0 {
		name = "searched-plane-wave"
	}
	f := load(t, "../lattice/testdata/"+name+".csv")
	f.Physics.SigmaP = sigma
	return f
}

func TestEstimatesReachTheBound(t *testing.T) {
	const runs, atoms = 500, 10_000
	f := load(t, "testdata/learned.csv")
	baseline := must(Summarize(f.Protocol, f.Physics))(t).TwoPath
	learned := must(newSubject(ownName, f.Protocol, f.Physics))(t)
	for _, s := range []subject{learned, must(newSubject(baselineName, baseline.Protocol, learned.at(baseline.Omega).Physics))(t)} {
		truth, counts := s.Physics.Omega, s.bins()
		prior := metrology.Interval{Low: truth - s.fringe()/12, High: truth + s.fringe()/6}
		r := must(s.response(context.Background(), counts, prior))(t)
		score := must(lattice.Score(s.Protocol, s.Physics))(t)
		rng, misses, covered := rand.New(rand.NewPCG(6, 1)), make([]float64, runs), 0.0
		for i := range misses {
			counts.Atoms = metrology.Multinomial(rng, atoms, score.Wave.Populations())
			e := must(r.estimate(counts, prior))(t)
			if misses[i] = e.Omega - truth; e.Interval.Contains(truth) {
				covered += 100.0 / runs
			}
		}
		bias, spread := stat.MeanStdDev(misses, nil)
		bias /= spread / math.Sqrt(runs)
		spread /= metrology.CramerRao(score.Fisher, atoms) / lattice.Sagnac
		t.Logf("%s: bias %.2f standard errors, spread %.3f of the bound, coverage %.1f%%", s.name, bias, spread, covered)
		if math.Abs(bias) > 3 || math.Abs(spread-1) > 0.1 || covered < 92 || covered > 98 {
			t.Fail()
		}
	}
}

func estimateFrom(t *testing.T, f lattice.File, truth lattice.Physics, atoms float64, prior metrology.Interval) *Estimate {
	counts := must(SimulateCounts(f.Protocol, truth, atoms, rand.New(rand.NewPCG(7, 7))))(t)
	var file bytes.Buffer
	if err := counts.Write(&file); err != nil {
		t.Fatal(err)
	}
	return must(EstimateOmega(context.Background(), f.Protocol, f.Physics, must(ReadCounts(&file, "f"))(t), prior))(t)
}

func TestFromOneAtomToABillion(t *testing.T) {
	f := searched(t, 0)
	truth := f.Physics
	truth.Omega = 1.234e-4
	if e := estimateFrom(t, f, truth, 1, metrology.Interval{}); len(e.Peaks) < 2 || !strings.Contains(e.Warnings[0], "several peaks") {
		t.Errorf("one atom gave the peaks %v and the warnings %q", e.Peaks, e.Warnings)
	}
	e := estimateFrom(t, f, truth, 1e9, metrology.Interval{})
	fisher := must(lattice.Score(f.Protocol, truth))(t).Fisher
	within(t, "the information", e.Fisher, fisher, 0.005)
	within(t, "the deviation", e.Deviation, metrology.CramerRao(fisher, 1e9)/lattice.Sagnac, 0.02)
	if math.Abs(e.Omega-truth.Omega) > 3.5*e.Deviation || len(e.Warnings) > 0 {
		t.Errorf("%v ± %v, with the warnings %q", e.Omega, e.Deviation, e.Warnings)
	}
}

func TestCountsThatDoNotFitAreFlagged(t *testing.T) {
	f := searched(t, 0)
	deeper, faster := f.Physics, f.Physics
	deeper.Depth, faster.Omega = 10.3, 1e-4
	for _, truth := range []lattice.Physics{deeper, faster} {
		if e := estimateFrom(t, f, truth, 1e4, metrology.Interval{Low: -5e-5, High: 5e-5}); !strings.Contains(fmt.Sprint(e.Warnings), "do not fit") {
			t.Errorf("%+v: warnings %q", truth, e.Warnings)
		}
	}
}

func TestOrdersOutsideTheListWereNotLookedFor(t *testing.T) {
	f := searched(t, 0)
	counts := must(SimulateCounts(f.Protocol, f.Physics, 1e6, rand.New(rand.NewPCG(1, 1))))(t)
	middle := len(counts.Atoms) / 2
	counts.First, counts.Atoms = -2, counts.Atoms[middle-1:middle+3]
	e := must(EstimateOmega(context.Background(), f.Protocol, f.Physics, counts, metrology.Interval{Low: -3e-5, High: 3e-5}))(t)
	if math.Abs(e.Omega) > 3.5*e.Deviation || len(e.Warnings) > 0 {
		t.Errorf("%v ± %v, with the warnings %q", e.Omega, e.Deviation, e.Warnings)
	}
}

func TestReadCounts(t *testing.T) {
	for text, want := range map[string]Counts{
		"order,count\n-1,3\n1,5\norder,count\n1,2\n":    {First: -2, Width: 2, Atoms: []float64{3, 0, 7}},
		"Count;Order\n5;1\n3;-1\n2;1\n":                 {First: -2, Width: 2, Atoms: []float64{3, 0, 7}},
		"momentum,count\n0.5,1\n0.75,2\n1.5,1e3\n":      {First: 0.5, Width: 0.25, Atoms: []float64{1, 2, 0, 0, 1000}},
		"order,momentum,count\n0,-0.25,1\n0,0.25,2.0\n": {First: -0.25, Width: 0.5, Atoms: []float64{1, 2}},
	} {
		if got := must(ReadCounts(strings.NewReader(text), "f"))(t); !reflect.DeepEqual(*got, want) {
			t.Errorf("%q: %+v", text, got)
		}
	}
	for text, want := range map[string]string{
		"order,count\n0,1\n1,-1":             "line 3: the count -1",
		"order,count\n0,0.3\n1,0.7":          "line 2: the count 0.3",
		"order,count\n0.5,1":                 "line 2: the order 0.5",
		"order,count\n0,0\n1,0":              "counts 0 atoms",
		"order,count\n0,1e13":                "from 1 to 1e+12",
		"order,count\n1e18,1\n0,1":           "limit of ±1000",
		"momentum,count\n0.3,1":              "list the empty bins",
		"momentum,count\n0,1\n1,1\n2.4,1":    "even grid",
		"momentum,count\n0,1\n1e-300,1\n1,1": "limit of 1000000 bins",
	} {
		if _, err := ReadCounts(strings.NewReader(text), "f"); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestBinsAreFoundFromRoundedCentres(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		first, width := rapid.Float64Range(-9, 0).Draw(t, "first"), rapid.Float64Range(0.002, 1).Draw(t, "width")
		text, bins := "momentum,count\n", rapid.IntRange(2, 300).Draw(t, "bins")
		for bin := range bins {
			if bin < 2 || bin == bins-1 || bin%7 != 3 {
				text += fmt.Sprintf("%.4f,1\n", first+float64(bin)*width)
			}
		}
		if got, err := ReadCounts(strings.NewReader(text), "f"); err != nil || len(got.Atoms) != bins || math.Abs(got.Width-width) > 1.01e-4/float64(bins-1) {
			t.Fatalf("%+v, %v", got, err)
		}
	})
}

func FuzzReadCounts(f *testing.F) {
	f.Add("order,count\n-1,3\n1,4\n")
	f.Add("momentum,count\n0.5,1\n0.75,2\n1.5,1e3\n")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := ReadCounts(strings.NewReader(text), "f"); err != nil && !input.Is(err) || err == nil && !(floats.Sum(c.Atoms) >= 1 && c.Width > 0) {
			t.Fatalf("%+v, %v", c, err)
		}
	})
}

func BenchmarkEstimateOmega(b *testing.B) {
	f := searched(b, 0)
	counts := must(SimulateCounts(f.Protocol, f.Physics, 1e4, rand.New(rand.NewPCG(1, 1))))(b)
	for _, half := range []float64{5e-4, 5e-3} {
		b.Run(fmt.Sprint(half), func(b *testing.B) {
			for b.Loop() {
				must(EstimateOmega(context.Background(), f.Protocol, f.Physics, counts, metrology.Interval{Low: -half, High: half}))(b)
			}
		})
	}
}
