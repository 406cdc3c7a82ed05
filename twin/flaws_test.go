package twin

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/gyrogym/gyrogym/twin/shots"
	"github.com/gyrogym/gyrogym/twin/tof"
)

// flawed adds a shot without atoms, and a copy of the first.
func flawed(set *shots.Set, seed uint64) *shots.Set {
	s, other := tof.Default(), *set
	s.Atoms = 100
	other.Shots = slices.Insert(slices.Clone(set.Shots), 5, simulateWith(s, 1, 0, seed).Shots[0], set.Shots[0])
	other.Names = slices.Insert(slices.Clone(set.Names), 5, "miss", "copy")
	return &other
}

func TestEmptyAndRepeatedShotsChangeNoFigure(t *testing.T) {
	skipIfShort(t)
	trial, training := usualTrial(), flawed(trainingShots(), 11)
	want := must(linearModel().Sensitivity(t.Context(), trial))
	m := must(Train(t.Context(), training, linearSettings(), nil))
	must(0, m.Calibrate(t.Context(), flawed(calibrationShots(), 12), testForce))
	trial = Trial{flawed(trial.Free, 13), []Push{{testForce, flawed(trial.Pushes[0].Set, 14)}}, 38}
	got := must(m.Sensitivity(t.Context(), trial))
	if !reflect.DeepEqual(got.Detectors, want.Detectors) {
		t.Errorf("got %v, want %v", got.Tables()[0].Rows, want.Tables()[0].Rows)
	}
	for i, flaws := range [][]shots.Flaw{m.Training.LeftOut, m.Calibration.LeftOut, got.LeftOut[:2], got.LeftOut[2:]} {
		named := fmt.Sprintf("[the shot miss of run%d has no atoms the shot copy of run%[1]d repeats shot0]", i+1)
		if fmt.Sprint(flaws) != named {
			t.Error(flaws)
		}
	}
	must(0, m.AddCurve(t.Context(), got, training, nil, nil))
	if last := got.Curve[len(got.Curve)-1]; last.Shots != m.Training.Shots {
		t.Errorf("the curve ends at %d shots", last.Shots)
	}
}

func TestEveryStageStops(t *testing.T) {
	skipIfShort(t)
	m, trial := linearModel(), usualTrial()
	r := must(m.Sensitivity(t.Context(), trial))
	ctx, stop := context.WithCancel(t.Context())
	stop()
	_, training := Train(ctx, trainingShots(), linearSettings(), nil)
	_, scoring := m.Score(ctx, trial.Free)
	_, evaluating := m.Sensitivity(ctx, trial)
	for i, err := range []error{training, scoring, evaluating, m.Calibrate(ctx, calibrationShots(), testForce)} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("stage %d: %v", i, err)
		}
	}
	if s := r.evaluate(ctx, Matched, nil, m.Settings); s.Low > 0 {
		t.Errorf("the bootstrap went on, to %g", s.Low)
	}
}
