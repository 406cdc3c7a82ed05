package temporal

import (
	"errors"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/gyrogym/gyrogym/tune"
)

// Names that the search and its workers share.
const (
	workflowName = "gyrogym-trial"
	activityName = "gyrogym-train"
	updateName   = "report"
	handedBack   = "handed-back" // the type of a stopping worker's error
)

const (
	// heartbeatTimeout is how long a dead worker keeps its trial.
	heartbeatTimeout = 10 * time.Second
	// maxAttempts keeps a trial that kills its worker from killing them all.
	maxAttempts = 5
)

// A news is a trial's report to its search: that it has started, or its value at a rung.
type news struct {
	Started bool
	Rung    int
	Value   float64
}

// trial is the workflow.
func (s *Search) trial(ctx workflow.Context, job tune.Job, queue string) (outcome tune.Outcome, err error) {
	// A cancellation would reach the activity only with a heartbeat, which is too late for a short trial.
	err = workflow.SetUpdateHandler(ctx, updateName, func(ctx workflow.Context, n news) (prune bool, err error) {
		ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
		err = workflow.ExecuteLocalActivity(ctx, s.answer, job.ID, n).Get(ctx, &prune)
		return prune, err
	})
	if err != nil {
		return outcome, err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: 365 * 24 * time.Hour, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &sdk.RetryPolicy{BackoffCoefficient: 1, MaximumAttempts: maxAttempts},
	})
	for {
		err = workflow.ExecuteActivity(ctx, activityName, job).Get(ctx, &outcome)
		// A worker that was stopped says nothing against the trial, so its attempts start again.
		if !isHandedBack(err) {
			return outcome, err
		}
	}
}

func isHandedBack(err error) bool {
	failure, ok := errors.AsType[*sdk.ApplicationError](err)
	return ok && failure.Type() == handedBack
}
