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
