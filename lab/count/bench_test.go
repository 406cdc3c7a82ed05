package count

import (
	"testing"

	"github.com/gyrogym/gyrogym/lab/camera"
)

// It reads and counts raw frames of 512 × 512 pixels. Learning takes the same time for any more shots than these.
func BenchmarkCount128Shots(b *testing.B) {
	s := camera.Default()
	s.Rows, s.Cols, s.Spacing, s.Width = 512, 512, 40, 5
	source, rough, _ := rehearse(b, s, 128)
	for b.Loop() {
		mustCount(b, source, rough)
	}
}
