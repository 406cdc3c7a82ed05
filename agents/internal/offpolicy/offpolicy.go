// Package offpolicy lets an agent that learns from a replay act on one core while it learns on another.
//
// With a lag, the agent acts with a copy of its policy for a block of that many steps, while its learner goes through
// the block before. The two meet only between blocks, so a run is the same on any number of cores.
package offpolicy

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/nn"
)

// A Learner is the part of an agent that owns the replay and trains the networks.
type Learner interface {
	agents.Logger
	agents.Learner
	// StartBlock comes before the draws of each block. Without a lag, each update is one.
	StartBlock()
	// Store remembers a step, taken when that share of the budget was spent, and reports whether an update is due.
	Store(t env.Transition, spent float64) (due bool)
	// Draw makes all the random choices of that update.
	Draw(rng *rand.Rand)
	// Update learns from what was drawn, and reports whether its loss is finite. It offers next, which goes on to
	// Store and Draw, as soon as it needs nothing that those change.
	Update(next *parallel.Job) (finite bool)
}

// A Loop feeds a learner with an agent's steps.
type Loop struct {
	// Policy is the network to act with. Without a lag it is the trained one itself.
	Policy *nn.Network

	Config
	learning, next *parallel.Job
	_              parallel.Gap

	state
	underway bool
	_        parallel.Gap

	// While learning is under way, these are next's,
	handed block
	stored int  // of its steps
	drawn  bool // for an update that is still to be made
	source rand.PCG
	draws  *rand.Rand
	_      parallel.Gap
	// and this is the updates'.
	report report
}

// A Config is what a loop is made of.
type Config struct {
	Learner  Learner
	Trained  *nn.Network // the policy, as the learner trains it
	Lag      int
	Shared   bool // the learner may run on another core
	Rand     *rand.Rand
	Log      func(name string, value float64)
	Diverged string // what to say if it has
}

// state, and the types within it, are stored with gob, which matches fields by name: keep the names.
type state struct {
	Block     block // under way
	Published int   // the updates that Policy has had
}

// A report is what the learner has to tell when the two next meet.
type report struct {
	Notes    []note
	Diverged bool
}

type note struct {
	Name  string
	Value float64
}

// New returns a loop.
func New(c Config) *Loop {
	l := &Loop{Config: c, Policy: c.Trained}
	if c.Lag == 0 {
		c.Learner.SetLog(c.Log)
		return l
	}
	c.Learner.SetLog(func(name string, value float64) { l.report.Notes = append(l.report.Notes, note{name, value}) })
	l.Policy, l.draws = c.Trained.Clone(), rand.New(&l.source)
	l.learning, l.next = parallel.NewJob(c.Shared, l.learn), parallel.NewJob(c.Shared, l.advance)
	return l
}

// Observe passes a step on to the learner: at once, or with the rest of its block.
func (l *Loop) Observe(t env.Transition, spent float64) error {
	if l.Lag == 0 {
		if !l.Learner.Store(t, spent) {
			return nil
		}
		l.Learner.StartBlock()
		l.Learner.Draw(l.Rand)
		return l.check(l.Learner.Update(nil))
	}
	l.Block.add(t, spent)
	if len(l.Block.Steps) < l.Lag {
		return nil
	}
	return l.check(l.handOver())
}

func (l *Loop) check(finite bool) error {
	if finite {
		return nil
	}
	return fmt.Errorf("%w: %s", agents.ErrDiverged, l.Diverged)
}

// handOver takes the policy that the learner has made of the last block, and gives it the next.
func (l *Loop) handOver() (finite bool) {
	l.Wait()
	if l.report.Diverged {
		return false
	}
	for _, n := range l.report.Notes {
		l.Log(n.Name, n.Value)
	}
	l.report.Notes = l.report.Notes[:0]
	l.Policy.Follow(l.Trained, 0)
	l.Published = l.Learner.Updates()

	l.handed, l.Block = l.Block, l.handed.emptied()
	l.source.Seed(l.Rand.Uint64(), l.Rand.Uint64())
	l.stored, l.underway = 0, true
	l.learning.Offer()
	return true
}

// learn goes through the block that has been handed over.
func (l *Loop) learn() {
	l.Learner.StartBlock()
	l.advance()
	for l.drawn && !l.report.Diverged {
		l.report.Diverged = !l.Learner.Update(l.next)
		l.next.Finish()
	}
}

// advance stores steps until an update is due, and draws for it.
func (l *Loop) advance() {
	l.drawn = false
	for !l.drawn && l.stored < len(l.handed.Steps) {
		l.drawn = l.Learner.Store(l.handed.step(l.stored))
		l.stored++
	}
	if l.drawn {
		l.Learner.Draw(l.draws)
	}
}

// Wait lets the learner finish, so that it may be read. That changes nothing in a run.
func (l *Loop) Wait() {
	if l.underway {
		l.learning.Finish()
		l.underway = false
	}
}

// CatchUp ends the block early, and lets the learner go through it.
func (l *Loop) CatchUp() {
	if l.Lag > 0 {
		l.handOver() // the next one finds any divergence again
		l.Wait()
	}
}

// Updates is the number that Policy has had.
func (l *Loop) Updates() int {
	if l.Lag == 0 {
		return l.Learner.Updates()
	}
	return l.Published
}

// Pending is the number of steps that have not been handed over.
func (l *Loop) Pending() int { return len(l.Block.Steps) }

// SaveState writes what a lag adds to an agent's state, after a Wait.
func (l *Loop) SaveState(w io.Writer) error {
	if l.Lag == 0 {
		return nil
	}
	if err := nn.Save(w, nn.Parts{"policy": l.Policy}); err != nil {
		return err
	}
	encoder := gob.NewEncoder(w)
	return errors.Join(encoder.Encode(l.state), encoder.Encode(l.report))
}

// LoadState reads it. Only from an [io.ByteReader] does it read no further.
func (l *Loop) LoadState(r io.Reader) error {
	if l.Lag == 0 {
		return nil
	}
	if err := nn.Load(r, nn.Parts{"policy": l.Policy}); err != nil {
		return err
	}
	l.state, l.report = state{}, report{} // gob leaves alone what it saved as zero
	decoder := gob.NewDecoder(r)
	return errors.Join(decoder.Decode(&l.state), decoder.Decode(&l.report))
}

// LoadPolicy reads the weights with this prefix into both the trained network and Policy.
func (l *Loop) LoadPolicy(r io.Reader, prefix string) error {
	l.Wait()
	if err := nn.Load(r, nn.Parts{prefix: l.Trained}); err != nil {
		return err
	}
	l.Policy.Follow(l.Trained, 0)
	return nil
}
