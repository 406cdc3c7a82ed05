package lab

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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
		straight := fitCorners(task.Straightened(e.Protocol, tolerance), e.Protocol)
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

// fitCorners moves the inner points of a protocol, which are some of the whole one's, to fit that by least squares.
// Otherwise each would hold its own rounding for a long time, whereas in a waveform the rounding averages out.
func fitCorners(corners, whole lattice.Protocol) lattice.Protocol {
	n := len(corners.Times)
	if n < 3 {
		return corners
	}
	// The normal equations: the overlaps of each corner's triangle with its neighbours', and with what is missed.
	own, next, missed := make([]float64, n), make([]float64, n-1), make([]float64, n)
	row := 0
	for i := range next {
		start, length := corners.Times[i], corners.Times[i+1]-corners.Times[i]
		own[i], own[i+1], next[i] = own[i]+length/3, length/3, length/6
		for ; whole.Times[row] < corners.Times[i+1]; row++ {
			along := (whole.Times[row] - start) / length
			miss := whole.Phases[row] - (1-along)*corners.Phases[i] - along*corners.Phases[i+1]
			area := miss * (whole.Times[row+1] - whole.Times[max(row-1, 0)]) / 2
			missed[i], missed[i+1] = missed[i]+(1-along)*area, missed[i+1]+along*area
		}
	}
	shifts, beside := mat.NewVecDense(n-2, missed[1:n-1]), next[1:n-2]
	if err := mat.NewTridiag(n-2, beside, own[1:n-1], beside).SolveVecTo(shifts, false, shifts); err == nil {
		floats.Add(corners.Phases[1:n-1], missed[1:n-1])
	}
	return corners
}
