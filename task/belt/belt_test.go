package belt

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/rotation"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gyroscope(duration float64, assignments string) task.Problem {
	return must(task.New(rotation.Name, duration, must(settings.ParseAssignments(strings.Fields(assignments)))))
}

func TestTheStoredBeltKeepsItsAtomsAtEveryDepth(t *testing.T) {
	p := gyroscope(31.25, "")
	b := must(Belt{}.For(t.Context(), p))
	for _, b.Depth = range floats.Span(make([]float64, 21), 9.5, 10.5) {
		if kept := must(b.Kept(t.Context(), p)); kept < 0.99 {
			t.Errorf("at depth %g it keeps %g", b.Depth, kept)
		}
	}
}

func TestThePlainBeltLosesAQuarter(t *testing.T) {
	p := gyroscope(31.25, "")
	b := must(Belt{Kind: Plain}.For(t.Context(), p))
	if kept := must(b.Kept(t.Context(), p)); math.Abs(kept-0.75) > 1e-3 {
		t.Errorf("it keeps %g", kept)
	}
	b.Depth = 0.01
	if kept := must(b.Kept(t.Context(), p)); kept > 0.01 {
		t.Errorf("a belt that moves no atoms keeps %g", kept)
	}
}

func TestAnotherBeltIsDesignedTheSameEachTime(t *testing.T) {
	if testing.Short() {
		t.Skip("it optimises")
	}
	p := gyroscope(15, "depth=12 belt_speed=5 belt_acceleration=4 belt_cycles=2 bandwidth=10")
	ideal := p.Belt(p.Duration)
	purpose := purposeOf(ideal, p.Depth, p.SigmaP, p.Bandwidth)
	d := must(Optimise(t.Context(), purpose))
	if !d.Serves(purpose) || !reflect.DeepEqual(d, must(Optimise(t.Context(), purpose))) {
		t.Error("two searches differ")
	}
	b := must(Belt{Phases: d.phases(ideal)}.For(t.Context(), p))
	plain := must(Belt{Kind: Plain}.For(t.Context(), p))
	if kept, without := must(b.Kept(t.Context(), p)), must(plain.Kept(t.Context(), p)); kept < 0.99 || without > 0.95 {
		t.Errorf("it keeps %g, and the plain one %g", kept, without)
	}
}

func TestADesignedBeltCoastsWhereTheIdealOneDoes(t *testing.T) {
	for cycles, duration := range map[int]float64{1: 18, 3: 100} {
		p := gyroscope(duration, "")
		p.BeltCycles = cycles
		phases := must(Belt{}.For(t.Context(), p)).Phases
		if _, err := phases.Check(); err != nil || phases.Duration() != duration {
			t.Fatal(err, phases.Duration())
		}
		for quarter := 1; quarter < 4*cycles; quarter += 2 {
			at := duration * float64(quarter) / float64(4*cycles)
			if y, _ := p.Belt(duration).At(at); math.Abs(phases.At(at)+2*y) > 1e-9 {
				t.Errorf("at %g the phase is %g, not %g", at, phases.At(at), -2*y)
			}
		}
	}
}

func TestARampsGradientIsItsSlope(t *testing.T) {
	purpose := Purpose{Depth: 10, SigmaP: 0.1, Bandwidth: 20, Speed: 3, Acceleration: 4, Margin: 0.5}
	_, turn, _ := purpose.pieces()
	r, ripple := purpose.newRamp(turn), floats.Span(make([]float64, purpose.steps(turn)), -1, 2)
	gradient := make([]float64, len(ripple))
	r.Value(ripple)
	r.Gradient(gradient)
	const delta = 0.5
	along := func(length float64) float64 {
		return r.Value(floats.AddScaledTo(make([]float64, len(ripple)), ripple, length, gradient))
	}
	slope, want := (along(delta)-along(-delta))/(2*delta), floats.Dot(gradient, gradient)
	if math.Abs(slope/want-1) > 0.01 {
		t.Errorf("the slope is %g, not %g", slope, want)
	}
}

func TestAnImpossibleBeltIsRefused(t *testing.T) {
	for _, b := range []Belt{{Kind: "plane"}, {Depth: 101}, {SigmaP: math.NaN()}} {
		if _, err := b.For(t.Context(), gyroscope(10, "")); !input.Is(err) {
			t.Errorf("%+v: %v", b, err)
		}
	}
}
