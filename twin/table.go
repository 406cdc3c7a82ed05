package twin

import (
	"fmt"
	"slices"
)

// Table returns the main figures as text: a header, then a row for each detector.
func (r *Result) Table() [][]string {
	header := []string{"detector", "S (N/√Hz)", "95% interval", "slope from"}
	for _, push := range r.trial.Pushes {
		header = append(header, fmt.Sprintf("shift at %.3g N", push.Force))
	}
	rows := [][]string{append(header, "Allan deviation")}
	for _, s := range r.Detectors {
		row := []string{s.Detector, s.valueText(), "no response beyond its error", s.rangeText()}
		if s.Value != nil {
			row[2] = fmt.Sprintf("%.2e to %.2e", s.Low, *s.High)
		}
		for _, response := range s.Responses {
			row = append(row, fmt.Sprintf("%.2fσ", response.Shift))
		}
		allan := fmt.Sprintf("τ^%.2f", s.AllanExponent)
		if s.Turn != nil {
			allan = fmt.Sprintf("turns at %.0f s", *s.Turn)
		}
		rows = append(rows, append(row, allan))
	}
	return rows
}

// CurveTable returns the curve as text: a header, then a row of S for each detector.
func (r *Result) CurveTable() [][]string {
	rows := [][]string{{"training shots"}}
	for _, s := range r.Detectors {
		rows = append(rows, []string{s.Detector})
	}
	for _, point := range r.Curve {
		rows[0] = append(rows[0], fmt.Sprint(point.Shots))
		for i, s := range r.Detectors {
			rows[1+i] = append(rows[1+i], point.of(s.Detector).valueText())
		}
	}
	return rows
}

// of returns a detector's figures, which are zero if it has none.
func (p CurvePoint) of(detector string) Sensitivity {
	if i := slices.IndexFunc(p.Detectors, func(s Sensitivity) bool { return s.Detector == detector }); i >= 0 {
		return p.Detectors[i]
	}
	return Sensitivity{}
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

func (s Sensitivity) rangeText() string {
	switch {
	case s.Linear:
		return fmt.Sprintf("%.3g to %.3g N, linear", s.From, s.To)
	case s.From == s.To:
		return fmt.Sprintf("%.3g N only", s.From)
	}
	return fmt.Sprintf("%.3g to %.3g N", s.From, s.To)
}
