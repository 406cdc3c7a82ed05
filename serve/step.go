package serve

import (
	"encoding/binary"
	"fmt"
	"math"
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

// A batch is the environments of one client, and what the replies say of them.
type batch struct {
	*env.Batch
	spec           env.Spec
	slots          []slot
	seeds, orders  []byte // of the request in hand
	reply          []byte
	hosted, spread bool
	best           *kept
}

type slot struct {
	action []float32
	begun  bool // it has had a reset
	step   env.Step
	err    error
	last   *kept
}

func newBatch(envs *env.Batch, hosted bool) *batch {
	b := &batch{Batch: envs, spec: envs.Episode(0).Env.Spec(), hosted: hosted}
	for range envs.Len() {
		b.slots = append(b.slots, slot{
			action: make([]float32, b.spec.Action.Dim()),
			step:   env.Step{Obs: make([]float32, b.spec.Observation.Dim())},
		})
	}
	b.reply = make([]byte, envs.Len()*(8+8+4*b.spec.Observation.Dim()+2))
	return b
}

// step moves no environment unless the whole request is valid.
func (b *batch) step(request []byte) ([]byte, error) {
	if err := b.read(request); err != nil {
		return nil, err
	}
	if len(b.slots) == 1 {
		b.obey(0)
	} else {
		b.obeyAll()
	}
	return b.reply, b.write()
}

// read takes the columns seed uint64, action float32s and order byte.
func (b *batch) read(request []byte) error {
	n := len(b.slots)
	if want := n * (8 + 4*b.spec.Action.Dim() + 1); len(request) != want {
		return input.Errorf("a step request has %d bytes, not %d", len(request), want)
	}
	b.seeds, b.orders = request[:8*n], request[len(request)-n:]
	actions := request[8*n:]
	for i, order := range b.orders {
		s := &b.slots[i]
		for j := range s.action {
			s.action[j], actions = math.Float32frombits(binary.LittleEndian.Uint32(actions)), actions[4:]
		}
		if order > orderWait {
			return input.Errorf("environment %d: the order %d is unknown", i, order)
		}
		if order != orderStep {
			continue
		}
		if err := b.Check(i, s.action); err != nil {
			return fmt.Errorf("environment %d: %w", i, err)
		}
	}
	return nil
}

// obeyAll uses every core if the last request was slow enough. The results are the same either way.
func (b *batch) obeyAll() {
	start, workers := time.Now(), 1
	if b.spread && !b.hosted {
		workers = parallel.Workers()
		parallel.For(len(b.slots), func(_, i int) { b.obey(i) })
	} else {
		for i := range b.slots {
			b.obey(i)
		}
	}
	b.spread = time.Since(start)*time.Duration(min(workers, len(b.slots))) > spreadAbove
}

func (b *batch) obey(i int) {
	s := &b.slots[i]
	switch b.orders[i] {
	case orderReset:
		s.step, s.begun = env.Step{}, true
		s.step.Obs, s.err = b.Reset(i, binary.LittleEndian.Uint64(b.seeds[8*i:]))
	case orderStep:
		s.err = b.Step(i, s.action, &s.step)
		if !s.step.Terminated && !s.step.Truncated || s.err != nil {
			return
		}
		if designer, ok := env.As[env.Designer](b.Episode(i).Env); ok {
			s.last = &kept{designer.Design(), designer.Score()}
		}
	}
}

// write fills the columns reward float64, score float64, observation float32s, terminated byte and truncated byte.
func (b *batch) write() error {
	n := len(b.slots)
	rewards, scores, obs, flags := b.reply, b.reply[8*n:], b.reply[16*n:], b.reply[len(b.reply)-2*n:]
	for i := range b.slots {
		s := &b.slots[i]
		if s.err != nil {
			return fmt.Errorf("environment %d: %w", i, s.err)
		}
		score := math.NaN()
		if s.last != nil && s.step.Done() {
			score = s.last.estimate
			if b.best == nil || !(b.best.estimate >= score) && !math.IsNaN(score) {
				b.best = s.last
			}
		}
		binary.LittleEndian.PutUint64(rewards[8*i:], math.Float64bits(s.step.Reward))
		binary.LittleEndian.PutUint64(scores[8*i:], math.Float64bits(score))
		for _, x := range s.step.Obs {
			binary.LittleEndian.PutUint32(obs, math.Float32bits(x))
			obs = obs[4:]
		}
		flags[i], flags[n+i] = flag(s.step.Terminated), flag(s.step.Truncated)
	}
	return nil
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}
