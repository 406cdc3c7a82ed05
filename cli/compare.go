package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/gyrogym/gyrogym/benchmarks"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
)

type compareCmd struct {
	Agents  []string `placeholder:"A,B:TABLE,C:FILE.toml" help:"${agentsHelp}"`
	Suite   string   `placeholder:"quick|full" help:"${suiteHelp}"`
	Retrain bool     `help:"With --suite: train even the agents whose results ship with it."`
	runFlags
	Seeds    *int   `placeholder:"N" help:"Seeds for each agent (default: 5)."`
	Seed     string `placeholder:"N" help:"The first of those seeds (default: 1)."`
	Parallel int    `placeholder:"N" help:"Runs at a time (default: one for each core)."`
	Out      string `placeholder:"DIR" help:"The folder (default: runs/compare-ENV-BUDGET, numbered if taken)."`
	overwriteFlag
}

func (*compareCmd) Help() string {
	return `All agents get one task and one budget, by default 100,000 steps. Random actions are added as the
floor, and a sensor has the two-path interferometer as its baseline. The same command resumes. Examples:

	gyrogym compare --suite quick --agents my_agent.py
	gyrogym compare --agents two-path,ddqn,ddqn:paper --steps 2e5
	gyrogym compare --env GyroPlaneWave-v0 --agents beam,grape,ddqn:best.toml --seconds 10`
}

// inputs lists the files that the agents may read.
func (c *compareCmd) inputs(contestants []benchmarks.Contestant) (names []string) {
	for _, agent := range c.Agents {
		_, params, _ := strings.Cut(agent, ":")
		names = append(names, params)
	}
	for _, contestant := range contestants {
		names = append(names, filesNamed(contestant.Config)...)
	}
	return append(names, c.Apparatus)
}

func (c *compareCmd) Run(ctx context.Context, con *console) error {
	switch {
	case c.Suite != "":
		return c.runSuite(ctx, con)
	case c.Retrain:
		return input.Errorf("--retrain needs --suite")
	case len(c.Agents) == 0:
		return input.Errorf("name the agents with --agents, or a suite with --suite")
	}
	overrides, err := c.overrides(settings.Values{"run.seed": c.Seed})
	if err != nil {
		return err
	}
	first, _, _ := strings.Cut(strings.Join(c.Agents, ","), ",") // all have one environment
	_, params, _ := strings.Cut(first, ":")
	if overrides, err = c.beneath(overrides, strings.TrimSpace(params), con.warn); err != nil {
		return err
	}
	contestants, err := benchmarks.Contestants(c.Agents, overrides)
	if err != nil {
		return err
	}
	config := contestants[0].Config
	con.warnOfSearch(config)
	comparison := benchmarks.Comparison{Contestants: contestants, Seeds: *cmp.Or(c.Seeds, new(5))}
	var standings *benchmarks.Standings
	err = c.hold(con, &comparison, config.Env, config.Budget.String(), func() (err error) {
		standings, err = comparison.Run(ctx)
		return err
	})
	if err != nil {
		return err
	}
	rows := standings.Summary().Objects()
	for i, row := range standings.Rows {
		rows[i]["readings"] = row.Readings
	}
	return c.print(con, map[string]any{"env": config.Env, "agents": rows}, standings.Tables())
}

func (c *compareCmd) runSuite(ctx context.Context, con *console) error {
	suite, err := benchmarks.LookupSuite(c.Suite)
	if err != nil {
		return err
	}
	fixed := given(settings.Values{
		"--env": c.Env, "--steps": c.Steps, "--seconds": c.Seconds, "--episodes": c.Episodes, "--seed": c.Seed,
		"--apparatus": c.Apparatus, "--atom": c.Atom, "--wavelength": c.Wavelength, "--cycle": c.Cycle,
		"--atoms": c.Atoms,
	}).Keys()
	if c.Seeds != nil {
		fixed = append(fixed, "--seeds")
	}
	if len(fixed) > 0 {
		return input.Errorf("a suite fixes its tasks, budgets and seeds: leave out %s", strings.Join(fixed, " and "))
	}
	overrides, err := c.values()
	if err != nil {
		return err
	}
	comparison, err := suite.Compare(c.Agents, overrides, c.Retrain)
	if err != nil {
		return err
	}
	var board *benchmarks.Leaderboard
	err = c.hold(con, &comparison.Comparison, "suite", suite.Name, func() (err error) {
		board, err = comparison.Run(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return c.print(con, map[string]any{
		"suite": suite.ID(), "agents": board.Summary().Objects(), "improvement": board.Improvements().Objects(),
	}, board.Tables())
}

// hold completes a comparison from the flags, and calls run once its folder may be written. Unless --out names that,
// it is named for what is compared on, and the size.
func (c *compareCmd) hold(con *console, comparison *benchmarks.Comparison, on, size string, run func() error) error {
	bar := con.progress("compare on " + on)
	defer bar.close()
	comparison.Parallel, comparison.Dir = cmp.Or(c.Parallel, parallel.Workers()), c.Out
	comparison.Command, comparison.Progress, comparison.Warn = shell.Join(con.command), bar.set, con.warn
	if c.Out == "" {
		first := defaultFolder("compare", on, size)
		comparison.Dir = first
		for number := 2; !comparison.Continues(); number++ {
			comparison.Dir = fmt.Sprint(first, "-", number)
		}
		c.Out = comparison.Dir
	}
	set, _ := c.values() // they have been read
	if err := comparison.CheckUsed(set.Keys()); err != nil {
		return err
	}
	return c.guard(c.inputs(comparison.Contestants)...).Into(c.Out, output.Comparison, run)
}

// narrowed shapes a table for the terminal. Tasks lose their version, a ranking's groups become headings, and each
// rank joins its agent.
func narrowed(t report.Table) report.Table {
	narrow := report.Table{Caption: t.Caption}
	for _, name := range t.Header {
		narrow.Header = append(narrow.Header, strings.TrimSuffix(name, "-v0"))
	}
	if t.Header[0] != "group" {
		narrow.Rows = t.Rows
		return narrow
	}
	narrow.Header = narrow.Header[2:]
	for _, row := range t.Rows {
		group, rank, agent := row[0], row[1], row[2]
		if group != "" {
			narrow.Rows = append(narrow.Rows, []string{group + ":"})
		}
		narrow.Rows = append(narrow.Rows, append([]string{rank + " " + agent}, row[3:]...))
	}
	return narrow
}

func (c *compareCmd) print(con *console, object map[string]any, tables []report.Table) error {
	object["out"] = c.Out
	return con.result(object, func(w io.Writer) {
		for _, table := range tables {
			printCaptioned(w, narrowed(table))
		}
		fmt.Fprintf(w, "Report: %s\n", filepath.Join(c.Out, benchmarks.ReportFile))
	})
}
