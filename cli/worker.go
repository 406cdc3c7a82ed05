package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/internal/version"
	"github.com/gyrogym/gyrogym/tune"
	"github.com/gyrogym/gyrogym/tune/temporal"
)

type workerCmd struct {
	Temporal string `required:"" placeholder:"HOST:PORT" help:"The Temporal server."`
	Parallel int    `placeholder:"N" xor:"job" help:"Trials at a time (default: one for each core)."`
	Cancel   string `placeholder:"STUDY" xor:"job" help:"${cancelHelp}"`
}

func (*workerCmd) Help() string {
	return `It runs until it is stopped, and needs no disk. TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS_*
apply. Examples:

	gyrogym worker --temporal localhost:7233
	gyrogym worker --temporal localhost:7233 --cancel runs/tune-Gyro-v0-ddqn`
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
	server.Warn = con.warn
	if c.Cancel != "" {
		return c.cancel(ctx, con, server)
	}
	return c.work(ctx, con, server)
}

func (c *workerCmd) work(ctx context.Context, con *console, server *temporal.Server) error {
	con.warnf("build %s takes trials from %s", version.Build(), c.Temporal)
	var trials atomic.Int64
	stopped := server.Work(ctx, cmp.Or(c.Parallel, parallel.Workers()), func(job tune.Job, outcome tune.Outcome) {
		trials.Add(1)
		verdict := fmt.Sprintf("scored %.4g", outcome.Scores)
		if outcome.Pruned {
			verdict = "pruned"
		} else if outcome.Failure != "" {
			verdict = "failed: " + outcome.Failure
		}
		con.warnf("trial %s, %s on %s, %.1f s: %s", job.ID, job.Agent, job.Env, outcome.Seconds, verdict)
	})
	err := con.result(map[string]any{"trials": trials.Load()}, func(w io.Writer) {
		fmt.Fprintln(w, "Trials run:", trials.Load())
	})
	return errors.Join(stopped, err)
}

func (c *workerCmd) cancel(ctx context.Context, con *console, server *temporal.Server) error {
	id, err := tune.ReadID(c.Cancel)
	if err != nil {
		return err
	}
	n, err := server.Cancel(ctx, id)
	if err != nil {
		return err
	}
	return con.result(map[string]any{"cancelled": n}, func(w io.Writer) { fmt.Fprintln(w, "Trials cancelled:", n) })
}
