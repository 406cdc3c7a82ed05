package beam

import (
	"context"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// A searcher runs beam searches on one grid. Slot i of the beam is copy i%copies of state i/copies.
type searcher struct {
	times      lattice.TimeGrid
	copies     int
	workers    []worker
	beam, next []*lattice.State
	tail       tail
	potentials []float64 // of each slot's child under each action
	ranking    ranking
	steps      *int // counts what is simulated
}

type worker struct {
	*task.Stepper
	spare []*lattice.State
}

// A node is a slot's parent in the beam one step earlier, times three, plus the action that led from there.
type node int32

const noNode = -1

// setGrid keeps the beam's memory, so every grid must have the same size.
func (s *searcher) setGrid(problem task.Problem, grid task.Grid) {
	s.workers = s.workers[:0]
	for range parallel.Workers() {
		stepper := task.NewStepper(problem, s.times, grid)
		s.workers, s.copies = append(s.workers, worker{stepper, stepper.NewStates(2)}), stepper.Copies()
	}
}

func (s *searcher) rate(n node) float64 { return float64(n%3-1) * s.times.Rate }

// A window is a search that keeps a protocol's rates before from and from to on.
type window struct {
	from, to, width int
	potential       func(tick int) task.Potential
	guided          bool // the potential is taken at the end, after the rest of the protocol
	narrowed        bool // by the budget, which then pays for no empty slots: they may be most of the beam
}

// expansion is the steps that it takes to rate a slot's children.
func (w window) expansion() int {
	if w.guided {
		return 6
	}
	return 3
}

// afford narrows a window to what the budget pays for, if each unit of width costs extra steps besides the search.
func (s *searcher) afford(w window, budget, extra int) window {
	ticks := max(1, w.to-w.from)
	perSlot, empty := ticks*(w.expansion()+1)+extra, ticks*w.expansion()*3*(s.copies-1)
	w.narrowed = w.width*perSlot+empty > budget
	if w.narrowed {
		w.width = min(w.width, budget/perSlot)
	}
	return w
}

// search returns up to keep protocols that differ from rates only within the window, or none if ctx ends or the
// window has no width.
func (s *searcher) search(ctx context.Context, rates []float64, w window, keep int) [][]float64 {
	if w.width < 1 {
		return nil
	}
	first := s.workers[0]
	// Each action's children start a new state, so two more may be partly empty.
	if states := (w.width+s.copies-1)/s.copies + 2; len(s.beam) < states {
		s.beam, s.next = first.NewStates(states), first.NewStates(states)
	}
	first.Reset(s.beam[0])
	for _, rate := range rates[:w.from] {
		first.Step(s.next[0], s.beam[0], rate)
		s.beam, s.next = s.next, s.beam
	}
	*s.steps += w.from

	if w.guided {
		*s.steps += s.tail.prepare(first.Stepper, rates, w.from, w.to)
	}
	history := [][]node{{0}}
	for tick := w.from + 1; ; tick++ {
		if ctx.Err() != nil {
			return nil
		}
		if w.guided {
			*s.steps += s.tail.compose(first.Stepper, rates, tick)
		}
		slots := history[len(history)-1]
		s.expand(slots, w.potential(tick), w.guided)
		paid := len(slots)
		if w.narrowed {
			paid = min(paid, w.width)
		}
		*s.steps += w.expansion() * paid
		agents.Simulated(ctx, *s.steps)
		if tick == w.to {
			break
		}
		history = append(history, s.advance(s.ranking.highest(s.potentials, w.width)))
	}

	var found [][]float64
	for _, n := range s.ranking.highest(s.potentials, keep) {
		changed := slices.Clone(rates)
		for tick := w.to - 1; tick >= w.from; tick-- {
			changed[tick], n = s.rate(n), history[tick-w.from][n/3]
		}
		found = append(found, changed)
	}
	return found
}

// expand finds the potential of every child of the slots. It keeps no child's state: stepping the chosen ones
// again is cheaper than the memory traffic.
func (s *searcher) expand(slots []node, potential task.Potential, guided bool) {
	s.potentials = slices.Grow(s.potentials[:0], 3*len(slots))[:3*len(slots)]
	s.forStates(len(slots), func(w worker, state, from, to int) {
		var potentials [16]float64
		for action := range node(3) {
			child := w.spare[0]
			w.Step(child, s.beam[state], s.rate(action))
			if guided {
				child = w.spare[1]
				w.Propagate(child, w.spare[0], &s.tail.propagator)
			}
			w.Measure(potentials[:to-from], child, potential)
			for slot := from; slot < to; slot++ {
				if slots[slot] == noNode {
					potentials[slot-from] = unfit
				}
				s.potentials[3*slot+int(action)] = potentials[slot-from]
			}
		}
	})
}

// forStates calls job on all cores for each state of a beam, with the range of its slots.
func (s *searcher) forStates(slots int, job func(w worker, state, from, to int)) {
	const batch = 8
	states := (slots + s.copies - 1) / s.copies
	parallel.For((states+batch-1)/batch, func(worker, i int) {
		for state := i * batch; state < min(states, (i+1)*batch); state++ {
			job(s.workers[worker], state, state*s.copies, min(slots, (state+1)*s.copies))
		}
	})
}

// advance makes the chosen children the beam, and returns its slots. The copies in a state share their action.
func (s *searcher) advance(chosen []node) []node {
	slots := make([]node, 0, len(chosen)+2*s.copies)
	for action := range node(3) {
		for _, n := range chosen {
			if n%3 == action {
				slots = append(slots, n)
			}
		}
		for len(slots)%s.copies != 0 {
			slots = append(slots, noNode)
		}
	}
	s.forStates(len(slots), func(w worker, state, from, to int) {
		parents := s.beam[int(slots[from]/3)/s.copies]
		if s.copies > 1 {
			parents = w.spare[0]
			for i, n := range slots[from:to] {
				if parent := int(n / 3); n != noNode {
					w.Copy(parents, i, s.beam[parent/s.copies], parent%s.copies)
				}
			}
		}
		w.Step(s.next[state], parents, s.rate(slots[from]))
	})
	s.beam, s.next = s.next, s.beam
	*s.steps += len(chosen)
	return slots
}

// best plays each protocol, and returns the few with the highest objective, and the objective of the first of those.
func (s *searcher) best(ctx context.Context, protocols [][]float64, few int) (best [][]float64, highest float64) {
	values, batch := make([]float64, len(protocols)), 128*len(s.workers)
	for from := 0; from < len(protocols); from += batch {
		count := min(batch, len(protocols)-from)
		parallel.For(count, func(worker, i int) { values[from+i] = s.workers[worker].play(protocols[from+i]) })
		*s.steps += count * s.times.Steps
		agents.Simulated(ctx, *s.steps)
	}
	for _, i := range s.ranking.highest(values, few) {
		best = append(best, protocols[i])
		if len(best) == 1 {
			highest = values[i]
		}
	}
	return best, highest
}

// play returns a protocol's objective.
func (w worker) play(rates []float64) float64 {
	state, spare := w.spare[0], w.spare[1]
	w.Reset(state)
	for _, rate := range rates {
		w.Step(spare, state, rate)
		state, spare = spare, state
	}
	var value [1]float64
	w.Measure(value[:], state, task.Potential{Classical: 1})
	return value[0]
}
