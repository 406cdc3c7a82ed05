package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"

	"github.com/gyrogym/gyrogym/benchmarks"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// drawPlots matches the files of the plots of [benchmarks.Draws].
var drawPlots = regexp.MustCompile(`^score-against-`)

var errNoDraws = input.Errorf("--save and --at-depth are for a run with env.draw")

// showDraws serves a run whose episodes draw their conditions: its result is a policy, not a protocol.
func (c *evaluateCmd) showDraws(ctx context.Context, con *console) error {
	if c.Full2D || c.beltFlags != (beltFlags{}) || c.Atoms != nil || c.Picture+c.Simulate+c.Env != "" {
		return input.Errorf("the run in %s has a policy for drawn conditions, and these flags need one protocol: "+
			"--save it, or name %s", c.Protocol, c.path())
	}
	saved := output.File{Path: c.Save, Kind: output.Protocol}
	if err := c.outputs().Check(append(plannedPage(c.Report, drawPlots), saved)...); err != nil {
		return err
	}
	changes, err := c.runChanges(con)
	if err != nil {
		return err
	}
	result, err := train.EvaluateSaved(ctx, c.Protocol, changes, con.warn)
	if errors.Is(err, train.ErrNoPolicy) {
		return fmt.Errorf("%w; its protocol at the nominal conditions is %s", err, c.path())
	} else if err != nil {
		return err
	}
	draws, err := benchmarks.ScoreDraws(ctx, &result)
	if err != nil {
		return err
	} else if draws == nil {
		return input.Errorf("a policy keeps env.draw: to score one protocol without it, name %s", c.path())
	}
	object := map[string]any{
		"mean_return": number(result.MeanReturn), "policy_score": number(draws.Mean),
		"best_fixed_score": number(draws.Fixed),
	}
	text := draws.String() + "\n"
	if c.Save != "" || c.AtDepth != nil {
		design, score, err := c.playAtDepth(ctx, draws, changes)
		if err != nil {
			return err
		}
		object["depth"], object["score_at_depth"] = design.Problem.Depth, number(score)
		text += fmt.Sprintf("Its protocol at depth %.6g has %v there.\n", design.Problem.Depth, number(score))
		saved.Write = func(w io.Writer) error { return design.Write(w, shell.Join(con.command)) }
	}
	page := report.Page{
		Title: "Policy " + filepath.Base(c.Protocol), Subtitle: shell.Join(con.command),
		Sections: []report.Section{draws.Section()},
	}
	if err := writePage(ctx, c.outputs(), c.Report, page, saved); err != nil {
		return err
	}
	return con.result(object, func(w io.Writer) {
		printf(w, "%s", text)
		if c.Save != "" {
			fmt.Fprintf(w, "Protocol: %s\n", c.Save)
		}
		c.printReportPath(w)
	})
}

// runChanges returns the settings that the flags and the apparatus give a run's environment.
func (c *evaluateCmd) runChanges(con *console) (settings.Values, error) {
	changes, err := c.envSettings()
	if err != nil {
		return nil, err
	}
	id, err := train.EnvOf(c.Protocol)
	if err != nil {
		return nil, err
	}
	described, err := c.settingsFor(id, con.warn)
	return described.With("", changes), err
}

func (c *evaluateCmd) playAtDepth(
	ctx context.Context, draws *benchmarks.Draws, changes settings.Values,
) (design shaken.Design, score float64, err error) {
	depth := draws.Problem.Depth
	if c.AtDepth != nil {
		depth = *c.AtDepth
	}
	seed, err := shaken.SeedFor(draws.Problem, draws.Problem.Omega, depth)
	if err != nil {
		return design, 0, fmt.Errorf("--at-depth: %w", err)
	}
	outcome, err := train.PlaySaved(ctx, c.Protocol, changes, seed)
	if err != nil {
		return design, 0, err
	}
	score, err = outcome.Score(ctx)
	return outcome.Design.(shaken.Design), score, err
}
