package benchmarks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// A Comparison is agents × seeds, in a folder.
type Comparison struct {
	Contestants []Contestant `toml:"-"`
	Seeds       int          `range:"[1,1000]"`
	Parallel    int          `range:"[1,10000]"` // runs at a time
	Dir         string       `toml:"-"`

	// Command is quoted in the report.
	Command string `toml:"-"`
	// Progress, if set, is told the share of the work that is done. Warn hears of what is reused, set aside
	// or damaged.
	Progress report.Progress      `toml:"-"`
	Warn     func(message string) `toml:"-"`

	suiteID string   // if it serves a suite, whose runs need no baselines
	shown   []string // the labels that the tables have without runs in the folder
}

// Run trains what the folder does not hold yet, and writes the CSV files and the report. The same comparison
// goes on from where it was stopped, and one with more seeds, more agents or a larger budget extends it.
func (c Comparison) Run(ctx context.Context) (standings *Standings, err error) {
	err = c.train(ctx, func(c Comparison, records []Record) error {
		standings = newStandings(c.Contestants, records)
		return c.save(standings.page(c.Command), map[string]writer{
			summaryFile: csvWriter(standings.Summary()), runsFile: csvWriter(standings.runs()),
		})
	})
	return standings, err
}

// train holds the folder while it obtains every run's record, and hands them to finish with the comparison as the
// folder has it.
func (c Comparison) train(ctx context.Context, finish func(Comparison, []Record) error) (err error) {
	c = c.withStoredTables()
	if err := c.check(); err != nil {
		return err
	}
	warn, warning := c.Warn, new(sync.Mutex) // runs may speak at the same time
	c.Warn = func(message string) {
		warning.Lock()
		defer warning.Unlock()
		if warn != nil {
			warn(message)
		}
	}
	unlock, err := output.Comparison.Lock(c.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if err := c.setAside(); err != nil {
		return err
	}
	records, err := c.trainAll(ctx)
	if err != nil {
		return err
	}
	return finish(c, records)
}

// check refuses what would otherwise stop the comparison in its midst.
func (c Comparison) check() error {
	if err := c.checkSize(); err != nil {
		return err
	}
	return c.checkStored()
}

func (c Comparison) checkSize() error {
	if len(c.Contestants) == 0 && c.suiteID == "" {
		return input.Errorf("there is no agent to compare")
	}
	return settings.Check(c, "--")
}

func (c Comparison) checkStored() error {
	for i := range c.runs() {
		if dir, config := c.run(i); train.Exists(dir) && !outdated(dir, config) {
			if err := train.Continues(dir, config); err != nil {
				return output.Run.Occupied(dir, err)
			}
		}
	}
	return nil
}

func (c Comparison) runs() int { return len(c.Contestants) * c.Seeds }

// run returns the i-th run. An agent's seeds are neighbours, so that like runs share the cores.
func (c Comparison) run(i int) (dir string, config train.Config) {
	contestant := c.Contestants[i/c.Seeds]
	config = contestant.Config
	config.Seed += i % c.Seeds
	name := folder.Name(cmp.Or(contestant.folder, contestant.Label))
	return filepath.Join(c.Dir, runsFolder, name, fmt.Sprint("seed-", config.Seed)), config
}

func (c Comparison) trainAll(ctx context.Context) ([]Record, error) {
	records := make([]Record, c.runs())
	memory := make([]int64, len(c.Contestants))
	for i, contestant := range c.Contestants {
		var err error
		if memory[i], err = train.Memory(contestant.Config, 1); err != nil {
			return nil, err
		}
	}
	var lock sync.Mutex
	total := 0.0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(c.Parallel)
	for i := range records {
		done := 0.0
		progress := func(share float64, _ string) {
			lock.Lock()
			defer lock.Unlock()
			total, done = total+share-done, share
			c.Progress.Tell(total/float64(len(records)), "")
		}
		group.Go(func() (err error) {
			release, err := parallel.Reserve(ctx, memory[i/c.Seeds])
			if err != nil {
				return err
			}
			defer release()
			dir, config := c.run(i)
			if records[i], err = c.obtain(ctx, dir, config, progress); err != nil {
				return fmt.Errorf("%s: %w", dir, err)
			}
			progress(1, "")
			return nil
		})
	}
	return records, group.Wait()
}
