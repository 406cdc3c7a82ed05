package twin

import (
	"fmt"
	"slices"

	"github.com/gyrogym/gyrogym/report"
)

// Tables returns the figures as text, with a row for each detector: S, the shifts, and the curve if there is one.
func (r *Result) Tables() []report.Table {
	main := report.Table{
		Caption: "S = √T₀·σ₀/|∂q/∂F|; smaller is better. " +
			"Where the response is zero within its error, S has only a bound.",
		Header: []string{
			"detector", "S (N/√Hz)", "95% interval", "at force (N)", "linear over (N)", "Allan deviation",
		},
	}
	shifts := report.Table{
		Caption: "The shift of the mean under each force, in units of σ₀, the scatter of one force-free shot.",
		Header:  []string{"force (N)"},
	}
	curve := report.Table{Caption: "S (N/√Hz) against the number of training shots.", Header: []string{"shots"}}
	for _, push := range r.trial.Pushes {
		shifts.Header = append(shifts.Header, fmt.Sprintf("%.3g", push.Force))
	}
	for _, point := range r.Curve {
		curve.Header = append(curve.Header, fmt.Sprint(point.Shots))
	}
	for _, s := range r.Detectors {
		main.Rows = append(main.Rows, s.row())
		shiftRow, curveRow := []string{s.Detector}, []string{s.Detector}
		for _, response := range s.Responses {
			shiftRow = append(shiftRow, fmt.Sprintf("%.2f", response.Shift))
		}
		for _, point := range r.Curve {
			curveRow = append(curveRow, find(point.Detectors, s.Detector).valueText())
		}
		shifts.Rows, curve.Rows = append(shifts.Rows, shiftRow), append(curve.Rows, curveRow)
	}
	if r.Curve == nil {
		return []report.Table{main, shifts}
	}
	return []report.Table{main, shifts, curve}
}

func (s Sensitivity) row() []string {
	interval, linear, allan := "-", "not seen", fmt.Sprintf("τ^%.2f", s.AllanExponent)
	if s.Value != nil {
		interval = fmt.Sprintf("%.2e to %.2e", s.Low, *s.High)
	}
	if s.Linear != nil {
		linear = fmt.Sprintf("%.3g to %.3g", s.Linear.Low, s.Linear.High)
	}
	if s.Turn != nil {
		allan = fmt.Sprintf("turns at %.0f s", *s.Turn)
	}
	return []string{s.Detector, s.valueText(), interval, s.forcesText(), linear, allan}
}

func (s Sensitivity) valueText() string {
	switch {
	case s.Value != nil:
		return fmt.Sprintf("%.2e", *s.Value)
	case s.Low > 0:
		return fmt.Sprintf("> %.1e", s.Low)
	}
	return "-"
}

func (s Sensitivity) forcesText() string {
	if low, high := slices.Min(s.Forces), slices.Max(s.Forces); low < high {
		return fmt.Sprintf("%.3g to %.3g", low, high)
	}
	return fmt.Sprintf("%.3g", s.Forces[0])
}
