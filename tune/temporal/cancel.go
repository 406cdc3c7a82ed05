package temporal

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
)

// Cancel ends the jobs that a stopped search has left with the workers or in their queue, and returns how many.
// A later search of the study starts them again.
func (s *Server) Cancel(ctx context.Context, studyID string) (int, error) {
	jobs, err := s.running(ctx, studyID)
	if err != nil {
		return 0, s.fault(err)
	}
	ended := 0
	for _, id := range jobs {
		// Only a search could act on a request to cancel, as it hosts the workflows.
		err := s.client.TerminateWorkflow(ctx, id, "", "gyrogym worker --cancel")
		if _, over := errors.AsType[*serviceerror.NotFound](err); over {
			continue
		} else if err != nil {
			return ended, s.fault(err)
		}
		ended++
	}
	return ended, nil
}

// running returns the IDs of a study's open workflows.
func (s *Server) running(ctx context.Context, studyID string) (ids []string, err error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{
		Query: fmt.Sprintf("TaskQueue = %q AND ExecutionStatus = 'Running'", studyQueue(studyID)),
	}
	for {
		page, err := s.client.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, workflow := range page.GetExecutions() {
			ids = append(ids, workflow.GetExecution().GetWorkflowId())
		}
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return ids, nil
		}
	}
}
