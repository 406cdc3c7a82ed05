//go:build torch && linux

package torch

import (
	"syscall"
	"testing"

	"github.com/gyrogym/gyrogym/nn"
)

// One handle that each update failed to free would add at least 200 bytes to it.
func TestUpdatesDoNotLeak(t *testing.T) {
	const warm, updates = 10_000, 20_000
	a := nn.MLP(9, []int{16}, 3, nn.LeakyReLU)
	n := build(t, onTorch, a, 1)
	o := nn.NewSGD(1e-3, 0.5, n)
	peakAfter := func(updates uint64) int64 {
		fit(n, o, a, 0, updates)
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			t.Fatal(err)
		}
		return usage.Maxrss << 10
	}
	before := peakAfter(warm)
	if each := (peakAfter(updates) - before) / updates; each > 160 {
		t.Errorf("each update takes %d bytes more", each)
	}
}
