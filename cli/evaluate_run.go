package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// A policyResult is what a run's saved policy achieves without exploring. It may be nil.
type policyResult struct {
	meanReturn number
	score      number // the converged score of the policy's design, or else the mean return
	designs    bool
}

// savedPolicy runs the policy in a run folder, in a changed environment. It returns nil if the run has saved none.
func savedPolicy(ctx context.Context, con *console, dir string, changes settings.Values) (*policyResult, error) {
	result, err := train.EvaluateSaved(ctx, dir, changes, con.warn)
	if errors.Is(err, train.ErrNoPolicy) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	score, err := scoreOf(ctx, result.Final)
	return &policyResult{number(result.MeanReturn), score, result.Final.Design != nil}, err
}

func scoreOf(ctx context.Context, outcome *train.Outcome) (number, error) {
	if outcome == nil {
		return number(math.NaN()), nil
	}
	score, err := outcome.Score(ctx)
	return number(score), err
}

func (p *policyResult) object() map[string]any {
	if p == nil {
		return map[string]any{}
	}
	return map[string]any{"mean_return": p.meanReturn, "policy_score": p.score}
}

func (p *policyResult) print(w io.Writer) {
	if p == nil {
		return
	}
	fmt.Fprintf(w, "The saved policy, without exploration: mean return %v", p.meanReturn)
	if p.designs {
		fmt.Fprintf(w, ", converged score %v", p.score)
	}
	fmt.Fprintln(w)
}

// policyBeside runs a run's policy under the same settings as its protocol. The protocol needs none, so a policy that
// cannot be run is only a warning.
func (c *evaluateCmd) policyBeside(ctx context.Context, con *console, p *loadedProtocol) (*policyResult, error) {
	changes, err := p.changes()
	var policy *policyResult
	if err == nil {
		policy, err = savedPolicy(ctx, con, c.Protocol, changes)
	}
	if err != nil && ctx.Err() == nil {
		con.warnf("the saved policy was not run: %v", err)
		return nil, nil
	}
	return policy, err
}

// changes returns the settings in which the protocol now differs from its file.
func (p *loadedProtocol) changes() (settings.Values, error) {
	file, err := os.Open(p.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	saved, err := protocol.Read(file, p.path)
	if err != nil {
		return nil, err
	}
	if saved.Problem.Name != p.Problem.Name {
		return nil, fmt.Errorf("it was trained for the task %s", saved.Problem.Name)
	}
	return settings.Of(p.Problem.Settings()).Without(settings.Of(saved.Problem.Settings())), nil
}

// showOtherRun serves a run that has designed no shaking protocol, whatever its files look like: its own environment
// scores it. It reports whether the run is such a one.
func (c *evaluateCmd) showOtherRun(ctx context.Context, con *console) (other bool, err error) {
	id, err := train.EnvOf(c.Protocol)
	if err != nil {
		return true, err
	}
	if _, err := env.Lookup(id); err != nil {
		return true, input.Errorf("the run in %s is of %s, which this program lacks: evaluate it with the program "+
			"that trained it, or name a protocol file to have it scored by its notes", c.Protocol, id)
	}
	spec, _ := train.SpecOf(c.Protocol) // a protocol is scored by its notes even if the settings are damaged
	if model, ok := spec.Model.(shaken.Model); ok && model.Draw {
		return true, c.showDraws(ctx, con)
	} else if c.Save != "" || c.AtDepth != nil {
		return true, errNoDraws
	}
	_, missing := os.Stat(c.path())
	if missing == nil && shaken.Registered(id) {
		return false, nil
	}
	best, err := train.BestSaved(c.Protocol, nil, con.warn)
	if err != nil {
		return true, err
	}
	if _, isProtocol := protocolOf(best); isProtocol && missing == nil {
		return false, nil
	}
	if c.Full2D || c.beltFlags != (beltFlags{}) || c.Atoms != nil || c.apparatusFlags != (apparatusFlags{}) ||
		c.Report+c.Picture+c.Simulate+c.Env+c.Omega != "" {
		return true, input.Errorf("the run in %s has no shaking protocol, which these flags need", c.Protocol)
	}
	return true, c.showOwnScores(ctx, con)
}

func (c *evaluateCmd) showOwnScores(ctx context.Context, con *console) error {
	changes, err := c.envSettings()
	if err != nil {
		return err
	}
	best, err := train.BestSaved(c.Protocol, changes, func(string) {}) // it has warned already
	if err != nil {
		return err
	}
	policy, err := savedPolicy(ctx, con, c.Protocol, changes)
	if err != nil {
		return err
	}
	if best == nil && policy == nil {
		return input.Errorf("the run in %s has saved neither a design nor a policy", c.Protocol)
	}
	object := policy.object()
	if best != nil {
		if object["best_score"], err = scoreOf(ctx, best); err != nil {
			return err
		}
	}
	return con.result(object, func(w io.Writer) {
		if best != nil {
			fmt.Fprintf(w, "The best episode: score %v\n", object["best_score"])
		}
		policy.print(w)
	})
}

// protocolOf returns an outcome's design, if that is a shaking protocol.
func protocolOf(outcome *train.Outcome) (protocol.File, bool) {
	if outcome == nil {
		return protocol.File{}, false
	}
	design, ok := outcome.Design.(shaken.Design)
	return protocol.File(design), ok
}
