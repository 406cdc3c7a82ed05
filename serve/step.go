package serve

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// What a step request asks of one environment.
const (
	orderStep = iota
	orderReset
	orderWait
)

// spreadAbove is the work in one request that repays waking other cores.
const spreadAbove = 300 * time.Microsecond

// runsPerWorker is the runs of neighbouring environments that a core takes, on average. Cores that took turns at
// single ones would fight over their cache lines.
const runsPerWorker = 4

// A batch is the environments of one client, and what the replies say of them.
type batch struct {
	*env.Batch
	spec           env.Spec
	slots          []slot
	seeds, orders  []byte // of the request in hand
	actions        []float32
	dim            int // of an action
	reply          []byte
	eventful       atomic.Bool // the request has met an error or a finished design
	hosted, spread bool
	best           *kept
}

type slot struct {
	begun bool // it has had a reset
	step  env.Step
	err   error
	last  *kept
}

func newBatch(envs *env.Batch, hosted bool) *batch {
	b := &batch{Batch: envs, spec: envs.Episode(0).Env.Spec(), hosted: hosted}
	for range envs.Len() {
		b.slots = append(b.slots, slot{step: env.Step{Obs: make([]float32, b.spec.Observation.Dim())}})
	}
	b.dim = b.spec.Action.Dim()
	b.actions = make([]float32, envs.Len()*b.dim)
	b.reply = make([]byte, envs.Len()*(8+8+4*b.spec.Observation.Dim()+2))
	return b
}

// step moves no environment unless the whole request is valid.
func (b *batch) step(request []byte) ([]byte, error) {
	if err := b.read(request); err != nil {
		return nil, err
	}
	if len(b.slots) == 1 {
		b.obey(0, 1)
	} else {
		b.obeyAll()
	}
	return b.reply, b.review()
}

// read takes the columns seed uint64, action float32s and order byte.
func (b *batch) read(request []byte) error {
	n := len(b.slots)
	if want := n * (8 + 4*b.dim + 1); len(request) != want {
		return input.Errorf("a step request has %d bytes, not %d", len(request), want)
	}
	b.seeds, b.orders = request[:8*n], request[len(request)-n:]
	decodeFloats(b.actions, request[8*n:])
	for i, order := range b.orders {
		if order > orderWait {
			return input.Errorf("environment %d: the order %d is unknown", i, order)
		}
		if order != orderStep {
			continue
		}
		if err := b.Check(i, b.action(i)); err != nil {
			return fmt.Errorf("environment %d: %w", i, err)
		}
	}
	return nil
}

func decodeFloats(dst []float32, src []byte) {
	for i := range dst {
		dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:]))
	}
}

func (b *batch) action(i int) []float32 { return b.actions[i*b.dim : (i+1)*b.dim : (i+1)*b.dim] }

// obeyAll uses every core if the last request was slow enough. The results are the same either way.
func (b *batch) obeyAll() {
	start, n, workers := time.Now(), len(b.slots), 1
	if b.spread && !b.hosted {
		workers = min(parallel.Workers(), n)
		runs := min(runsPerWorker*workers, n)
		parallel.For(runs, func(_, run int) { b.obey(run*n/runs, (run+1)*n/runs) })
	} else {
		b.obey(0, n)
	}
	b.spread = time.Since(start)*time.Duration(workers) > spreadAbove
}

// obey moves a run of environments, and writes each one's part of the reply while that is in the cache.
func (b *batch) obey(first, end int) {
	for i := first; i < end; i++ {
		s := &b.slots[i]
		switch b.orders[i] {
		case orderReset:
			s.step, s.begun = env.Step{}, true
			s.step.Obs, s.err = b.Reset(i, binary.LittleEndian.Uint64(b.seeds[8*i:]))
		case orderStep:
			s.err = b.Step(i, b.action(i), &s.step)
			if s.err == nil && s.ended() {
				s.keepDesign(b.Episode(i).Env)
			}
		}
		if s.err == nil {
			b.write(i)
		}
		if s.err != nil || s.scored() {
			b.eventful.Store(true)
		}
	}
}

func (s *slot) ended() bool { return s.step.Terminated || s.step.Truncated }

func (s *slot) keepDesign(e env.Env) {
	if designer, ok := env.As[env.Designer](e); ok {
		s.last = &kept{designer.Design(), designer.Score()}
	}
}

// scored reports whether its episode has ended with a design.
func (s *slot) scored() bool { return s.last != nil && s.ended() }

// write fills row i of the columns reward float64, score float64, observation float32s, terminated byte and
// truncated byte.
func (b *batch) write(i int) {
	s, n, score := &b.slots[i], len(b.slots), math.NaN()
	if s.scored() {
		score = s.last.estimate
	}
	binary.LittleEndian.PutUint64(b.reply[8*i:], math.Float64bits(s.step.Reward))
	binary.LittleEndian.PutUint64(b.reply[8*(n+i):], math.Float64bits(score))
	obs := b.reply[16*n+4*i*len(s.step.Obs):]
	for j, x := range s.step.Obs {
		binary.LittleEndian.PutUint32(obs[4*j:], math.Float32bits(x))
	}
	flags := b.reply[len(b.reply)-2*n:]
	flags[i], flags[n+i] = flag(s.step.Terminated), flag(s.step.Truncated)
}

// review keeps the best design, and returns the first environment's error. It goes in order, for the same result
// on any number of cores.
func (b *batch) review() error {
	if !b.eventful.Swap(false) {
		return nil
	}
	for i := range b.slots {
		s := &b.slots[i]
		if s.err != nil {
			return fmt.Errorf("environment %d: %w", i, s.err)
		}
		if !s.scored() {
			continue
		}
		if score := s.last.estimate; b.best == nil || !(b.best.estimate >= score) && !math.IsNaN(score) {
			b.best = s.last
		}
	}
	return nil
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}
