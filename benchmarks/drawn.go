package benchmarks

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/train"
)

//go:embed records/GyroDrawn-v0-discrete.csv
var bestFixed string

// Draws are a policy's converged scores on the held-out draws of a shaken lattice, beside a fixed protocol's.
type Draws struct {
	Problem task.Problem // with its ranges
	Each    []Draw
	Mean    float64
	// Fixed is the mean of the best fixed protocol on record, or NaN if the record was made for other settings.
	Fixed float64
}

// A Draw is one episode's conditions, and the scores there.
type Draw struct{ Depth, Omega, Score, Fixed float64 }

// ScoreDraws returns nil unless the result is that of a shaken lattice under env.draw.
func ScoreDraws(ctx context.Context, result *train.Result) (*Draws, error) {
	if !result.Chance || result.Final == nil {
		return nil, nil
	}
	nominal, ok := result.Final.Design.(shaken.Design)
	if !ok {
		return nil, nil
	}
	record, err := protocol.Read(strings.NewReader(bestFixed), "the record")
	if err != nil {
		return nil, err
	}
	d := &Draws{Problem: nominal.Problem}
	if d.Mean, err = result.Final.Score(ctx); err != nil {
		return nil, err
	}
	recorded := sameProblem(record.Problem, d.Problem)
	d.Each, err = parallel.Map(ctx, result.Final.Parts(), func(part *train.Outcome) (draw Draw, err error) {
		design := part.Design.(shaken.Design)
		draw = Draw{Depth: design.Problem.Depth, Omega: design.Problem.Omega, Fixed: math.NaN()}
		if draw.Score, err = part.Score(ctx); err != nil || !recorded {
			return draw, err
		}
		design.Protocol = record.Protocol
		draw.Fixed, err = design.ScoreContext(ctx)
		return draw, err
	})
	var fixed []float64
	for _, draw := range d.Each {
		fixed = append(fixed, draw.Fixed)
	}
	d.Fixed = stat.Mean(fixed, nil)
	return d, err
}

func sameProblem(a, b task.Problem) bool {
	return a.Name == b.Name && task.SameDuration(a.Duration, b.Duration) &&
		len(settings.Of(a.Settings()).Without(settings.Of(b.Settings()))) == 0
}

// Objective says what the scores are.
func (d *Draws) Objective() string {
	if sensor := d.Problem.Sensor(); sensor != nil {
		return "Fisher information in " + sensor.Unit
	}
	return "score"
}

func (d *Draws) String() string {
	return fmt.Sprintf("The final policy, without exploration: %s, the mean converged %s over %d held-out draws.\n%s",
		report.Number(d.Mean), d.Objective(), len(d.Each), fixedNote(d.Fixed))
}

func fixedNote(fixed float64) string {
	if math.IsNaN(fixed) {
		return "No best fixed protocol is on record for these settings: train a planner for one."
	}
	return "The best fixed protocol on record, with three actions, has " + report.Number(fixed) + " on the same draws."
}

// Section shows the scores against each quantity that is drawn.
func (d *Draws) Section() report.Section {
	blocks := []report.Block{report.Text(d.String())}
	if d.Problem.DepthError > 0 {
		blocks = append(blocks, d.plot("depth", "depth V (E_r)", func(draw Draw) float64 { return draw.Depth }))
	}
	if d.Problem.OmegaRange > 0 {
		blocks = append(blocks, d.plot("rotation rate", "Ω (ω_r)", func(draw Draw) float64 { return draw.Omega }))
	}
	return report.Section{Title: "The final policy over the draws", Blocks: blocks}
}

func (d *Draws) plot(name, label string, x func(Draw) float64) report.Plot {
	policy, fixed := report.Series{Name: "policy"}, report.Series{Name: "best fixed protocol", Style: report.Dashed}
	if d.Problem.DepthError > 0 && d.Problem.OmegaRange > 0 { // neighbours differ in the other quantity
		policy.Style = report.Points
	}
	byX := func(a, b Draw) int { return cmp.Compare(x(a), x(b)) }
	for _, draw := range slices.SortedFunc(slices.Values(d.Each), byX) {
		policy.X, policy.Y = append(policy.X, x(draw)), append(policy.Y, draw.Score)
		fixed.X, fixed.Y = policy.X, append(fixed.Y, draw.Fixed)
	}
	plot := report.Plot{
		Title: "Score against " + name, X: report.Axis{Label: label}, Y: report.Axis{Label: d.Objective()},
		Series: []report.Series{policy}, Caption: "The converged score of each held-out draw.",
	}
	if !math.IsNaN(d.Fixed) {
		plot.Series = append(plot.Series, fixed)
	}
	return plot
}
