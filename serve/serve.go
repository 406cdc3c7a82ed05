package serve

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
)

// Kinds of request.
const (
	requestMake   = 'M'
	requestStep   = 'S'
	requestDesign = 'D'
	requestEcho   = 'E'
	requestQuit   = 'Q'
)

// Kinds of reply. The body of each but replyOK is an error's text, and the server goes on after it.
const (
	replyOK      = 'K'
	replyInvalid = 'I'
	replyEnded   = 'R'
	replyFailed  = 'F'
)

const (
	headerSize = 5
	maxBody    = 16 << 20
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
	envs      *batch
}

func (s *server) converse(ctx context.Context) error {
	var (
		header         [headerSize]byte
		request, reply []byte
	)
	for {
		if _, err := io.ReadFull(s.in, header[:]); err != nil {
			return gone(err)
		}
		kind, size := header[0], binary.LittleEndian.Uint32(header[1:])
		if size > maxBody {
			return input.Errorf("a request claims %d bytes, above the limit of %d: "+
				"serve speaks the binary protocol of docs/python.md", size, maxBody)
		}
		request = slices.Grow(request[:0], int(size))[:size]
		if _, err := io.ReadFull(s.in, request); err != nil {
			return gone(err)
		}
		if kind == requestQuit {
			return nil
		}
		body, err := s.answer(ctx, kind, request)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			body = []byte(err.Error())
		}
		reply = binary.LittleEndian.AppendUint32(append(reply[:0], replyKind(err)), uint32(len(body)))
		reply = append(reply, body...)
		if _, err := s.out.Write(reply); err != nil {
			return gone(err)
		}
	}
}

func (s *server) answer(ctx context.Context, kind byte, request []byte) (body []byte, err error) {
	s.answering.Lock()
	defer s.answering.Unlock()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case kind == requestEcho:
		return request, nil
	case kind == requestMake && s.envs == nil:
		s.envs, body, err = makeBatch(request)
		return body, err
	case kind == requestStep && s.envs != nil:
		return s.envs.step(request)
	case kind == requestDesign && s.envs != nil:
		return s.envs.design(ctx, request)
	}
	return nil, input.Errorf("the request %q is unknown or out of turn: 'M' comes first, and once", kind)
}

func (s *server) close() error {
	s.answering.Lock()
	defer s.answering.Unlock()
	if s.envs == nil {
		return nil
	}
	return s.envs.Close()
}

func replyKind(err error) byte {
	switch {
	case err == nil:
		return replyOK
	case errors.Is(err, env.ErrEnded):
		return replyEnded
	case errors.Is(err, env.ErrAction) || input.Is(err):
		return replyInvalid
	}
	return replyFailed
}

func gone(err error) error { return fmt.Errorf("the client went away without quitting: %w", err) }
