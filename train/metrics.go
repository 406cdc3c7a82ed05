package train

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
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
	columns := len(header)
	if r.stages != nil {
		header = append(header, "stage")
	}
	out := table.NewWriter(w)
	out.Row(header...)
	var row []any
	for i, e := range r.state.Episodes {
		row = append(row[:0], i+1, e.Steps, e.Updates, e.Length, e.Return, e.Score, cell(e.Best))[:columns]
		if r.stages != nil {
			row = append(row, cmp.Or(e.Stage, len(r.stages)+1))
		}
		out.Row(row...)
	}
	return out.Flush()
}

func (r *Run) writeEvaluations(w io.Writer) error {
	header := []any{"steps", "episodes", "return"}
	if r.designs() {
		header = append(header, "estimate")
	}
	out := table.NewWriter(w)
	out.Row(header...)
	for _, e := range r.Evaluations() {
		row := [...]any{e.Steps, e.Episodes, cell(e.Return), cell(e.Score)}
		out.Row(row[:len(header)]...)
	}
	return out.Flush()
}

// cell is empty for NaN.
func cell(x float64) any {
	if math.IsNaN(x) {
		return nil
	}
	return x
}

// An eventLog follows a run for TensorBoard. Its file grows in place, as TensorBoard keeps it open.
type eventLog struct {
	run    *Run
	file   *os.File
	events *tensorboard.Writer

	// How many of each it has written.
	episodes, evaluations int
	scalars               [maxScalars]int
}

const eventName = tensorboard.FilePrefix + "%d.gyrogym"

// newEventLog starts a file after any earlier ones, which a live reader may be following. It tells readers to drop
// what those have past the checkpoint.
func newEventLog(dir string, run *Run) (*eventLog, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	stamp, resumed := time.Now().Unix(), false
	for _, entry := range entries {
		var earlier int64
		if _, err := fmt.Sscanf(entry.Name(), eventName, &earlier); err == nil {
			stamp, resumed = max(stamp, earlier+1), true // readers go by the order of the names
		}
	}
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf(eventName, stamp)))
	if err != nil {
		return nil, err
	}
	events := tensorboard.NewWriter(file)
	events.Restart(time.Now(), run.Steps()+1)
	l := &eventLog{run: run, file: file, events: events}
	if resumed {
		l.unwritten() // the earlier files have those
	}
	return l, nil
}

// An event is the values of some tags at one step.
type event struct {
	step    int
	seconds float64
	tags    []string
	values  []float64
}

var (
	episodeTags    = []string{"episode/return", "episode/length", "episode/estimate", "episode/best_estimate"}
	evaluationTags = []string{"evaluation/return", "evaluation/estimate"}
)

// unwritten returns what is new since the last call, in the order of the steps.
func (l *eventLog) unwritten() (events []event) {
	r, designs := l.run, l.run.designs()
	for _, e := range r.Episodes()[l.episodes:] {
		values := []float64{e.Return, float64(e.Length)}
		if designs {
			values = append(values, e.Score)
		}
		if designs && !math.IsNaN(e.Best) {
			values = append(values, e.Best)
		}
		events = append(events, event{e.Steps, e.Seconds, episodeTags[:len(values)], values})
	}
	for _, e := range r.Evaluations()[l.evaluations:] {
		values := []float64{e.Return}
		if designs {
			values = append(values, e.Score)
		}
		events = append(events, event{e.Steps, e.Seconds, evaluationTags[:len(values)], values})
	}
	for i, s := range r.Scalars() {
		for k := l.scalars[i]; k < len(s.Steps); k++ {
			events = append(events, event{s.Steps[k], r.state.Seconds, []string{"agent/" + s.Name}, s.Means[k:][:1]})
		}
		l.scalars[i] = len(s.Steps)
	}
	l.episodes, l.evaluations = len(r.Episodes()), len(r.Evaluations())
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.step, b.step) })
	return events
}

func (l *eventLog) update() error {
	for _, e := range l.unwritten() {
		l.events.Scalars(l.run.started.Add(duration(e.seconds)), e.step, e.tags, e.values)
	}
	return l.events.Flush()
}

func (l *eventLog) close() error { return errors.Join(l.update(), l.file.Close()) }
