package count

import (
	"runtime"
	"testing"

	"github.com/gyrogym/gyrogym/lab/camera"
)

// benchmarkCount reads and counts raw frames of 512 × 512 pixels, with 21 orders in the picture. Its peak memory is all
// that the process has ever taken from the system, so run it alone.
func benchmarkCount(b *testing.B, shots int) {
	s := camera.Default()
	s.Rows, s.Cols = 512, 512
	source, rough, _ := rehearse(b, s, shots)
	for b.Loop() {
		mustCount(b, source, rough)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}

func BenchmarkCountAHundredShots(b *testing.B) { benchmarkCount(b, 100) }
