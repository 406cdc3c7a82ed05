package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/internal/version"
	"github.com/gyrogym/gyrogym/tune"
	"github.com/gyrogym/gyrogym/tune/temporal"
)

type workerCmd struct {
	Temporal string `required:"" placeholder:"HOST:PORT" help:"The Temporal server."`
	Parallel int    `placeholder:"N" help:"Trials at a time (default: one for each core)."`
}

func (*workerCmd) Help() string {
	return `It runs until it is stopped, and needs no disk. TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS_* apply. Example:

	gyrogym worker --temporal localhost:7233`
}

func (c *workerCmd) Run(ctx context.Context, con *console) error {
	if c.Parallel < 0 || c.Parallel > tune.MaxParallel {
		return input.Errorf("--parallel: %d is outside [1,%d]", c.Parallel, tune.MaxParallel)
	}
	server, err := temporal.Connect(ctx, c.Temporal)
	if err != nil {
		return err
	}
	defer server.Close()
	con.warnf("version %s takes trials of %s from %s", version.String(), strings.Join(agents.Names(), ", "), c.Temporal)
	return server.Work(ctx, cmp.Or(c.Parallel, parallel.Workers()), func(job tune.Job, outcome tune.Outcome) {
		verdict := fmt.Sprintf("scored %.4g", outcome.Scores)
		if outcome.Pruned {
			verdict = "pruned"
		} else if outcome.Failure != "" {
			verdict = "failed: " + outcome.Failure
		}
		con.warnf("trial %s, %s on %s, %.1f s: %s", job.ID, job.Agent, job.Env, outcome.Seconds, verdict)
	})
}
