package pyagent

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/serve"
	"github.com/gyrogym/gyrogym/settings"
)

// The kinds of request that _agent.py adds to those of package serve.
const (
	requestImported = 'I' // the reply lets train begin
	requestLog      = 'L' // a float64 and a name
	requestSpent    = 'B' // the reply is one byte
	requestGreedy   = 'G' // there is a policy
	requestTrained  = 'T' // train has returned
	requestAct      = 'A' // the last action; the reply is a byte that marks an episode's start, and an observation
)

// An agent is a running script. It leaves the latest request unanswered until it is driven again, so that the script
// stands still while its policy plays.
type agent struct {
	agents.Scalars
	script   *script
	keywords []keyword
	spec     env.Spec
	rng      *rand.Rand
	arena    agents.Arena

	process *process
	lines   *switchboard
	held    *line // whose request is next
	player  *line // that waits for an observation

	clock           *time.Ticker
	silence, limit  time.Duration
	hasPolicy       bool
	trained         bool
	starting        bool // the next observation is an episode's first
	action          []float32
	observationText []byte
}

const tick = 20 * time.Millisecond

// timeoutVariable names the seconds of silence after which a script is taken to hang. That depends on the machine.
const timeoutVariable = "GYROGYM_PYTHON_TIMEOUT"

func timeout() (time.Duration, error) {
	seconds := any(300.0)
	if text := os.Getenv(timeoutVariable); text != "" {
		var err error
		if seconds, err = (settings.Field{Value: seconds, Range: "(0,1e7]"}).Convert(text); err != nil {
			return 0, input.Errorf("%s: %w", timeoutVariable, err)
		}
	}
	return time.Duration(seconds.(float64) * float64(time.Second)), nil
}

// Start returns once the script is imported.
func (a *agent) Start(ctx context.Context, arena agents.Arena) error {
	a.arena, a.action = arena, make([]float32, a.spec.Action.Dim())
	return a.launch(ctx, job{
		Env: arena.EnvID, ActionSize: len(a.action), Steps: arena.Steps, Bound: arena.Bound, Seed: arena.Seed,
		Settings: a.keywords,
	})
}

func (a *agent) launch(ctx context.Context, j job) (err error) {
	if a.limit, err = timeout(); err != nil {
		return err
	}
	j.Path = a.script.path
	if a.process, err = startProcess(a.script.source, j); err != nil {
		return fmt.Errorf("cannot start %s: %w", j.Path, err)
	}
	a.lines, a.clock = newSwitchboard(a.process.listener), time.NewTicker(tick)
	a.held, err = a.await(ctx, a.lines.requests)
	return err
}

// Drive answers a request, and waits a tick at most for the next.
func (a *agent) Drive(ctx context.Context) (ended bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if a.held != nil {
		returning := a.held.Kind == requestGreedy && !a.hasPolicy || a.held.Kind == requestTrained
		if !returning && a.arena.Overdue() {
			return true, nil
		}
		a.answer(ctx, a.held)
		a.held = nil
	}
	if !a.trained {
		a.held, err = a.poll(ctx, a.lines.requests)
	}
	return a.trained, err
}

func (a *agent) answer(ctx context.Context, l *line) {
	var reply []byte
	var err error
	switch l.Kind {
	case requestImported:
	case requestGreedy:
		a.hasPolicy = true
	case requestTrained:
		a.trained = true
	case requestSpent:
		reply = []byte{flag(a.arena.Spent())}
	case requestLog:
		err = a.log(l.Body)
	default:
		if l.session == nil {
			l.session = &serve.Session{Host: a.arena.Envs, Seed: 1 + a.rng.Uint64()>>11}
		}
		reply, err = l.session.Answer(ctx, &l.Request)
	}
	l.reply(reply, err)
}

func (a *agent) log(body []byte) error {
	if len(body) <= 8 {
		return input.Errorf("a logged value needs a name")
	}
	a.Log(string(body[8:]), math.Float64frombits(binary.LittleEndian.Uint64(body)))
	return nil
}

// lateSilence is how long a script may be silent once it is overdue.
const lateSilence = 5 * time.Second

// poll returns the line with the next request, or nil after a tick.
func (a *agent) poll(ctx context.Context, requests <-chan *line) (*line, error) {
	select {
	case l := <-requests:
		a.silence = 0
		return l, nil
	case l := <-a.lines.dropped:
		return nil, a.lines.release(l)
	case <-a.process.exited:
		return nil, fmt.Errorf("%s %s", a.script.path, a.process.failure())
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-a.clock.C: // ticks, unlike the time, leave out a pause of the run or of the machine
		a.silence += tick
	}
	switch {
	case a.silence > a.limit:
		return nil, fmt.Errorf("%s hangs: it has not stepped or logged for %v (%s sets that)%s",
			a.script.path, a.limit, timeoutVariable, a.process.interrogate())
	case a.silence > lateSilence && a.arena.Overdue != nil && a.arena.Overdue() && requests == a.lines.requests:
		return nil, fmt.Errorf("%s hangs: its time is long over, and train has not returned%s",
			a.script.path, a.process.interrogate())
	}
	return nil, nil
}

func (a *agent) await(ctx context.Context, requests <-chan *line) (l *line, err error) {
	for l == nil && err == nil {
		l, err = a.poll(ctx, requests)
	}
	return l, err
}

// Policy first waits for the script to stand still.
func (a *agent) Policy(ctx context.Context) (_ agents.Policy, err error) {
	if !a.hasPolicy {
		return nil, nil
	}
	if a.held == nil && !a.trained {
		if a.held, err = a.await(ctx, a.lines.requests); err != nil {
			return nil, err
		}
	}
	if a.player == nil {
		if a.player, err = a.await(ctx, a.lines.actions); err != nil {
			return nil, err
		}
	}
	return func(obs []float32) ([]float32, error) { return a.act(ctx, obs) }, nil
}

// StartEpisode lets a policy with a memory clear it.
func (a *agent) StartEpisode() { a.starting = true }

func (a *agent) act(ctx context.Context, obs []float32) (_ []float32, err error) {
	a.observationText, err = binary.Append(append(a.observationText[:0], flag(a.starting)), binary.LittleEndian, obs)
	if err != nil {
		return nil, err
	}
	a.starting = false
	a.player.reply(a.observationText, nil)
	if a.player, err = a.await(ctx, a.lines.actions); err != nil {
		return nil, err
	}
	_, err = binary.Decode(a.player.Body, binary.LittleEndian, a.action)
	return a.action, err
}

// Act is not called on a driver.
func (*agent) Act([]float32, bool) []float32 { return nil }

// Observe is not called on a driver.
func (*agent) Observe(env.Transition) error { return errors.ErrUnsupported }

// Memory allows for Python with PyTorch.
func (*agent) Memory(int) int64 { return 400 << 20 }

// Close ends the script. One that has returned first gets the time to close its files.
func (a *agent) Close() error {
	if a.process == nil {
		return nil
	}
	a.clock.Stop()
	var err error
	if a.trained {
		err = a.lines.close()
		a.process.wait()
	}
	// Otherwise the process goes first, so that it never sees its connections break.
	err = errors.Join(err, a.process.stop(), a.lines.close())
	a.process = nil
	return err
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}
