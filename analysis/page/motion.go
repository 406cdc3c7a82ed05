package page

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/analysis/full2d"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/belt"
)

// Plots returns φ(t) and the final momentum distribution, which need no study.
func Plots(s *analysis.Summary) []report.Block {
	st := study{Study: &analysis.Study{Summary: s}, scales: scalesFor(nil)}
	return append([]report.Block{st.phasePlot()}, st.finalPlots()...)
}

// motion starts with the phase and the protocol's density.
func (st study) motion() []report.Block {
	blocks := []report.Block{st.phasePlot()}
	for _, s := range st.Subjects {
		blocks = append(blocks, st.densityPlot(s))
	}
	if st.BeltSpeed > 0 {
		belt := st.Belt(st.Duration)
		if len(st.Subjects) > 1 && st.Sensor().Mirrors > 1 {
			blocks = append(blocks, st.loopPlot(st.Subjects[1].Film, belt))
		}
		position, momentum := beltPlots(belt, st.belt, st.scales, nil)
		if st.belt != nil {
			position.Caption = st.belt.String()
		}
		momentum.Caption = "The one-dimensional model takes every atom to follow the ideal motion. " +
			"--full-2d solves the real belt."
		blocks = append(blocks, position, momentum)
	}
	return append(blocks, st.finalPlots()...)
}

func (st study) phasePlot() report.Plot {
	plot := report.Plot{
		Title: "Shaking protocol", X: st.time.axis("time t"), Y: report.Axis{Label: "lattice phase φ (rad)"},
	}
	add := func(name string, p lattice.Protocol) {
		plot.Series = append(plot.Series, report.Series{Name: name, X: st.time.of(p.Times), Y: p.Phases})
	}
	add(analysis.ProtocolName, st.Protocol)
	if st.TwoPath != nil {
		add(analysis.BaselineName, st.TwoPath.Protocol)
	}
	if st.Control != "" {
		plot.Caption = capital(st.Control) + "."
	}
	return plot
}

func (st study) finalPlots() []report.Block {
	w := st.Wave
	first, end := occupied(w.Populations())
	populations := report.Plot{
		Title: "Final populations", Y: report.Axis{Label: "population"},
		X: report.Axis{
			Label: "momentum p (ħk)", Min: float64(2*(first-w.Reach) - 1), Max: float64(2*(end-w.Reach) - 1),
		},
		Caption: "The share of the atoms in each order.",
		Series:  []report.Series{populationBars(analysis.ProtocolName, w)},
	}
	if st.TwoPath != nil {
		populations.Caption = "The share of the atoms in each order, at the working point."
		populations.Series = append(populations.Series, populationBars(analysis.BaselineName, st.TwoPath.Wave))
	}
	final := populations
	final.Title = "Final momentum distribution"
	if len(w.Q) == 1 {
		return []report.Block{final}
	}
	final.Y.Label, final.Series = "probability density (1/ħk)", nil
	final.Caption = "Interference lies in the fine structure of each order, " +
		"or in the orders' totals if the paths close."
	sampled := *w
	sampled.Interpolation = 1 // a plot has too few pixels for more
	for _, readout := range []lattice.Readout{{}, {Resolution: task.CameraResolution}} {
		out := sampled.Measure(readout)
		density := scale{factor: 1 / out.Width()}
		final.Series = append(final.Series,
			report.Series{Name: readout.String(), X: out.Momenta(), Y: density.of(out.P)})
	}
	return []report.Block{final, populations}
}

func populationBars(name string, w *lattice.Wave) report.Series {
	return report.Series{Name: name, Style: report.Bars, X: orderMomenta(w.Reach), Y: w.Populations()}
}

func orderMomenta(reach int) []float64 {
	return floats.Span(make([]float64, 2*reach+1), float64(-2*reach), float64(2*reach))
}

