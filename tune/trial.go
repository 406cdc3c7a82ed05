package tune

import (
	"cmp"
	"math"
	"slices"
)

// A State is where a trial stands.
type State string

// The states. A trial is pending while it runs, and after a search was stopped in its midst: it is then run again.
const (
	Pending  State = "pending"
	Complete State = "complete"
	Pruned   State = "pruned"
	Failed   State = "failed"
)

// A Trial is one point of the space, and what came of it.
type Trial struct {
	Number int // from 1
	State  State
	Params map[string]string // the searched settings, as typed after --set
	Outcome
	// Fresh holds the outcomes on fresh seeds, by seed, if it has been a finalist.
	Fresh map[int]Outcome

	point []float64 // nil for starting settings that lie outside the space
}

// Value is the mean score of a complete trial, and NaN for any other.
func (t *Trial) Value() float64 { return mean(t.Scores) }

func (t *Trial) finish(outcome Outcome) {
	t.Outcome, t.State = outcome, Complete
	if outcome.Failure != "" {
		t.State = Failed
	} else if outcome.Pruned {
		t.State = Pruned
	}
}

// counts reports whether the trial is one of those that were asked for.
func (t *Trial) counts() bool { return t.State == Complete || t.State == Pruned }

// standing orders trials: first by how far they came, and then by their value there.
func (t *Trial) standing() (reached int, value float64) {
	switch t.State {
	case Complete:
		return math.MaxInt, t.Value()
	case Pruned:
		return len(t.Rungs), t.Rungs[len(t.Rungs)-1]
	default:
		return 0, 0
	}
}

// ranked returns the trials that have ended, the best first.
func ranked(trials []*Trial) []*Trial {
	ended := slices.DeleteFunc(slices.Clone(trials), func(t *Trial) bool { return t.State == Pending })
	slices.SortFunc(ended, func(a, b *Trial) int { return cmp.Or(compareStanding(b, a), a.Number-b.Number) })
	return ended
}

// inSpace returns the trials that have a point.
func inSpace(trials []*Trial) []*Trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t *Trial) bool { return t.point == nil })
}

func compareStanding(a, b *Trial) int {
	aReached, aValue := a.standing()
	bReached, bValue := b.standing()
	return cmp.Or(cmp.Compare(aReached, bReached), cmp.Compare(aValue, bValue))
}
