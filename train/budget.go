package train

import (
	"fmt"
	"slices"
	"strings"
)

// maxEpisodes ends any run, as its record is kept in memory.
const maxEpisodes = 10_000_000

// A Budget ends a run at the first of its limits. Zero is no limit.
type Budget struct {
	Episodes int     `range:"[1,1e7]" help:"training episodes, or a planner's rounds"`
	Steps    int     `range:"[1,1e15]" help:"simulated steps, a planner's included"`
	Seconds  float64 `range:"(0,1e7]" help:"wall time"`
}

var (
	defaultBudget = Budget{Steps: 100_000}
	budgetKeys    = []string{"run.episodes", "run.steps", "run.seconds"}
)

// IsBudgetKey reports whether a setting's full key is one of a budget's limits.
func IsBudgetKey(key string) bool { return slices.Contains(budgetKeys, key) }

// share returns how much of the budget the amounts in spent take.
func (b Budget) share(spent Budget) float64 {
	of := func(amount, limit float64) float64 {
		if limit == 0 {
			return 0
		}
		return amount / limit
	}
	return max(of(float64(spent.Episodes), float64(b.Episodes)), of(float64(spent.Steps), float64(b.Steps)),
		of(spent.Seconds, b.Seconds))
}

func (b Budget) String() string {
	var limits []string
	add := func(limit float64, unit string) {
		if limit == 1 {
			limits = append(limits, "1 "+unit)
		} else if limit > 0 {
			limits = append(limits, fmt.Sprintf("%.15g %ss", limit, unit))
		}
	}
	add(float64(b.Episodes), "episode")
	add(float64(b.Steps), "step")
	add(b.Seconds, "second")
	return strings.Join(limits, " or ")
}

// covers reports whether b can end no run before other does.
func (b Budget) covers(other Budget) bool {
	covers := func(limit, other float64) bool { return limit == 0 || other > 0 && limit >= other }
	return covers(float64(b.Episodes), float64(other.Episodes)) && covers(float64(b.Steps), float64(other.Steps)) &&
		covers(b.Seconds, other.Seconds)
}
