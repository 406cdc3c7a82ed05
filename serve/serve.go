package serve

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// Serve answers the requests on in until the client quits, and then closes the environments. It returns an error if
// the client goes away without that, or does not speak the protocol. If ctx ends, it stops any scoring and returns,
// though it may leave a read of in waiting.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	s := &server{in: bufio.NewReaderSize(in, 64<<10), out: out}
	done := make(chan error, 1)
	go func() { done <- s.converse(ctx) }()
	select {
	case err := <-done:
		return errors.Join(err, s.close())
	case <-ctx.Done():
		return errors.Join(ctx.Err(), s.close())
	}
}

type server struct {
	in  io.Reader
	out io.Writer

	answering sync.Mutex // so that no environment is closed in the middle of a step
	session   Session
}

func (s *server) converse(ctx context.Context) error {
	var request Request
	var reply []byte
	for {
		if err := request.Read(s.in); err != nil || request.Kind == requestQuit {
			return err
		}
		body, err := s.answer(ctx, &request)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		reply = AppendReply(reply[:0], body, err)
		if _, err := s.out.Write(reply); err != nil {
			return gone(err)
		}
	}
}

func (s *server) answer(ctx context.Context, request *Request) ([]byte, error) {
	s.answering.Lock()
	defer s.answering.Unlock()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return s.session.Answer(ctx, request)
}

func (s *server) close() error {
	s.answering.Lock()
	defer s.answering.Unlock()
	return s.session.Close()
}

func gone(err error) error { return fmt.Errorf("the client went away without quitting: %w", err) }
