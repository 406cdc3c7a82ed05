package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gyrogym/gyrogym/agents"
)

// An Evaluation is a point of a run's evaluation curve: what the policy achieved without exploration, under the
// environment's own settings. Return and Score are NaN if the policy had diverged.
type Evaluation struct {
	Steps    int     // of training so far
	Seconds  float64 // likewise
	Episodes int     // that were played, over which the rest are means
	Return   float64
	Score    float64 // an [env.Designer]'s cheap estimate, and otherwise the return
}

// A Scalar is a quantity that an [agents.Logger] has logged.
type Scalar struct {
	Name string
	// Each of Means is that of the values which were logged since the step before it in Steps.
	Steps []int
	Means []float64
}

// curves is stored with gob, which matches fields by name: keep the names.
type curves struct {
	Evaluations []Evaluation
	Evaluated   float64 // the share of the budget at which a point was last due
	Affordable  int     // the step from which the next point costs little

	Scalars []Scalar
	Tallies []tally // for each scalar, since its last point
	Logged  float64 // the share of the budget at those points
}

type tally struct{ Sum, Count float64 }

const (
	scalarPoints = 500 // over a budget
	maxScalars   = 100
	curveThrift  = 10 // steps of training for each one that the evaluation curve takes
)

// Evaluations returns the evaluation curve so far, which the caller must not change.
func (r *Run) Evaluations() []Evaluation { return r.state.Curves.Evaluations }

// Scalars returns what the agent has logged so far, which the caller must not change.
func (r *Run) Scalars() []Scalar { return r.state.Curves.Scalars }

// crosses reports whether two shares of the budget lie in different ones of so many equal parts.
func crosses(from, to float64, parts int) bool {
	const rounding = 1e-9
	return int(from*float64(parts)+rounding) != int(to*float64(parts)+rounding)
}

func (r *Run) log(name string, value float64) {
	c := &r.state.Curves
	i := slices.IndexFunc(c.Scalars, func(s Scalar) bool { return s.Name == name })
	if i < 0 && len(c.Scalars) == maxScalars {
		r.fault = fmt.Errorf("the agent logs more than %d different scalars", maxScalars)
		return
	} else if i < 0 {
		i = len(c.Scalars)
		c.Scalars, c.Tallies = append(c.Scalars, Scalar{Name: name}), append(c.Tallies, tally{})
	}
	c.Tallies[i].Sum += value
	c.Tallies[i].Count++
}

// extendScalars turns the tallies into points, if those are due.
func (r *Run) extendScalars(progress float64) {
	c := &r.state.Curves
	if !crosses(c.Logged, progress, scalarPoints) {
		return
	}
	c.Logged = progress
	for i, t := range c.Tallies {
		if s := &c.Scalars[i]; t.Count > 0 {
			s.Steps, s.Means = append(s.Steps, r.state.Steps), append(s.Means, t.Sum/t.Count)
		}
	}
	clear(c.Tallies)
}

// extendCurve evaluates the policy if a point is due, with the clock stopped.
func (r *Run) extendCurve(ctx context.Context, progress float64) error {
	c := &r.state.Curves
	if r.SkipCurve || !crosses(c.Evaluated, progress, r.config.CurvePoints) {
		return nil
	}
	if r.state.Steps < c.Affordable && progress < 1 {
		c.Evaluated = progress
		return nil
	}
	if _, err := r.policy(ctx); errors.Is(err, errUnsaid) { // a driver's last work is on the clock
		c.Evaluated = progress
		return nil
	} else if err != nil {
		return err
	}
	paused := time.Now()
	t, err := r.playPolicy(ctx, r.evaluationSeeds(r.config.CurveEpisodes), true)
	r.started = r.started.Add(time.Since(paused))
	point := Evaluation{Steps: r.state.Steps, Seconds: r.state.Seconds, Return: math.NaN(), Score: math.NaN()}
	switch {
	case ctx.Err() != nil:
		return ctx.Err() // it is still due when the run goes on
	case err == nil:
		point.Episodes, point.Return = len(t.outcomes), t.meanReturn()
		point.Score = meanOutcome(t.outcomes, nil).Estimate
		c.Affordable = r.state.Steps + curveThrift*t.steps
	case !errors.Is(err, agents.ErrDiverged): // which is for training to find
		return err
	}
	c.Evaluations, c.Evaluated = append(c.Evaluations, point), progress
	return nil
}
