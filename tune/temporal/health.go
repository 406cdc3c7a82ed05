package temporal

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// health is what the user has been told of the server.
type health struct {
	lock   sync.Mutex
	warned time.Time
	away   bool
}

// watch sees every attempt at a call. The SDK tries again in silence when the server is away or at a limit.
func (s *Server) watch(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn,
	invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if ctx.Err() == nil && s.Warn != nil {
		s.note(status.Convert(err))
	}
	return err
}

func (s *Server) note(answer *status.Status) {
	s.health.lock.Lock()
	defer s.health.lock.Unlock()
	if answer.Code() == codes.OK && s.health.away {
		s.health.away = false
		s.warnf("the Temporal server at %s answers again", s.address)
	}
	away := answer.Code() == codes.Unavailable
	if (away || atLimit(answer)) && time.Since(s.health.warned) > time.Minute {
		s.health.warned, s.health.away = time.Now(), away
		s.warnf("waiting for the Temporal server at %s: %s", s.address, answer.Message())
	}
}

// atLimit reports whether the server refuses a call for its load. That one workflow is busy is no such case.
func atLimit(answer *status.Status) bool {
	limit, ok := errors.AsType[*serviceerror.ResourceExhausted](serviceerror.FromStatus(answer))
	return ok && limit.Cause != enums.RESOURCE_EXHAUSTED_CAUSE_BUSY_WORKFLOW
}
