package page

import (
	"fmt"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/report"
)

// robustness plots the objective against each way in which an apparatus falls short.
func (st study) robustness() []report.Block {
	var blocks []report.Block
	noise := fmt.Sprintf("White noise, new every %s %s; estimated from a few seeded draws, so rough where it is small.",
		st.time.text(analysis.NoiseStep), st.time.unit)
	sensor := st.Sensor()
	if sensor != nil {
		camera := st.against("camera resolution", report.Axis{Label: "resolution (ħk)", Log: true}, plain,
			"The camera blurs momentum with a Gaussian of this standard deviation.",
			func(s *analysis.Subject) analysis.Curve { return s.Robustness.Resolution })
		camera.Y.Log, camera.Y.Max = true, 0
		blocks = append(blocks, report.Text("Each protocol is at its working point. "+
			"Read-out, unless a plot varies it: "+sensor.Readout.String()+"."), camera)
		noise += " The read-out does not know the noise"
		if len(sensor.Nuisances) > 0 {
			noise += ", but here it knows the nuisances"
		}
		noise += "."
	}
	width := st.against("momentum width", report.Axis{Label: "σ_p (ħk)"}, plain,
		"The protocols stay as they are; only the packet changes.",
		func(s *analysis.Subject) analysis.Curve { return s.Robustness.Width })
	if sensor != nil {
		width.Y.Log, width.Y.Max = true, 0
	}
	return append(blocks, width, st.depthErrorPlot(),
		st.against("phase noise", report.Axis{Label: "standard deviation of φ (rad)", Log: true}, plain, noise,
			func(s *analysis.Subject) analysis.Curve { return s.Robustness.PhaseNoise }),
		st.against("bandwidth", logarithmic(st.frequency.axis("cut-off frequency")), st.frequency,
			"The actuator is a first-order low-pass filter on φ.",
			func(s *analysis.Subject) analysis.Curve { return s.Robustness.Bandwidth }))
}

func (st study) depthErrorPlot() report.Plot {
	return st.against("depth error", percent.axis("error in the lattice depth"), percent,
		"The start state, and any read-out's calibration, follow the true depth.",
		func(s *analysis.Subject) analysis.Curve { return s.Robustness.DepthError })
}

// against plots each subject's objective against something.
func (st study) against(what string, x report.Axis, unit scale, caption string,
	curve func(*analysis.Subject) analysis.Curve,
) report.Plot {
	plot := report.Plot{
		Title: capital(st.Figures[0].Name) + " against " + what, Caption: caption,
		X: x, Y: objectiveAxis(st.Result), Series: st.each(unit, plain, curve),
	}
	plot.Y.Max = 1.05 * highest(plot.Series)
	return plot
}

// systematics shows what else reads as the sensed quantity.
func (st study) systematics(q sensed) (blocks []report.Block) {
	slopes := report.Table{Header: []string{""}, Caption: "Slopes at 0."}
	for _, s := range st.Subjects {
		slopes.Rows = append(slopes.Rows, []string{s.Name})
	}
	column := func(header string, cell func(*analysis.Systematics) string) {
		slopes.Header = append(slopes.Header, header)
		for i, s := range st.Subjects {
			slopes.Rows[i] = append(slopes.Rows[i], cell(s.Systematics))
		}
	}
	add := func(title, cause string, unit scale, of func(*analysis.Systematics) analysis.Systematic) {
		if of(st.Subjects[0].Systematics).X == nil {
			return
		}
		blocks = append(blocks, report.Plot{
			Title: "False " + q.Name + " from " + title, X: unit.axis(cause), Y: q.axis("false " + q.Symbol),
			Caption: "What the best linear estimator reads when it takes this to be 0.",
			Series: st.each(unit, q.scale, func(s *analysis.Subject) analysis.Curve {
				return of(s.Systematics).Curve
			}),
		})
		column(fmt.Sprintf("false %s (%s per %s)", q.Symbol, q.unit, unit.unit),
			func(s *analysis.Systematics) string { return q.text(of(s).Slope / unit.factor) })
	}
	add("tilt", "acceleration along x", st.tilt, func(s *analysis.Systematics) analysis.Systematic { return s.Tilt })
	add("initial momentum", "initial motion along x", st.momentum,
		func(s *analysis.Systematics) analysis.Systematic { return s.Momentum })
	add("depth error", "error in the lattice depth", scale{"% of depth", 100},
		func(s *analysis.Systematics) analysis.Systematic { return s.DepthError })
	if st.Subjects[0].Systematics.Tilt.X != nil {
		column("left with tilt unknown ("+st.Sensor().Unit+")",
			func(s *analysis.Systematics) string { return number(s.LeftByTilt) })
		slopes.Caption += " The last column is the Fisher information that is left " +
			"if the acceleration must be estimated too."
	}
	return append(blocks, slopes)
}
