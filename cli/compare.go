package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/gyrogym/gyrogym/benchmarks"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/settings"
)

type compareCmd struct {
	Agents []string `required:"" placeholder:"A,B:TABLE,C:FILE.toml" help:"The agents, each with an optional table."`
	runFlags
	Seeds    int    `placeholder:"N" default:"5" help:"Seeds for each agent (default: ${default})."`
	Seed     string `placeholder:"N" help:"The first of them (default: 1)."`
	Parallel int    `placeholder:"N" help:"Runs at a time (default: one for each core)."`
	Out      string `placeholder:"DIR" help:"The folder (default: runs/compare-ENV-BUDGET, numbered if taken)."`
	overwriteFlag
}

func (*compareCmd) Help() string {
	return `All agents get one budget, by default 100,000 steps. The same command resumes. Examples:

	gyrogym compare --agents two-path,random,ddqn,ddqn:paper --steps 2e5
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
	bar := con.progress("compare on " + config.Env)
	comparison := benchmarks.Comparison{
		Contestants: contestants, Seeds: c.Seeds, Parallel: cmp.Or(c.Parallel, parallel.Workers()), Dir: c.Out,
		Command: shell.Join(con.command), Progress: bar.set, Warn: con.warn,
	}
	if c.Out == "" {
		first := defaultFolder("compare", config.Env, config.Budget.String())
		comparison.Dir = first
		for number := 2; !comparison.Continues(); number++ {
			comparison.Dir = fmt.Sprint(first, "-", number)
		}
		c.Out = comparison.Dir
	}
	var standings *benchmarks.Standings
	err = c.guard(c.inputs(contestants)...).Into(c.Out, output.Comparison, func() (err error) {
		standings, err = comparison.Run(ctx)
		return err
	})
	bar.close()
	if err != nil {
		return err
	}
	var rows []map[string]any
	for _, row := range standings.Rows {
		object := map[string]any{"readings": row.Readings}
		for i, value := range row.Values() {
			object[benchmarks.Columns()[i]] = value
		}
		rows = append(rows, object)
	}
	return con.result(map[string]any{"env": config.Env, "out": c.Out, "agents": rows}, func(w io.Writer) {
		for _, table := range standings.Tables() {
			printCaptioned(w, table)
		}
		fmt.Fprintf(w, "Report: %s\n", filepath.Join(c.Out, benchmarks.ReportFile))
	})
}
