package train

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/internal/tensorboard"
)

// writeMetrics leaves out the wall time, so that equal runs give equal files.
func (r *Run) writeMetrics(w io.Writer) error {
	header := []any{"episode", "steps", "updates", "length", "return"}
	if r.designs() {
		header = append(header, "estimate", "best_estimate")
	}
	out := table.NewWriter(w)
	out.Row(header...)
	for i, e := range r.state.Episodes {
		row := [...]any{i + 1, e.Steps, e.Updates, e.Length, e.Return, e.Score, e.Best}
		out.Row(row[:len(header)]...)
	}
	return out.Flush()
}

// An eventLog follows a run for TensorBoard. Its file grows in place, as TensorBoard keeps it open.
type eventLog struct {
	run     *Run
	file    *os.File
	events  *tensorboard.Writer
	tags    []string
	written int // episodes
}

const eventName = tensorboard.FilePrefix + "%d.gyrogym"

// newEventLog starts a file after any earlier ones, which a live reader may be following. It tells readers to drop
// what those have past the checkpoint.
func newEventLog(dir string, run *Run) (*eventLog, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	stamp, written := time.Now().Unix(), 0
	for _, entry := range entries {
		var earlier int64
		if _, err := fmt.Sscanf(entry.Name(), eventName, &earlier); err == nil {
			stamp, written = max(stamp, earlier+1), len(run.state.Episodes) // readers go by the order of the names
		}
	}
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf(eventName, stamp)))
	if err != nil {
		return nil, err
	}
	events := tensorboard.NewWriter(file)
	events.Restart(time.Now(), run.Steps()+1)
	tags := []string{"episode/return", "episode/length"}
	if run.designs() {
		tags = append(tags, "episode/estimate", "episode/best_estimate")
	}
	return &eventLog{run: run, file: file, events: events, tags: tags, written: written}, nil
}

func (l *eventLog) update() error {
	for _, e := range l.run.state.Episodes[l.written:] {
		at := l.run.started.Add(duration(e.Seconds))
		l.events.Scalars(at, e.Steps, l.tags, []float64{e.Return, float64(e.Length), e.Score, e.Best})
	}
	l.written = len(l.run.state.Episodes)
	return l.events.Flush()
}

func (l *eventLog) close() error { return errors.Join(l.update(), l.file.Close()) }
