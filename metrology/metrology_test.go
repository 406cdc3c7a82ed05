package metrology

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/property"
)

func near(t interface{ Errorf(string, ...any) }, what string, got, want, tolerance float64) {
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func TestAllanMatchesNIST(t *testing.T) { // Special Publication 1065
	readings := []float64{892, 809, 823, 798, 671, 644, 883, 903, 677}
	near(t, "plain at 1", Allan(readings, 1), 91.22945, 1e-5)
	near(t, "overlapping at 1", OverlappingAllan(readings, 1), 91.22945, 1e-5)
	near(t, "plain at 2", Allan(readings, 2), 115.8082, 1e-4)
	near(t, "overlapping at 2", OverlappingAllan(readings, 2), 85.95287, 1e-5)
	if !math.IsNaN(Allan(readings, 5)) {
		t.Error("nine readings gave a deviation at 5")
	}
}

func TestInterquartileMean(t *testing.T) {
	near(t, "eight values", InterquartileMean([]float64{100, 1, 2, 3, 4, 5, 6, 7}), 4.5, 1e-12)
	near(t, "five values", InterquartileMean([]float64{0, 2, 4, 10, math.Inf(1)}), (0.75*2+4+0.75*10)/2.5, 1e-12)
	near(t, "one value", InterquartileMean([]float64{3}), 3, 1e-12)
}

func TestBootstrapMatchesTheStandardError(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	a, b := make([]float64, 400), make([]float64, 100)
	for i := range a {
		a[i], b[i/4] = rng.NormFloat64(), rng.NormFloat64()
	}
	difference := func(s [][]float64) float64 { return stat.Mean(s[0], nil) - stat.Mean(s[1], nil) }
	got := Bootstrap(rng, 0.95, difference, a, b)
	centre := stat.Mean(a, nil) - stat.Mean(b, nil)
	half := 1.96 * math.Sqrt(stat.Variance(a, nil)/400+stat.Variance(b, nil)/100)
	near(t, "the low end", got.Low, centre-half, half/10)
	near(t, "the high end", got.High, centre+half, half/10)
}

func TestPosteriorOfACoinIsBeta(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		tosses := math.Pow(10, float64(rapid.IntRange(0, 9).Draw(t, "digits")))
		heads := math.Round(tosses * rapid.Float64Range(0, 1).Draw(t, "share"))
		p, err := NewPosterior(func(x float64) float64 {
			return LogLikelihood([]float64{heads, tosses - heads}, []float64{x, 1 - x})
		}, Interval{0, 1}, 16)
		if err != nil {
			t.Fatal(err)
		}
		beta := distuv.Beta{Alpha: heads + 1, Beta: tosses - heads + 1}
		mean, deviation := p.MeanStdDev()
		near(t, "the mean", mean, beta.Mean(), beta.StdDev()/50)
		near(t, "the deviation", deviation, beta.StdDev(), beta.StdDev()/50)
		if interval := p.Credible(0.95); tosses <= 1e4 {
			near(t, "the interval's probability", beta.CDF(interval.High)-beta.CDF(interval.Low), 0.95, 0.003)
		}
		if peaks := p.Peaks(0.01); len(peaks) != 1 {
			t.Errorf("peaks %v", peaks)
		}
	})
}

func fringe(counts []float64) func(float64) float64 {
	return func(x float64) float64 {
		p := (1 + math.Sin(x)) / 2
		return LogLikelihood(counts, []float64{p, 1 - p})
	}
}

func TestPosteriorFindsEveryAliasOfABillionAtoms(t *testing.T) {
	p, err := NewPosterior(fringe([]float64{7.5e8, 2.5e8}), Interval{-1, 10}, 40)
	if err != nil {
		t.Fatal(err)
	}
	peaks := p.Peaks(0.01)
	if len(peaks) != 4 {
		t.Fatalf("peaks %v", peaks)
	}
	for _, peak := range peaks {
		near(t, "the fringe at a peak", math.Sin(peak.At), 0.5, 1e-5)
		near(t, "a peak's mass", peak.Mass, 0.25, 0.003)
	}
}

func TestImpossibleCountsAreAnError(t *testing.T) {
	if _, err := NewPosterior(func(float64) float64 { return math.Inf(-1) }, Interval{0, 1}, 8); err == nil {
		t.Error("no error")
	}
}

func TestSimulatedCountsFitTheirOwnModelOnly(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	p, other := []float64{0, 1e-5, 0.3, 0.2, 0.1, 0.39999, 0}, []float64{0, 1e-5, 0.25, 0.25, 0.1, 0.39999, 0}
	for _, n := range []int{5000, 1e9} {
		rejected := 0.0
		for range 1000 {
			counts := Multinomial(rng, n, p)
			if floats.Sum(counts) != float64(n) || counts[0]+counts[6] != 0 || FitChance(counts, other, 0) > 1e-3 {
				t.Fatalf("counts %v", counts)
			}
			if FitChance(counts, p, 0) < 0.1 {
				rejected++
			}
		}
		near(t, "the number rejected at 10%", rejected, 100, 30)
	}
}

func TestCountsInADarkOutcomeDoNotFit(t *testing.T) {
	p := []float64{1e-12, 1 - 1e-5, 1e-5}
	fit := FitChance([]float64{0, 9999, 1}, p, 0)
	stray := FitChance([]float64{1, 9999, 0}, p, 0)
	many := FitChance([]float64{0, 9000, 1000}, p, 0)
	if fit < 0.05 || stray > 1e-3 || many > 1e-3 {
		t.Errorf("chances of %v, %v and %v", fit, stray, many)
	}
}

func BenchmarkPosterior(b *testing.B) {
	for _, cells := range []int{256, 2560} {
		b.Run(fmt.Sprint(cells), func(b *testing.B) {
			for b.Loop() {
				if _, err := NewPosterior(fringe([]float64{7500, 2500}), Interval{-1, 1}, cells); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
