package analysis

import (
	"context"
	"fmt"
	"slices"

	"github.com/gyrogym/gyrogym/report"
)

func (st *study) motion(ctx context.Context) ([]report.Section, error) {
	const frames = 201
	films, err := mapOver(ctx, []float64{0, 1}[:len(st.subjects)], func(i float64) (*film, error) { return st.subjects[int(i)].film(frames) })
	if err != nil {
		return nil, err
	}
	var baseline []report.Series
	for _, s := range st.subjects[1:] {
		baseline = append(baseline, populationBars(s.name, s.Final()))
	}
	plots := st.plots(st.scales, baseline...)
	blocks := plots[:1:1]
	belt := st.Physics.Belt(st.Protocol.Duration())
	times, y, momentum := films[0].times, make([]float64, frames), make([]float64, frames)
	for i, t := range times {
		y[i], momentum[i] = belt.At(t)
		momentum[i] /= 2
	}
	for i, f := range films {
		blocks = append(blocks, st.densityPlot(st.subjects[i].name, f))
	}
	if len(films) > 1 {
		blocks = append(blocks, st.loopPlot(films[1], y))
	}
	blocks = append(blocks,
		report.Plot{
			Title: "Belt position", X: st.time.axis("time t"), Y: st.length.axis("y"), Caption: CheckBelt(st.Physics, st.Physics.Depth).String(),
			Series: []report.Series{{X: st.time.of(times), Y: st.length.of(y)}},
		},
		report.Plot{
			Title: "Belt momentum", X: st.time.axis("time t"), Y: report.Axis{Label: "p_y (ħk)"},
			Series:  []report.Series{{X: st.time.of(times), Y: momentum}},
			Caption: "The one-dimensional model takes every atom to follow the belt. Its sudden corners lose some: --full-2d counts them.",
		})
	return []report.Section{{Title: "Motion", Blocks: append(blocks, plots[1:]...)}}, nil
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
