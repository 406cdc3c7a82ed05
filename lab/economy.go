package lab

import (
	"context"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// economical returns a quicker experiment, which the counts of so many atoms could not tell from e.
func economical(ctx context.Context, e task.Experiment, bins lattice.Bins, atoms float64) (task.Experiment, error) {
	const hidden = 0.25 // χ² between the two, which moves an estimate by half of its error at the very most
	exact := e
	exact.Problem = e.Alone()
	_, want, err := Detect(ctx, exact, bins)
	if err != nil {
		return e, err
	}
	// try keeps a change if that is hidden.
	try := func(change func(*task.Experiment)) bool {
		trial := e
		change(&trial)
		alone := trial
		alone.Problem = trial.Alone()
		_, got, err := Detect(ctx, alone, bins)
		if err != nil {
			return false
		}
		var chiSquare float64
		for bin, p := range want.P {
			miss := atoms * (got.P[bin] - p)
			chiSquare += miss * miss / (atoms*p + 5)
		}
		if chiSquare < hidden {
			e = trial
		}
		return chiSquare < hidden
	}
	// Most rows of a waveform lie on the lines of a protocol, but for their rounding.
	for _, tolerance := range []float64{4e-3, 1e-3, 4e-4, 1e-4, 1e-9} {
		straight := task.Straightened(e.Protocol, tolerance)
		if 2*len(straight.Times) > len(e.Protocol.Times) || try(func(t *task.Experiment) { t.Protocol = straight }) {
			break
		}
	}
	if e.Coupled() {
		return e, ctx.Err()
	}
	try(func(t *task.Experiment) { t.Grid.Single = true })
	try(func(t *task.Experiment) { t.Grid.Step = max(t.Grid.Step, 0.0625) })
	try(func(t *task.Experiment) { t.Grid.Reach -= 2 })
	if bins.AreOrders() && e.SigmaP > 0 {
		try(func(t *task.Experiment) { t.Grid.Span, t.Grid.Points = 0.8*t.Grid.Span, 3*t.Grid.Points/4 })
	}
	return e, ctx.Err()
}
