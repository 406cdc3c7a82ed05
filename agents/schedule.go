package agents

// Fraction returns how much has passed of a schedule that lasts a number of steps, or else a share of the budget.
// It goes past 1, and is 0 if both lengths are.
func Fraction(steps, length int, spent, share float64) float64 {
	switch {
	case length > 0:
		return float64(steps) / float64(length)
	case share > 0:
		return spent / share
	}
	return 0
}
