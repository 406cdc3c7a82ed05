package lab

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

func TestAnErrorThatAllShotsShareDoesNotAverageOut(t *testing.T) {
	f := quick(t, settings.Values{"reject_tilt": false, "reject_depth": false})
	// miscounted has the orders off by so many times −1%, 0 and 1% of their atoms, in turn.
	var errors []float64
	miscounted := func(deviations float64, noted bool, seed uint64) *Counts {
		counts := rehearse(t, f.Protocol, f.Problem, Rehearsal{Shots: 100, Atoms: 4e4}, seed)
		for bin := len(errors); bin < counts.Count; bin++ {
			errors = append(errors, 0.01*counts.Shots[0].Atoms[bin]*float64(bin%3-1))
		}
		for _, shot := range counts.Shots {
			floats.AddScaled(shot.Atoms, deviations, errors)
		}
		var text strings.Builder
		if noted {
			fmt.Fprintln(&text, "# saturation_error =", strings.Trim(fmt.Sprint(errors), "[]"))
		}
		if err := counts.Write(&text); err != nil {
			t.Fatal(err)
		}
		return must(ReadCounts(strings.NewReader(text.String()), "counts.csv"))(t)
	}
	m := must(NewEstimator(t.Context(), f.Protocol, f.Problem, aFringe))(t)
	fit := func(counts, reference *Counts) *Estimate { return must(m.Estimate(t.Context(), counts, reference))(t) }

	right, blind := fit(miscounted(0, false, 1), nil), fit(miscounted(1, false, 1), nil)
	told := fit(miscounted(1, true, 1), nil)
	bias := blind.Value - right.Value
	if math.Abs(bias) < 2*right.Deviation || blind.Fits || !told.Fits {
		t.Errorf("the bias is %v deviations; it fits %v without the note, and %v with it",
			bias/right.Deviation, blind.Fits, told.Fits)
	}
	within(t, "the error", told.Deviation, math.Hypot(right.Deviation, bias), 0.05)
	within(t, "the interval", told.Interval.High-told.Interval.Low, 2*1.96*told.Deviation, 0.05)

	zeroed := fit(miscounted(1, true, 1), miscounted(1, true, 2))
	within(t, "the error with a reference from the same call", zeroed.Deviation, math.Sqrt2*right.Deviation, 0.1)
	if fit(miscounted(8, true, 1), nil).Fits {
		t.Error("eight times the noted error passes for a fit")
	}
}

func TestASaturationErrorMustSuitTheOrders(t *testing.T) {
	for _, note := range []string{"1 2 3", "1 x", "1 NaN", "1 x 2"} {
		_, err := ReadCounts(strings.NewReader("# saturation_error = "+note+"\norder,count\n0,5\n1,6\n"), "c.csv")
		if !input.Is(err) || !strings.Contains(err.Error(), "c.csv, line 1") {
			t.Errorf("%s: %v", note, err)
		}
	}
}
