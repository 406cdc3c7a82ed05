package temporal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc/codes"

	"github.com/gyrogym/gyrogym/tune"
)

// A Search sends one study's jobs to the workers.
type Search struct {
	server   *Server
	queue    string // of its workflows
	host     worker.Worker
	referees sync.Map    // by job ID
	lonely   *time.Timer // warns unless a worker is heard from

	announced sync.Once
	notice    context.Context // while it lasts, the agent's file is announced
	withdraw  context.CancelFunc
}

func studyQueue(studyID string) string { return "gyrogym-study/" + studyID }

// NewSearch starts to host the workflows of the study with that ID. It makes warn the server's Warn.
func (s *Server) NewSearch(studyID string, warn func(message string)) (*Search, error) {
	s.Warn = warn
	search := &Search{server: s, queue: studyQueue(studyID)}
	search.host = worker.New(s.client, search.queue, worker.Options{
		LocalActivityWorkerOnly:      true,
		StickyScheduleToStartTimeout: time.Second, // how long a killed search keeps its workflows
		DeadlockDetectionTimeout:     time.Minute, // a busy machine is no deadlock
	})
	search.host.RegisterWorkflowWithOptions(search.trial, workflow.RegisterOptions{Name: workflowName})
	search.lonely = time.AfterFunc(15*time.Second, func() {
		s.warnf("no word from a worker yet: 'gyrogym worker --temporal %s' starts one. It must be of this version, "+
			"and for a plug-in or torch a copy of this very program. A Python agent's file must be where it "+
			"can find it", s.address)
	})
	if err := search.host.Start(); err != nil {
		search.lonely.Stop()
		return nil, s.fault(err)
	}
	search.notice, search.withdraw = context.WithCancel(context.Background())
	return search, nil
}

// Close stops hosting. Jobs that are under way go on, and the next search of the study collects them.
func (s *Search) Close() {
	s.lonely.Stop()
	s.withdraw()
	stop(s.host)
}

// Execute is the [tune.Executor]. It waits for a server that has gone away to come back.
func (s *Search) Execute(ctx context.Context, job tune.Job, referee tune.Referee) (tune.Outcome, error) {
	s.referees.Store(job.ID, referee)
	defer s.referees.Delete(job.ID)
	if job.Script != nil {
		s.announced.Do(func() { go s.server.announce(s.notice, job) })
	}
	for {
		outcome, err := s.await(ctx, job)
		failure, failed := errors.AsType[*sdk.WorkflowExecutionError](err)
		switch {
		case err == nil:
			s.lonely.Stop()
			return outcome, nil
		case ctx.Err() != nil:
			return outcome, ctx.Err()
		case failed:
			return tune.Outcome{Failure: failure.Unwrap().Error()}, nil
		case permanent(err):
			return outcome, s.server.fault(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// await starts the job's workflow unless that runs or has its result, and waits for its end.
func (s *Search) await(ctx context.Context, job tune.Job) (outcome tune.Outcome, err error) {
	queue := queue(job)
	content := sha256.Sum256(fmt.Append(nil, job, queue)) // tells apart the copies of a study, and releases
	run, err := s.server.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: fmt.Sprintf("%s-%x", job.ID, content[:4]), TaskQueue: s.queue,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
	}, workflowName, job, queue)
	if err == nil {
		err = run.Get(ctx, &outcome)
	}
	return outcome, err
}

func permanent(err error) bool {
	code := serviceerror.ToStatus(err).Code()
	return code == codes.InvalidArgument || code == codes.PermissionDenied || code == codes.Unauthenticated
}

// answer reports whether the job should be pruned.
func (s *Search) answer(_ context.Context, jobID string, n news) (bool, error) {
	s.lonely.Stop()
	found, ok := s.referees.Load(jobID)
	if !ok {
		return false, nil // a search that has just started again has not come to it yet
	}
	referee := found.(tune.Referee)
	referee.Started()
	return !n.Started && referee.Prune(n.Rung, n.Value), nil
}
