package kernel

import "testing"

func TestFourierKernels(t *testing.T) {
	agreeAcrossLevels(t, 1e-12, func(half int, random func(int) []float64) []float64 {
		rows := random(2 * half * row64)
		Potential(rows, random(len(rows)/2), 0.3)
		Split(rows, random(len(rows)/4))
		Mix(rows, random(2*lanes64*lanes64))
		Merge(rows, random(len(rows)/4))
		return rows
	})
}
