package temporal

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/gyrogym/gyrogym/tune"
)

// Work runs the trials that this program can, so many at a time, until ctx ends. It tells done of each.
// Trials that it leaves unfinished go to another worker.
func (s *Server) Work(ctx context.Context, parallel int, done func(tune.Job, tune.Outcome)) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	trainer := &trainer{server: s, slots: make(chan struct{}, parallel), done: done, verdicts: map[string]error{}}
	var workers []worker.Worker
	defer func() { stop(workers...) }()
	poll := func(queue string) error {
		w := worker.New(s.client, queue, worker.Options{
			DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: parallel,
			MaxConcurrentActivityTaskPollers: 1, MaxHeartbeatThrottleInterval: heartbeatTimeout / 4,
			WorkerStopTimeout: stopTimeout, OnFatalError: func(err error) { fail(s.fault(err)) },
		})
		w.RegisterActivityWithOptions(trainer.train, activity.RegisterOptions{Name: activityName})
		if err := w.Start(); err != nil {
			return s.fault(err)
		}
		workers = append(workers, w)
		return nil
	}
	for _, queue := range []string{releaseQueue(), buildQueue()} {
		if err := poll(queue); err != nil {
			return err
		}
	}
	return trainer.watchNotices(ctx, poll)
}

type trainer struct {
	server *Server
	slots  chan struct{} // shared by the queues
	done   func(tune.Job, tune.Outcome)

	scripts  sync.Map         // the agents' files that it can run, by fingerprint
	verdicts map[string]error // on each that it has tried
}

// train is the activity.
func (t *trainer) train(ctx context.Context, job tune.Job) (tune.Outcome, error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go heartbeat(ctx, end)
	outcome, err := t.run(ctx, job)
	if err != nil {
		fate := "was cancelled, or has gone to another worker"
		if isHandedBack(context.Cause(ctx)) {
			fate = "is left to another worker"
		}
		t.server.warnf("trial %s %s", job.ID, fate)
		return outcome, cmp.Or(context.Cause(ctx), err)
	}
	t.done(job, outcome)
	return outcome, nil
}

func (t *trainer) run(ctx context.Context, job tune.Job) (tune.Outcome, error) {
	job, err := t.local(job)
	if err != nil {
		return tune.Outcome{}, err
	}
	select {
	case t.slots <- struct{}{}:
		defer func() { <-t.slots }()
		return job.Run(ctx, remoteReferee{ctx, t.server.client})
	case <-ctx.Done():
		return tune.Outcome{}, ctx.Err()
	}
}

// heartbeat keeps an activity alive. It ends it only once the worker has stopped polling, since the worker would
// fill the free slot with another trial.
func heartbeat(ctx context.Context, end context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-activity.GetWorkerStopChannel(ctx):
			end(sdk.NewNonRetryableApplicationError("the worker is stopping", handedBack, nil))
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
