package analysis

import (
	"context"
	"errors"
	"math"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/twopath"
)

// A Summary is a protocol's converged score, and a sensor's beside the two-path baseline's.
type Summary struct {
	*task.Result
	Control  string    // in words; empty if it is not known
	Readings []Reading // a sensor's: one for a plane wave, and at least three for a packet
	// TwoPath is under the sensor's own read-out. If it is nil, NoTwoPath says why.
	TwoPath   *task.Result
	NoTwoPath error
	// Optimised is whether the protocol was made for the read-out in force, which a caller may know better.
	Optimised bool
}

// A Reading is the Fisher information under one read-out.
type Reading struct {
	task.View
	Fisher  float64
	TwoPath *task.Result // at the working point that is best for this read-out, or nil
}

// Ratio is the Fisher information over the baseline's. It is NaN if that is only rounding, as without a lattice.
func (r Reading) Ratio() float64 {
	if r.TwoPath == nil || r.TwoPath.Value() <= 1e-9 {
		return math.NaN()
	}
	return r.Fisher / r.TwoPath.Value()
}

var controls = map[string]string{protocol.Discrete: "three actions", protocol.Continuous: "continuous control"}

// Score is [Summarize] without the baseline.
func Score(ctx context.Context, f protocol.File) (*Summary, error) {
	result, err := task.Score(ctx, f.Protocol, f.Problem)
	if err != nil {
		return nil, err
	}
	s := &Summary{Result: result, Control: controls[f.Control], NoTwoPath: twopath.ErrNone, Optimised: true}
	if sensor := s.Sensor(); sensor != nil {
		for _, view := range sensor.Views(s.Apparatus) {
			s.Readings = append(s.Readings, Reading{View: view, Fisher: s.Figure(view.Key)})
		}
	}
	return s, nil
}

// Summarize scores a protocol, and the baseline under the same conditions, with each read-out.
func Summarize(ctx context.Context, f protocol.File) (*Summary, error) {
	s, err := Score(ctx, f)
	if err != nil {
		return nil, err
	}
	errs := make([]error, len(s.Readings))
	parallel.For(len(errs), func(_, i int) {
		s.Readings[i].TwoPath, errs[i] = twopath.Baseline(ctx, s.Under(s.Readings[i].Readout))
	})
	for i, err := range errs {
		if err != nil && !errors.Is(err, twopath.ErrNoRoom) && !errors.Is(err, twopath.ErrNone) {
			return nil, err
		}
		if r := s.Readings[i]; r.Own {
			s.TwoPath, s.NoTwoPath = r.TwoPath, err
		}
	}
	return s, nil
}

// Populations returns the share of the atoms in each order, at the end of the nominal case.
func (s *Summary) Populations() map[int]float64 {
	populations := map[int]float64{}
	for i, population := range s.Wave.Populations() {
		populations[i-s.Wave.Reach] = population
	}
	return populations
}

// JSON returns the summary as commands print it. What a sensor has no baseline for is null.
func (s *Summary) JSON() map[string]any {
	object := map[string]any{"task": s.Name, "control": s.Control, "populations": s.Populations()}
	for _, figure := range s.Figures {
		object[figure.Key] = figure.Value
	}
	sensor := s.Sensor()
	if sensor == nil {
		return object
	}
	workingPoint := "two_path_" + sensor.Parameter.Quantity().Key
	object["readout"], object["unit"] = sensor.Readout.String(), sensor.Unit
	for _, key := range []string{"bragg_fisher", "two_path_fisher", workingPoint, "fisher_ratio", "sensitivity_ratio"} {
		object[key] = nil
	}
	if sensor.Bragg > 0 {
		object["bragg_fisher"] = sensor.Bragg
	}
	if s.TwoPath != nil {
		object["two_path_fisher"], object[workingPoint] = s.TwoPath.Value(), s.TwoPath.WorkingPoint()
	}
	if ratio := (Reading{Fisher: s.Value(), TwoPath: s.TwoPath}).Ratio(); !math.IsNaN(ratio) {
		object["fisher_ratio"], object["sensitivity_ratio"] = ratio, math.Sqrt(ratio)
	}
	return object
}
