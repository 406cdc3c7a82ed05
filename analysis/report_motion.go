package analysis

import (
	"context"
	"fmt"
	"slices"

	"github.com/gyrogym/gyrogym/analysis/full2d"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
)

func (st *study) motion(ctx context.Context) ([]report.Section, error) {
	const frames = 201
	films, err := mapOver(ctx, st.subjects, func(s subject) (*film, error) { return s.film(frames) })
	if err != nil {
		return nil, err
	}
	var baseline []report.Series
	for _, s := range st.subjects[1:] {
		baseline = append(baseline, populationBars(s.name, s.Final()))
	}
	plots := st.plots(st.scales, baseline...)
	blocks := plots[:1:1]
	for i, f := range films {
		blocks = append(blocks, st.densityPlot(st.subjects[i].name, f))
	}
	belt := st.Physics.Belt(st.Protocol.Duration())
	if len(films) > 1 {
		blocks = append(blocks, st.loopPlot(films[1], idealRide(belt, films[1].times).Y))
	}
	ride := beltPlots(belt, st.scales, nil)
	ride[0].Caption = CheckBelt(st.Physics, st.Physics.Depth).String()
	ride[1].Caption = "The one-dimensional model takes every atom to follow the belt. A real one loses some: --full-2d counts them."
	return []report.Section{{Title: "Motion", Blocks: slices.Concat(blocks, []report.Block{ride[0], ride[1]}, plots[1:])}}, nil
}

func idealRide(belt lattice.Belt, times []float64) full2d.Ride {
	ride := full2d.Ride{Times: times}
	for _, t := range times {
		y, velocity := belt.At(t)
		ride.Y, ride.Momentum = append(ride.Y, y), append(ride.Momentum, velocity/2)
	}
	return ride
}

// beltPlots shows the belt's position and momentum, and the atoms' means if they are known.
func beltPlots(belt lattice.Belt, units scales, atoms *full2d.Ride) [2]report.Plot {
	position := report.Plot{Title: "Belt position", X: units.time.axis("time t"), Y: units.length.axis("y")}
	momentum := report.Plot{Title: "Belt momentum", X: position.X, Y: report.Axis{Label: "p_y (ħk)"}}
	add := func(name string, ride full2d.Ride) {
		position.Series = append(position.Series, report.Series{Name: name, X: units.time.of(ride.Times), Y: units.length.of(ride.Y)})
		momentum.Series = append(momentum.Series, report.Series{Name: name, X: units.time.of(ride.Times), Y: ride.Momentum})
	}
	if add("belt", idealRide(belt, evenly(250*belt.Cycles+1, 0, belt.Duration))); atoms != nil {
		add("mean of all the atoms", *atoms)
	}
	return [2]report.Plot{position, momentum}
}

func (st *study) densityPlot(name string, f *film) report.Plot {
	h := heat("|ψ|² (k)", st.time.of(f.times), st.length.of(f.x), f.density)
	h.Max = slices.Sorted(slices.Values(h.Values))[len(h.Values)*99/100] // the packet at the start would outshine the rest
	caption := "Averaged over a lattice period. The highest 1% of the values share the darkest colour."
	if st.Physics.SigmaP == 0 {
		caption += fmt.Sprintf(" A plane wave has no position, so this is a packet of σ_p = %g.", shownSigma)
	}
	return report.Plot{Title: densityTitle + name, X: st.time.axis("time t"), Y: st.length.axis("position x"), Heat: h, Caption: caption}
}

// loopPlot draws the arms of the two-path interferometer, which cross at the top of each cycle of the belt and again at its end.
func (st *study) loopPlot(f *film, y []float64) report.Plot {
	one, other := f.arms()
	for i, t := range f.times {
		if halves := 2 * st.Physics.BeltCycles; min(int(t/st.Protocol.Duration()*float64(halves)), halves-1)%2 == 1 {
			one[i], other[i] = other[i], one[i]
		}
	}
	return report.Plot{
		Title: "The two-path loop", X: st.length.axis("x"), Y: st.length.axis("y"), Caption: "Each arm is the dense part of the cloud on one side of its centre.",
		Series: []report.Series{{Name: "clockwise", X: st.length.of(one), Y: st.length.of(y)}, {Name: "anticlockwise", X: st.length.of(other), Y: st.length.of(y)}},
	}
}
