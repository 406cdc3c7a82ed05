package serve

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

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

// Serve answers the requests on in until the client quits. It returns an error if the client goes away
// without that, or does not speak the protocol.
func Serve(in io.Reader, out io.Writer) error {
	var (
		reader         = bufio.NewReaderSize(in, 64<<10)
		header         [headerSize]byte
		request, reply []byte
		envs           *batch
	)
	for {
		if _, err := io.ReadFull(reader, header[:]); err != nil {
			return gone(err)
		}
		kind, size := header[0], binary.LittleEndian.Uint32(header[1:])
		if size > maxBody {
			return input.Errorf("a request claims %d bytes, above the limit of %d: "+
				"serve speaks the binary protocol of docs/python.md", size, maxBody)
		}
		request = slices.Grow(request[:0], int(size))[:size]
		if _, err := io.ReadFull(reader, request); err != nil {
			return gone(err)
		}

		var body []byte
		var err error
		switch {
		case kind == requestQuit:
			return nil
		case kind == requestEcho:
			body = request
		case kind == requestMake && envs == nil:
			envs, body, err = makeBatch(request)
		case kind == requestStep && envs != nil:
			body, err = envs.step(request)
		case kind == requestDesign && envs != nil:
			body, err = envs.design(request)
		default:
			err = input.Errorf("the request %q is unknown or out of turn: 'M' comes first, and once", kind)
		}
		if err != nil {
			body = []byte(err.Error())
		}
		reply = binary.LittleEndian.AppendUint32(append(reply[:0], replyKind(err)), uint32(len(body)))
		reply = append(reply, body...)
		if _, err := out.Write(reply); err != nil {
			return gone(err)
		}
	}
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
