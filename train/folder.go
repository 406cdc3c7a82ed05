package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/report"
)

// The files of a run folder that other packages read.
const (
	BestFile   = "best.csv"
	FinalFile  = "final.csv"
	ReportFile = "report.html"
)

const (
	configFile     = "config.toml"
	metricsFile    = "metrics.csv"
	evaluationFile = "evaluation.csv"
	checkpointFile = "checkpoint.bin"
	previousFile   = "checkpoint.previous.bin"
	policyFile     = "policy.safetensors"
	normalizerFile = "normalizers.json"
)

// A Folder is a run that keeps itself on disk. No other process can open it until it is closed.
type Folder struct {
	// SaveEvery is the longest time between checkpoints, unless writing them would take over a twentieth of the run.
	SaveEvery time.Duration
	// Warn, if set, hears once of each trouble that the run goes on in spite of.
	Warn func(message string)

	run    *Run
	dir    string
	unlock func() error
	warned []string
	sound  bool // the checkpoint is one to fall back on
	ahead  int  // episodes in the folder's metrics, which a run that has been set back must not replace with fewer
}

const defaultSaveEvery = 30 * time.Second

// Exists reports whether dir holds a run.
func Exists(dir string) bool { return folder.Holds(dir, configFile) != "" }

// claim builds the run first, so that settings which are refused leave no folder behind, and then locks dir.
func claim(lock func(dir string) (func() error, error), dir string, config Config) (*Folder, error) {
	run, err := New(config)
	if err != nil {
		return nil, err
	}
	unlock, err := lock(dir)
	if err != nil {
		return nil, errors.Join(err, run.Close())
	}
	return &Folder{SaveEvery: defaultSaveEvery, run: run, dir: dir, unlock: unlock}, nil
}

// Create starts a run in dir. It refuses a folder that holds a run, or any file that a run would replace.
func Create(dir string, config Config) (*Folder, error) {
	f, err := claim(output.Run.Lock, dir, config)
	if err != nil {
		return nil, err
	}
	err = errors.Join(f.write(configFile, config.Write), f.writeBuilds(config.Build()), f.keepFiles())
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Run returns the run, to read its progress and its record.
func (f *Folder) Run() *Run { return f.run }

// Close lets go of the folder and the run.
func (f *Folder) Close() error { return errors.Join(f.run.Close(), f.unlock()) }

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *Folder) write(name string, write func(io.Writer) error) error {
	return atomicfile.Write(f.path(name), write)
}

// update writes a file that another program may have open, and that the run can go on without.
func (f *Folder) update(name string, write func(io.Writer) error) error {
	return folder.Update(f.path(name), write, f.warn)
}

func (f *Folder) warn(message string) {
	if f.Warn != nil && !slices.Contains(f.warned, message) {
		f.warned = append(f.warned, message)
		f.Warn(message)
	}
}

// Train spends the rest of the budget, saving as it goes, and evaluates the policy. It tells progress
// many times a second. When ctx ends or training diverges, the folder keeps the best design so far, and
// the result comes with that error. After any other error the result is nil.
func (f *Folder) Train(ctx context.Context, progress report.Progress) (*Result, error) {
	events, err := newEventLog(f.dir, f.run)
	if err != nil {
		return nil, err
	}
	opened := time.Now()
	nextSave := opened.Add(min(time.Second, f.SaveEvery))
	f.run.planning = func(share float64, steps int) {
		progress.Tell(share, cmp.Or(standing(f.run.Episodes()), fmt.Sprintf("%d steps", steps)))
	}
	stopped := f.run.Train(ctx, 1, func() error {
		progress.Tell(f.run.Progress(), standing(f.run.Episodes()))
		if err := events.update(); err != nil { // first, so that it is never behind the checkpoint
			return err
		}
		if start := time.Now(); start.After(nextSave) && !f.behind() {
			if err := f.save(); err != nil {
				return err
			}
			// Early saves come sooner, so that a crash never loses more than half of the work.
			nextSave = time.Now().Add(max(min(start.Sub(opened), f.SaveEvery), 20*time.Since(start)))
		}
		return nil
	})
	logged := events.close()
	if warning := f.run.driverWarning(); warning != "" && stopped == nil {
		f.warn(warning)
	}
	result, err := f.finish(ctx, stopped)
	if err := errors.Join(err, logged); err != nil {
		return nil, err
	}
	return &result.Result, result.stopped
}

func (f *Folder) behind() bool { return len(f.run.state.Episodes) < f.ahead }

// An ending is a result, with the interrupt or the divergence that cut the run short.
type ending struct {
	Result
	stopped error
}

func (f *Folder) finish(ctx context.Context, stopped error) (ending, error) {
	interrupted := errors.Is(stopped, context.Canceled) || errors.Is(stopped, context.DeadlineExceeded)
	switch {
	case stopped != nil && f.behind():
		return ending{}, stopped
	case errors.Is(stopped, agents.ErrDiverged):
		return ending{f.run.unevaluated(), stopped}, f.saveRecord() // and keep the last sound checkpoint
	case stopped != nil && !interrupted:
		_ = f.saveRecord() // if the disk is at fault, stopped says so
		return ending{}, stopped
	}
	if err := errors.Join(f.run.chooseBest(ctx), f.save()); err != nil {
		return ending{}, err
	}
	result, whole, err := f.run.evaluate(ctx)
	if !whole && stopped == nil {
		stopped = ctx.Err()
	}
	if errors.Is(err, agents.ErrDiverged) {
		return ending{result, err}, nil
	} else if err != nil {
		return ending{}, err
	}
	if result.Best != f.run.best {
		err = f.saveDesign(BestFile, result.Best)
	}
	return ending{result, stopped}, errors.Join(err, f.saveDesign(FinalFile, result.Final))
}

// save writes the checkpoint last, so that the other files are never behind it.
func (f *Folder) save() error {
	if err := errors.Join(f.saveRecord(), f.savePolicy()); err != nil {
		return err
	}
	if f.sound {
		_ = os.Rename(f.path(checkpointFile), f.path(previousFile)) // if not, an older one is there to fall back on
	}
	err := f.write(checkpointFile, f.run.writeCheckpoint)
	f.sound = err == nil
	return err
}

func (f *Folder) saveRecord() error {
	if err := f.saveDesign(BestFile, f.run.best); err != nil {
		return err
	}
	if len(f.run.Evaluations()) > 0 {
		if err := f.update(evaluationFile, f.run.writeEvaluations); err != nil {
			return err
		}
	}
	return f.update(metricsFile, f.run.writeMetrics)
}

func (f *Folder) saveDesign(name string, outcome *Outcome) error {
	if outcome == nil || outcome.Design == nil {
		return nil
	}
	return f.update(name, func(w io.Writer) error { return outcome.Design.Write(w, f.run.config.Command()) })
}

// standing is the note that goes with the progress of training.
func standing(episodes []Episode) string {
	if len(episodes) == 0 {
		return ""
	}
	last := episodes[len(episodes)-1]
	if math.IsNaN(last.Best) {
		return fmt.Sprintf("last ~%-6.3g", last.Score)
	}
	return fmt.Sprintf("last ~%-6.3g best ~%-6.3g", last.Score, last.Best)
}
