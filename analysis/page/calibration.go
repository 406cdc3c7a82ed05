package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/task"
)

// settingsTable shows fitted settings with their errors: in SI units too, if units is not nil.
func settingsTable(all []lab.Fitted, units *protocol.Units) report.Table {
	t := report.Table{Header: []string{"setting", "in recoil units"}}
	if units != nil {
		t.Header = append(t.Header, "in the laboratory")
	}
	for _, f := range all {
		row := []string{"env." + f.Key, withError(f, 1)}
		if units != nil {
			s := scalesFor(units)
			in := map[string]scale{
				"depth": s.frequency, "bandwidth": s.frequency, "sigma_p": s.momentum, "acceleration": s.tilt,
			}[f.Key]
			row = append(row, withError(f, in.factor)+" "+in.unit)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func withError(f lab.Fitted, factor float64) string {
	return fmt.Sprintf("%s ± %g", digits(f.Value*factor, f.Deviation*factor), report.Round(f.Deviation*factor, 2))
}

// PlanTable shows the errors that a plan should give, for probes in that problem.
func PlanTable(plan *lab.Plan, p task.Problem, units *protocol.Units) report.Table {
	t, time := settingsTable(plan.Expected, units), scalesFor(units).time
	t.Caption = fmt.Sprintf("The start, with the errors to expect from %d shots of %s atoms for each of %d probes. "+
		"They last from %s to %s (%s).", lab.PlannedShots, number(lab.AtomsOf(p)), len(plan.Probes),
		time.text(plan.Probes[0].Duration()), time.text(plan.Probes[len(plan.Probes)-1].Duration()), time.unit)
	return t
}

// CalibrationTable shows what a calibration found, and how well that fits.
func CalibrationTable(c *lab.Calibration, units *protocol.Units) report.Table {
	t := settingsTable(c.Fitted, units)
	for i, f := range c.Fitted {
		if slices.Contains(c.Undetermined, f.Key) {
			t.Rows[i][0] += " (not determined)"
		}
	}
	t.Caption = fmt.Sprintf("χ² is %.1f for %.0f degrees of freedom, which has a chance of %.2g.",
		c.ChiSquare, c.Freedom, c.FitChance)
	if !c.Fits {
		worst := slices.MaxFunc(c.Probes, func(a, b lab.ProbeFit) int { return cmp.Compare(a.ChiSquare, b.ChiSquare) })
		t.Caption += fmt.Sprintf(" The counts do not fit; those of %s fit worst.", worst.Name)
	}
	if c.Jitter > 0 {
		t.Caption += fmt.Sprintf(" The depth jitters by %.2g%% from shot to shot.", 100*c.Jitter)
	}
	return t
}
