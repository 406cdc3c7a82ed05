package output

import (
	"context"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
)

// testdata has the first lines of files that commit 48f96ba wrote.
func TestReleasedOutputsAreRecognised(t *testing.T) {
	for name, want := range map[string]*Kind{
		"waveform.csv": Waveform, "report.html": Report, "plot.svg": Plot, "plot.csv": PlotData,
	} {
		if kindOf(head("testdata/"+name)) != want {
			t.Errorf("%s is not %s", name, want.name)
		}
	}
}

func TestWhatAFileSays(t *testing.T) {
	for text, want := range map[string]*Kind{
		"# depth = 10\ntime,phase\n0,0\n":   Protocol,
		"\ufeff\"Time\";\"Phase\"\r\n0;0":   Protocol,
		"# command = gyrogym serve\n[1 2]":  Protocol,
		"# simulated = true\norder,count\n": Counts,
		"order,count\n0,5\n":                nil,
		"time_s,phase\n0,0\n":               nil,
		"<!doctype html><title>gyrogym":     nil,

		"# command = gyrogym serve\ntime_s,phase,phase_y,frequency_hz,frequency_y_hz\n": Waveform,
	} {
		if got := kindOf([]byte(text)); got != want {
			t.Errorf("%q is %v", text, got)
		}
	}
}

func TestFilesAreReplacedTogetherOrNotAtAll(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	first := File{"first.csv", Counts, func(io.Writer) error { return nil }}
	if err := (Guard{}).Write(ctx, first, first); !input.Is(err) {
		t.Errorf("one name twice gave %v", err)
	}
	interrupted := File{"second.csv", Counts, func(io.Writer) error {
		cancel()
		return nil
	}}
	err := Guard{}.Write(ctx, first, interrupted)
	if entries, _ := os.ReadDir("."); !errors.Is(err, context.Canceled) || len(entries) > 0 {
		t.Errorf("got %v, and the files %v", err, entries)
	}
}
