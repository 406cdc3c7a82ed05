package serve

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
)

// Kinds of request.
const (
	requestMake    = 'M'
	requestStep    = 'S'
	requestDesign  = 'D'
	requestHistory = 'H'
	requestOptions = 'O'
	requestPicture = 'P'
	requestEcho    = 'E'
	requestQuit    = 'Q'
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

// A Request is a client's message.
type Request struct {
	Kind byte
	Body []byte

	header [headerSize]byte
}

// Read reads the next request into r's memory.
func (r *Request) Read(in io.Reader) error {
	if _, err := io.ReadFull(in, r.header[:]); err != nil {
		return gone(err)
	}
	size := binary.LittleEndian.Uint32(r.header[1:])
	if size > maxBody {
		return input.Errorf("a request claims %d bytes, above the limit of %d: "+
			"serve speaks the binary protocol of docs/python.md", size, maxBody)
	}
	r.Kind, r.Body = r.header[0], slices.Grow(r.Body[:0], int(size))[:size]
	if _, err := io.ReadFull(in, r.Body); err != nil {
		return gone(err)
	}
	return nil
}

// AppendReply appends the message that has body, or else tells of err.
func AppendReply(message, body []byte, err error) []byte {
	if err != nil {
		body = []byte(err.Error())
	}
	message = binary.LittleEndian.AppendUint32(append(message, replyKind(err)), uint32(len(body)))
	return append(message, body...)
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

// A Session is the environments of one client. The zero value lets the client choose them.
type Session struct {
	// Host, if set, makes the environments in the client's place. They are then stepped in order, on one goroutine.
	Host func(count int) (*env.Batch, error)
	// Seed is for a hosted client to use where it would take the system's randomness.
	Seed uint64

	envs *batch
}

// Answer returns the body of the reply, valid until the next call.
func (s *Session) Answer(ctx context.Context, r *Request) (body []byte, err error) {
	switch made := s.envs != nil; {
	case r.Kind == requestStep && made:
		return s.envs.step(r.Body)
	case r.Kind == requestEcho:
		return r.Body, nil
	case r.Kind == requestMake && !made:
		return s.make(r.Body)
	case r.Kind == requestDesign && made:
		return s.envs.design(ctx, r.Body)
	case r.Kind == requestHistory && made:
		return s.envs.history()
	case r.Kind == requestOptions && made:
		return s.envs.seedOf(r.Body)
	case r.Kind == requestPicture && made:
		return s.envs.picture(r.Body)
	}
	return nil, input.Errorf("the request %q is unknown or out of turn: 'M' comes first, and once", r.Kind)
}

// Close closes the environments.
func (s *Session) Close() error {
	if s.envs == nil {
		return nil
	}
	return s.envs.Close()
}
