package temporal

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/tune"
)

// Work runs the trials of every registered agent, so many at a time, until ctx ends. It tells done of each.
// Trials that it leaves unfinished go to another worker.
func (s *Server) Work(ctx context.Context, parallel int, done func(tune.Job, tune.Outcome)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	trainer := trainer{s.client, make(chan struct{}, parallel), done}
	for _, agent := range agents.Names() {
		w := worker.New(s.client, queue(agent), worker.Options{
			DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: parallel,
			MaxHeartbeatThrottleInterval: heartbeatTimeout / 4, BackgroundActivityContext: ctx,
			WorkerStopTimeout: time.Second, OnFatalError: stop,
		})
		w.RegisterActivityWithOptions(trainer.train, activity.RegisterOptions{Name: activityName})
		if err := w.Start(); err != nil {
			return fmt.Errorf("the Temporal server at %s: %w", s.address, err)
		}
		defer w.Stop()
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

type trainer struct {
	client client.Client
	slots  chan struct{} // shared by the agents' queues
	done   func(tune.Job, tune.Outcome)
}

// train is the activity.
func (t trainer) train(ctx context.Context, job tune.Job) (tune.Outcome, error) {
	if _, err := env.Lookup(job.Env); err != nil {
		return tune.Outcome{}, fmt.Errorf("on the worker: %w", err) // another may have it
	}
	ctx, finished := context.WithCancel(ctx)
	defer finished()
	go heartbeat(ctx)
	select {
	case t.slots <- struct{}{}:
		defer func() { <-t.slots }()
	case <-ctx.Done():
		return tune.Outcome{}, ctx.Err()
	}
	outcome, err := job.Run(ctx, remoteReferee{ctx, t.client})
	if err == nil {
		t.done(job, outcome)
	}
	return outcome, err
}

func heartbeat(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
			activity.RecordHeartbeat(ctx)
		}
	}
}

// A remoteReferee asks the search, from within an activity.
type remoteReferee struct {
	ctx    context.Context
	client client.Client
}

func (r remoteReferee) Started() { go r.tell(news{Started: true}) }

func (r remoteReferee) Prune(rung int, value float64) bool {
	return r.tell(news{Rung: rung, Value: value})
}

// tell returns the search's answer. Without one the trial goes on, which costs only time.
func (r remoteReferee) tell(n news) (prune bool) {
	ctx, cancel := context.WithTimeout(r.ctx, 10*time.Second)
	defer cancel()
	update, err := r.client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: activity.GetInfo(ctx).WorkflowExecution.ID, UpdateName: updateName, Args: []any{n},
		WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	return err == nil && update.Get(ctx, &prune) == nil && prune
}
