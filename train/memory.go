package train

import (
	"math"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// scratchMemory allows for what a run allocates for batches, scores and reports.
const scratchMemory = 32 << 20

// Memory estimates the bytes that so many runs, which take turns, hold by the end of their budget.
// It refuses what [New] would.
func Memory(config Config, runs int) (int64, error) {
	var run *Run
	var err error
	bytes := parallel.Allocated(func() { run, err = New(config) })
	if err != nil {
		return 0, err
	}
	if grower, ok := run.agent.(agents.Grower); ok {
		bytes += grower.Memory(run.mostSteps())
	}
	return scratchMemory + int64(runs)*bytes, run.Close()
}

func (r *Run) mostSteps() int {
	steps := math.MaxInt
	if whole := r.config.Episodes * r.model.Spec().MaxSteps; whole > 0 {
		steps = whole
	}
	if r.config.Steps > 0 {
		steps = min(steps, r.config.Steps)
	}
	return steps
}
