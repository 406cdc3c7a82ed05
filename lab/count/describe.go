package count

import (
	"fmt"
	"io"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/internal/robust"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/report"
)

// describe notes what the fits have found, and what casts doubt on them.
func (r *Result) describe(m *model, kept []measurement) {
	var usual, deviations [widthV + 1]float64
	values := make([]float64, len(kept))
	for p := range usual {
		for i, s := range kept {
			values[i] = s.own[p].value
		}
		usual[p], deviations[p] = stat.PopMeanStdDev(values, nil)
	}
	zero := complex(usual[shiftU], usual[shiftV])
	step := complex(m.shared[stepU].value, m.shared[stepV].value)
	r.Zero, r.First = pointAt(m.toFrame(zero)), pointAt(m.toFrame(zero+step))
	r.Width = [2]float64{math.Exp(usual[widthU]), math.Exp(usual[widthV])}
	r.Wander = [2]float64{deviations[shiftU], deviations[shiftV]}
	r.Peak, r.Unabsorbed = m.layout.height, m.shared[unabsorbed].value
	for i, s := range kept {
		values[i] = s.misfit
	}
	r.Misfit = robust.Median(values)
	if r.Misfit > poorFit {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the orders fit the shots poorly (χ² is %.3g times the noise's), "+
			"so the counts may be wrong by more than sigma: check the centres in the picture", r.Misfit))
	}
	counts, _ := r.Means()
	for _, end := range []int{0, len(counts) - 1} {
		if share := counts[end] / floats.Sum(counts); share > 0.02 && len(counts) > 1 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("order %d is the last in the picture, and holds %.0f%% of "+
				"the atoms: any beyond it are missed", r.Orders[end], 100*share))
		}
	}
}

// Means returns each order's mean count, and its RMS sigma.
func (r *Result) Means() (counts, sigmas []float64) {
	counts, sigmas = make([]float64, len(r.Orders)), make([]float64, len(r.Orders))
	n := float64(len(r.Shots))
	for i := range r.Orders {
		for _, shot := range r.Shots {
			counts[i] += shot.Count[i] / n
			sigmas[i] += shot.Sigma[i] * shot.Sigma[i] / n
		}
		sigmas[i] = math.Sqrt(sigmas[i])
	}
	return counts, sigmas
}

// Table summarises the counts.
func (r *Result) Table() report.Table {
	kind := ""
	if r.Simulated {
		kind = "simulated "
	}
	t := report.Table{
		Header: []string{"order", "mean count", "share", "sigma", "saturation error"},
		Caption: fmt.Sprintf("Counted %d of %d %sshots. Order 0 is at %.1f,%.1f and order +1 at %.1f,%.1f.\n"+
			"An order is %.1f by %.1f pixels wide (RMS, along and across the axis), and wanders by %.1f and %.1f.",
			len(r.Shots), len(r.Shots)+len(r.LeftOut), kind, r.Zero[0], r.Zero[1], r.First[0], r.First[1],
			r.Width[0], r.Width[1], r.Wander[0], r.Wander[1]),
	}
	if r.Unabsorbed*math.Exp(r.Peak) > 0.1 { // or else it hardly matters, and is poorly known
		t.Caption += fmt.Sprintf("\nThe optical density saturates at %.2g.", -math.Log(r.Unabsorbed))
	}
	counts, sigmas := r.Means()
	for i, order := range r.Orders {
		t.Rows = append(t.Rows, []string{
			fmt.Sprint(order), fmt.Sprintf("%.1f", counts[i]), fmt.Sprintf("%.4f", counts[i]/floats.Sum(counts)),
			report.Number(report.Round(sigmas[i], 3)), fmt.Sprintf("%.1f", math.Abs(r.SaturationError[i])),
		})
	}
	return t
}

// Write saves the counts as CSV, with the columns shot, order, count and sigma.
func (r *Result) Write(w io.Writer) error {
	out := table.NewWriter(w)
	if r.Simulated {
		out.Note("simulated", true)
	}
	out.Note("counted_from", r.Path)
	out.Note("zero", fmt.Sprintf("%.2f %.2f", r.Zero[0], r.Zero[1]))
	out.Note("first", fmt.Sprintf("%.2f %.2f", r.First[0], r.First[1]))
	out.Note("saturation_error", strings.Trim(fmt.Sprintf("%.4f", r.SaturationError), "[]"))
	out.Row("shot", "order", "count", "sigma")
	for _, shot := range r.Shots {
		for i, order := range r.Orders {
			out.Row(shot.Index, order, math.Round(shot.Count[i]*1e4)/1e4, report.Round(shot.Sigma[i], 4))
		}
	}
	return out.Flush()
}

// Plots returns the mean image with the orders marked, and the mean counts.
func (r *Result) Plots() []report.Plot {
	a := axis{r.Zero.place(), r.First.place() - r.Zero.place()}
	picture := r.Mean.Plot("Mean image")
	picture.Series = []report.Series{
		{Name: "order 0", Color: 2}, {Name: "order +1", Color: 4}, {Name: "others", Color: 7},
	}
	bars := report.Series{Style: report.Bars}
	bars.Y, _ = r.Means()
	for _, order := range r.Orders {
		bars.X = append(bars.X, float64(order))
		outline := &picture.Series[2]
		if order == 0 || order == 1 {
			outline = &picture.Series[order]
		}
		const corners = 36
		for corner := range corners + 1 {
			sin, cos := math.Sincos(2 * math.Pi * float64(corner) / corners)
			z := a.centre(order) + a.direction()*complex(min(3*r.Width[0], a.spacing()/2)*cos, 3*r.Width[1]*sin)
			outline.X, outline.Y = append(outline.X, real(z)), append(outline.Y, imag(z))
		}
		outline.X, outline.Y = append(outline.X, math.NaN()), append(outline.Y, math.NaN())
	}
	counts := report.Plot{
		Title: "Mean counts", X: report.Axis{Label: "order"}, Y: report.Axis{Label: "atoms"},
		Series: []report.Series{bars},
	}
	if r.Simulated {
		picture.Title += " (simulated)"
	}
	return []report.Plot{picture, counts}
}
