package temporal

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/tune"
)

// The jobs of an agent's file wait in a queue of their own, which only workers that can run it poll. They learn of
// it from a notice: the search polls an empty queue under the file's fingerprint and path, and the server lists a
// queue's recent pollers. Listing workflows instead would pass the server's limit with a few dozen workers.
const noticePoll = 2 * time.Second

func noticeQueue(programQueue string) string { return programQueue + "/notices" }

func scriptQueue(programQueue, fingerprint string) string { return programQueue + "/" + fingerprint }

// announce keeps a notice of the job's file up until ctx ends.
func (s *Server) announce(ctx context.Context, job tune.Job) {
	request := &workflowservice.PollActivityTaskQueueRequest{
		Namespace: s.namespace, Identity: agents.Fingerprint(job.Script) + " " + job.Agent,
		TaskQueue: &taskqueue.TaskQueue{Name: noticeQueue(programQueue(job)), Kind: enums.TASK_QUEUE_KIND_NORMAL},
	}
	for ctx.Err() == nil {
		// Polls are short, as the list may miss one.
		poll, cancel := context.WithTimeout(ctx, 2*noticePoll)
		_, _ = s.client.WorkflowService().PollActivityTaskQueue(poll, request) // nothing ever comes
		<-poll.Done()
		cancel()
	}
}

// watchNotices calls poll with the queue of each announced file that this machine can run, until ctx ends.
func (t *trainer) watchNotices(ctx context.Context, poll func(queue string) error) error {
	polled, told := map[string]bool{}, map[string]bool{}
	for {
		for _, program := range []string{releaseQueue(), buildQueue()} {
			// The connection reports its own troubles.
			board, _ := t.server.client.DescribeTaskQueue(ctx, noticeQueue(program), enums.TASK_QUEUE_TYPE_ACTIVITY)
			for _, poller := range board.GetPollers() {
				notice := poller.GetIdentity()
				fingerprint, path, _ := strings.Cut(notice, " ")
				queue := scriptQueue(program, fingerprint)
				if polled[queue] {
					continue
				}
				if err := t.adopt(ctx, path, fingerprint); err != nil {
					if !told[notice] && ctx.Err() == nil {
						t.server.warnf("the trials of %s are left to other workers: %v", path, err)
					}
					told[notice] = true
					continue
				}
				if err := poll(queue); err != nil {
					return err
				}
				polled[queue] = true
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(noticePoll):
		}
	}
}

// adopt finds the file at its path or in the working folder, and tries once whether it can be run.
func (t *trainer) adopt(ctx context.Context, path, fingerprint string) error {
	if verdict, tried := t.verdicts[fingerprint]; tried {
		return verdict
	}
	for _, local := range []string{path, filepath.Base(path)} {
		if !agents.IsFile(local) {
			continue
		}
		source, err := agents.ReadFile(local)
		if err != nil || agents.Fingerprint(source) != fingerprint {
			continue
		}
		entry, err := agents.Load(local, source)
		if err == nil {
			err = entry.Probe(ctx)
		}
		t.verdicts[fingerprint] = err
		if err == nil {
			t.scripts.Store(fingerprint, entry)
		}
		return err
	}
	return errors.New("no file with the same content is at that path, or in this folder")
}

// local returns the job with this machine's own file as its agent. So no code that a job brings is ever run.
func (t *trainer) local(job tune.Job) (tune.Job, error) {
	if job.Script == nil {
		return job, nil
	}
	found, ok := t.scripts.Load(agents.Fingerprint(job.Script))
	if !ok {
		return job, fmt.Errorf("this worker does not have %s", job.Agent)
	}
	job.Script, job.ScriptAt = found.(*agents.Entry).Source, found.(*agents.Entry).Name
	return job, nil
}
