package pyagent

import (
	"bufio"
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/gyrogym/gyrogym/serve"
)

// A line is one connection from the script, with its latest request.
type line struct {
	serve.Request
	conn     net.Conn
	answered chan struct{}
	session  *serve.Session // if it is for environments
	message  []byte
}

func (l *line) reply(body []byte, err error) {
	l.message = serve.AppendReply(l.message[:0], body, err)
	_, _ = l.conn.Write(l.message) // if the script has gone, its process says why
	l.answered <- struct{}{}
}

// A switchboard hands the requests of every line to one goroutine.
type switchboard struct {
	requests chan *line // from the training loop
	actions  chan *line // from the policy
	dropped  chan *line // to be released

	hangUp context.CancelFunc
	lock   sync.Mutex
	open   map[*line]bool
}

// newSwitchboard takes connections until the listener is closed.
func newSwitchboard(listener net.Listener) *switchboard {
	ctx, hangUp := context.WithCancel(context.Background())
	s := &switchboard{
		requests: make(chan *line), actions: make(chan *line), dropped: make(chan *line),
		hangUp: hangUp, open: map[*line]bool{},
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			l := &line{conn: conn, answered: make(chan struct{}, 1)}
			s.lock.Lock()
			s.open[l] = true
			s.lock.Unlock()
			go s.listen(ctx, l)
		}
	}()
	return s
}

func (s *switchboard) listen(ctx context.Context, l *line) {
	defer l.conn.Close()
	reader := bufio.NewReader(l.conn)
	for {
		to := s.requests
		if err := l.Read(reader); err != nil {
			to = s.dropped
		} else if l.Kind == requestAct {
			to = s.actions
		}
		select {
		case to <- l:
		case <-ctx.Done():
			return
		}
		if to == s.dropped {
			return
		}
		select {
		case <-l.answered:
		case <-ctx.Done():
			return
		}
	}
}

// release closes a line and its environments.
func (s *switchboard) release(l *line) error {
	s.lock.Lock()
	delete(s.open, l)
	s.lock.Unlock()
	_ = l.conn.Close() // listen may have
	if l.session == nil {
		return nil
	}
	return l.session.Close()
}

func (s *switchboard) close() (err error) {
	s.hangUp()
	s.lock.Lock()
	lines := slices.Collect(maps.Keys(s.open))
	s.lock.Unlock()
	for _, l := range lines {
		err = errors.Join(err, s.release(l))
	}
	return err
}
