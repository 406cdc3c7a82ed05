package benchmarks

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/train"
)

// earlierFolder has a numbered folder for each time that a comparison has set results aside.
const earlierFolder = "earlier"

// outdated reports whether dir holds a run that a change to a plug-in's code may have made wrong, or whose
// schedules were fitted to a smaller budget.
func outdated(dir string, config train.Config) bool {
	return train.Exists(dir) && (config.PlugIn() && !train.SameBuild(dir, config) || train.Rescheduled(dir, config))
}

// Continues reports whether the folder is free, or holds runs that this comparison goes on with and none that it
// would refuse.
func (c Comparison) Continues() bool {
	if stored, _ := os.ReadDir(filepath.Join(c.Dir, runsFolder)); len(stored) == 0 || c.checkSize() != nil {
		return true
	}
	c = c.withStoredTables()
	shares := false
	for i := range c.runs() {
		dir, _ := c.run(i)
		shares = shares || train.Exists(dir) && !c.Contestants[i/c.Seeds].added
	}
	return shares && c.checkStored() == nil
}

// withStoredTables lets each contestant whose stored runs an earlier release has made, with what its label then
// stood for, go on with that.
func (c Comparison) withStoredTables() Comparison {
	c.Contestants = slices.Clone(c.Contestants)
	for i := range c.Contestants {
		if c.checkSize() != nil {
			break
		}
		dir, config := c.run(i * c.Seeds)
		if outdated(dir, config) || train.SameBuild(dir, config) || train.Continues(dir, config) == nil {
			continue
		}
		for _, earlier := range c.Contestants[i].earlier {
			if train.Continues(dir, earlier.Config) == nil {
				c.Contestants[i] = earlier
			}
		}
	}
	return c
}

// setAside keeps what this comparison would otherwise reuse wrongly or lose: outdated runs, and tables that have
// other runs than its own.
func (c Comparison) setAside() error {
	var stale, staleLabels, reusedLabels []string
	for i := range c.runs() {
		dir, config := c.run(i)
		label := c.Contestants[i/c.Seeds].Label
		if outdated(dir, config) {
			stale, staleLabels = append(stale, dir), append(staleLabels, label)
		} else if train.Exists(dir) && !train.SameBuild(dir, config) {
			reusedLabels = append(reusedLabels, label)
		}
	}
	if reusedLabels != nil {
		c.Warn(reusedNote(slices.Compact(reusedLabels)))
	}
	if stale == nil && !c.dropsRuns() {
		return nil
	}
	earlier, err := c.copyTables()
	if err != nil {
		return err
	}
	for _, dir := range stale {
		agent := filepath.Join(earlier, runsFolder, filepath.Base(filepath.Dir(dir)))
		if err := os.MkdirAll(agent, 0o777); err != nil {
			return err
		}
		if err := os.Rename(dir, filepath.Join(agent, filepath.Base(dir))); err != nil {
			return err
		}
	}
	if stale == nil {
		c.Warn("the folder's tables have runs that this comparison has not: they are kept in " + earlier)
	} else {
		c.Warn(fmt.Sprintf("runs of %s used a plug-in from another build, or were scheduled for a smaller budget: "+
			"set aside in %s, and trained again", strings.Join(slices.Compact(staleLabels), ", "), earlier))
	}
	return nil
}

func reusedNote(labels []string) string {
	return "Runs from another build of gyrogym are reused for " + strings.Join(labels, ", ") + "."
}

// dropsRuns reports whether the folder's tables have a run that is not one of this comparison's.
func (c Comparison) dropsRuns() bool {
	data, err := os.ReadFile(filepath.Join(c.Dir, runsFile))
	if err != nil {
		return false
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil || len(rows) == 0 || len(rows[0]) < 3 {
		return true // someone has edited it
	}
	if (rows[0][2] == suiteColumn) != (c.suiteID != "") {
		return true
	}
	own := map[[2]string]bool{}
	for i := range c.runs() {
		_, config := c.run(i)
		own[[2]string{table.Text(c.Contestants[i/c.Seeds].Label), fmt.Sprint(config.Seed)}] = true
	}
	return slices.ContainsFunc(rows[1:], func(row []string) bool {
		return !own[[2]string(row)] && !slices.Contains(c.shown, row[0]) || c.suiteID != "" && row[2] != c.suiteID
	})
}

// copyTables makes the next numbered folder, with copies of the tables and the report.
func (c Comparison) copyTables() (dir string, err error) {
	parent, number := filepath.Join(c.Dir, earlierFolder), 1
	for folder.Holds(parent, fmt.Sprint(number)) != "" {
		number++
	}
	dir = filepath.Join(parent, fmt.Sprint(number))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	for _, name := range []string{summaryFile, runsFile, improvementFile, resultsFile, ReportFile} {
		data, err := os.ReadFile(filepath.Join(c.Dir, name))
		if err == nil {
			err = atomicfile.WriteBytes(filepath.Join(dir, name), data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return dir, nil
}
