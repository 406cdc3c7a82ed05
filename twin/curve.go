package twin

import (
	"context"
	"fmt"
	"slices"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/twin/shots"
)

// A CurvePoint holds the figures of a model that was trained on some number of shots.
type CurvePoint struct {
	Shots     int           `json:"shots"`
	Detectors []Sensitivity `json:"detectors"`
}

// AddCurve trains the model again on the first third of its training shots, on the first ninth, and so on, and
// evaluates each on the result's trial, at its forces. With the calibration's shots, which may be nil,
// each is calibrated too.
func (m *Model) AddCurve(
	ctx context.Context, r *Result, training, calibration *shots.Set, progress report.Progress,
) error {
	if !slices.Equal(digests(training.Shots), m.TrainedOn) {
		return input.Errorf("%s: these are not the shots that the model was trained on", training.Path)
	}
	if calibration != nil && !slices.Equal(digests(calibration.Shots), m.CalibratedOn) {
		return input.Errorf("%s: these are not the shots that the model was calibrated on", calibration.Path)
	}
	training, err := training.Screen(ctx, nil)
	if err != nil {
		return err
	}
	var sizes []int
	for n := len(training.Shots) / 3; n >= minTraining; n /= 3 {
		sizes = slices.Insert(sizes, 0, n)
	}
	var curve []CurvePoint
	for i, n := range sizes {
		part := *training
		part.Shots, part.Names = part.Shots[:n], part.Names[:n]
		smaller, err := Train(ctx, &part, m.Settings, func(done float64, note string) {
			progress.Tell((float64(i)+done)/float64(len(sizes)), fmt.Sprintf("%d shots, %s", n, note))
		})
		if err != nil {
			return err
		}
		// A twin of few shots may be too poor to calibrate. It then has no point for Matched.
		if calibration != nil {
			if err := smaller.Calibrate(ctx, calibration, m.Calibration.Force); err != nil && !input.Is(err) {
				return err
			}
		}
		result, err := smaller.sensitivity(ctx, r.trial, r.Detectors)
		if err != nil {
			return err
		}
		curve = append(curve, CurvePoint{n, result.Detectors})
	}
	curve = append(curve, CurvePoint{len(training.Shots), r.Detectors})
	r.Curve = curve
	return nil
}
