package task

import (
	"math"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
)

// A Task says what is asked of the atoms. Its methods may be called from several goroutines at once.
type Task interface {
	// Start says which state is evolved, and which derivatives are carried beside it.
	Start() lattice.Start
	// Value returns the objective, which a search maximises. It must not be negative, nor depend on a phase that all
	// the orders of one q share. If costate is not nil, Value also fills that in with the objective's gradient.
	Value(final *lattice.Wave, costate *lattice.Costate) float64
	// Figures returns what is shown of a result. The first is the objective.
	Figures(final *lattice.Wave) []Figure
}

// A Figure is one number about a result.
type Figure struct {
	Key   string // in JSON
	Name  string
	Unit  string // empty for a pure number
	Value float64
	// Tolerance is how far a finer grid may move the value, once it has converged. 0 stands for 0.1% of it.
	Tolerance float64
}

// agree reports whether each figure is within its tolerance of the other's, or too small beside the rest to matter.
func agree(a, b []Figure) bool {
	for i, figure := range a {
		if !(math.Abs(figure.Value-b[i].Value) <= figure.tolerance()+1e-8*largest(a)) {
			return false
		}
	}
	return true
}

func (f Figure) tolerance() float64 {
	if f.Tolerance > 0 {
		return f.Tolerance
	}
	return 1e-3*math.Abs(f.Value) + 1e-12
}

func largest(figures []Figure) (most float64) {
	for _, figure := range figures {
		most = max(most, math.Abs(figure.Value))
	}
	return most
}

// Errorf is fmt.Errorf for a fault in the user's input, which the command line reports with exit status 2.
func Errorf(format string, args ...any) error { return input.Errorf(format, args...) }