// occupied returns the range of the orders that are worth showing.
func occupied(populations []float64) (first, end int) {
	shown := func(p float64) bool { return p > 2e-3 }
	first, end = max(slices.IndexFunc(populations, shown), 0), len(populations)
	for end > first+1 && !shown(populations[end-1]) {
		end--
	}
	return max(first-1, 0), min(end+1, len(populations))
}

func idealRide(belt lattice.Belt, times []float64) full2d.Ride {
	ride := full2d.Ride{Times: times}
	for _, t := range times {
		y, velocity := belt.At(t)
		ride.Y, ride.Momentum = append(ride.Y, y), append(ride.Momentum, velocity/2)
	}
	return ride
}

// playedRide is the motion of a lattice with these phases, over even steps.
func playedRide(phases lattice.Protocol, steps int) (ride full2d.Ride) {
	for i, rate := range phases.Rates(steps) {
		t := (float64(i) + 0.5) / float64(steps) * phases.Duration()
		ride.Times, ride.Y = append(ride.Times, t), append(ride.Y, -phases.At(t)/2)
		ride.Momentum = append(ride.Momentum, -rate/4)
	}
	return ride
}

// beltPlots shows the ideal position and momentum, beside a designed belt's and the atoms' means if they are known.
func beltPlots(
	ideal lattice.Belt, played *analysis.BeltCheck, units scales, atoms *full2d.Ride,
) (position, momentum report.Plot) {
	position = report.Plot{Title: "Belt position", X: units.time.axis("time t"), Y: units.length.axis("y")}
	momentum = report.Plot{Title: "Belt momentum", X: position.X, Y: report.Axis{Label: "p_y (ħk)"}}
	add := func(name string, ride full2d.Ride) {
		times := units.time.of(ride.Times)
		position.Series = append(position.Series, report.Series{Name: name, X: times, Y: units.length.of(ride.Y)})
		momentum.Series = append(momentum.Series, report.Series{Name: name, X: times, Y: ride.Momentum})
	}
	add("belt", idealRide(ideal, floats.Span(make([]float64, 250*ideal.Cycles+1), 0, ideal.Duration)))
	if played != nil && played.Kind == belt.Designed {
		add("with its designed ripple", playedRide(played.Belt.Phases, 500*ideal.Cycles))
	}
	if atoms != nil {
		add("mean of all the atoms", *atoms)
	}
	return position, momentum
}

func (st study) densityPlot(s *analysis.Subject) report.Plot {
	h := heat("|ψ|² (k)", st.time.of(s.Film.Times), st.length.of(s.Film.X), s.Film.Density)
	// The packet at the start would outshine the rest.
	h.Max = slices.Sorted(slices.Values(h.Values))[len(h.Values)*99/100]
	caption := "Averaged over a lattice period. The highest 1% of the values share the darkest colour."
	if st.SigmaP == 0 {
		caption += fmt.Sprintf(" A plane wave has no position, so this is a packet of σ_p = %g.", analysis.ShownSigma)
	}
	return report.Plot{
		Title: "Density: " + s.Name, X: st.time.axis("time t"), Y: st.length.axis("position x"),
		Heat: h, Caption: caption,
	}
}

// loopPlot draws the baseline's arms, which cross at the top of each cycle of the belt and again at its end.
func (st study) loopPlot(f *analysis.Film, belt lattice.Belt) report.Plot {
	one, other := f.Arms()
	halves := 2 * belt.Cycles
	for i, t := range f.Times {
		if half := min(int(t/belt.Duration*float64(halves)), halves-1); half%2 == 1 {
			one[i], other[i] = other[i], one[i]
		}
	}
	y := st.length.of(idealRide(belt, f.Times).Y)
	return report.Plot{
		Title: "The two-path loop", X: st.length.axis("x"), Y: st.length.axis("y"),
		Caption: "Each arm is the dense part of the cloud on one side of its centre.",
		Series: []report.Series{
			{Name: "clockwise", X: st.length.of(one), Y: y}, {Name: "anticlockwise", X: st.length.of(other), Y: y},
		},
	}
}
