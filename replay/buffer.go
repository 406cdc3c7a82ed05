package replay

import (
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/kernel"
)

const (
	maxBytes  = 1 << 31 // of a buffer's rows
	firstRoom = 256     // the fewest rows that are allocated, if the capacity allows
	growth    = 4
)

// Settings describe a buffer.
type Settings struct {
	Capacity int     // the newest transitions that are kept
	Gamma    float64 // the discount per step
	Steps    int     // n: the rewards summed before a value takes over; 0 is 1
	// Alpha, if positive, draws a transition in proportion to (|its last error| + 1e-6)^Alpha.
	// Beta, from 0 to 1, is how far the batch's weights undo that bias.
	Alpha, Beta float64
}

// A Buffer holds the transitions of one environment, added in the order in which they happened.
// It takes memory as it fills.
type Buffer struct {
	settings     Settings
	obs, actions int // their lengths
	width        int // of a row: observation, next observation, action, reward, discount

	rows       []float32
	added      int       // transitions ever stored; the ring's cursor follows from it
	open       []float32 // rows that are still collecting rewards, oldest first
	priorities *sumTree  // nil if uniform
	highest    float64   // priority so far, which a new transition gets
	batch      Batch
}

// A Batch has a row for each transition drawn. It is valid until the next Sample.
type Batch struct {
	Obs, Action, Next []float32
	Reward            []float32 // Σ γᵏ·rₖ over the n steps, or fewer if the episode ended
	Discount          []float32 // γ to the number of those steps, or 0 if the last one terminated
	Weight            []float32 // of each loss: (p/the batch's least p)^−Beta, and 1 if uniform

	places  []int
	offsets []uint32  // of those rows
	masses  []float64 // where the draws fell in the total priority
}

// New returns an empty buffer for an environment.
func New(spec env.Spec, s Settings) (*Buffer, error) {
	s.Steps = max(1, s.Steps)
	b := &Buffer{settings: s, obs: spec.Observation.Dim(), actions: spec.Action.Dim(), highest: 1}
	b.width = 2*b.obs + b.actions + 2
	if most := maxBytes / 4 / b.width; s.Capacity < 1 || s.Capacity > most {
		return nil, input.Errorf("a replay of this environment holds 1 to %d transitions (2 GiB), not %d",
			most, s.Capacity)
	}
	b.grow(0)
	return b, nil
}

// room is the number of rows to allocate for n. The sizes count down from the capacity, so that the last copy is
// of a quarter of it.
func (b *Buffer) room(n int) int {
	rows := b.settings.Capacity
	for rows/growth >= max(n, firstRoom) {
		rows /= growth
	}
	return rows
}

// grow makes room for n rows, and keeps those that are there.
func (b *Buffer) grow(n int) {
	old, room := b.rows, b.room(n)
	b.rows = floats(room * b.width)
	copy(b.rows, old)
	if b.settings.Alpha > 0 {
		tree := newSumTree(room)
		if b.priorities != nil {
			copy(tree.levels[0], b.priorities.levels[0])
			tree.sumAll()
		}
		b.priorities = tree
	}
}

// Memory is the bytes that the buffer takes after so many transitions.
func (b *Buffer) Memory(transitions int) int64 {
	perRow := 4 * b.width
	if b.priorities != nil {
		perRow += 10 // a leaf, and its share of the nodes
	}
	return int64(b.room(transitions)) * int64(perRow)
}

// Len is the number of transitions that can be drawn.
func (b *Buffer) Len() int { return min(b.added, b.settings.Capacity) }

// Add copies a transition. It can be drawn once its n steps, or its episode, are over.
func (b *Buffer) Add(t env.Transition) {
	b.open = append(b.open, t.Obs[:b.obs]...)
	b.open = append(b.open, t.Next[:b.obs]...)
	b.open = append(append(b.open, t.Action[:b.actions]...), 0, 1)
	gamma := float32(b.settings.Gamma)
	if t.Terminated {
		gamma = 0
	}
	for end := b.width; end <= len(b.open); end += b.width {
		reward, discount := &b.open[end-2], &b.open[end-1]
		*reward += *discount * float32(t.Reward)
		*discount *= gamma
	}
	for len(b.open) == b.settings.Steps*b.width || len(b.open) > 0 && (t.Terminated || t.Truncated) {
		copy(b.open[b.obs:2*b.obs], t.Next)
		b.store(b.open[:b.width])
		b.open = b.open[:copy(b.open, b.open[b.width:])]
	}
}

func (b *Buffer) store(row []float32) {
	place := b.added % b.settings.Capacity
	if place*b.width == len(b.rows) {
		b.grow(place + 1)
	}
	copy(b.rows[place*b.width:], row)
	if b.priorities != nil {
		b.priorities.set(place, b.highest)
	}
	b.added++
}

// Sample draws n transitions, with replacement. The buffer must not be empty.
func (b *Buffer) Sample(n int, rng *rand.Rand) *Batch {
	if b.Len() == 0 {
		panic("replay: Sample from an empty buffer")
	}
	if len(b.batch.places) != n {
		b.batch = b.newBatch(n)
	}
	if b.priorities != nil {
		b.drawByPriority(rng)
	} else {
		for i := range b.batch.places {
			b.batch.places[i] = rng.IntN(b.Len())
		}
	}
	b.gather()
	return &b.batch
}

// floats returns n zeros, with the spare capacity that [kernel.Gather] needs.
func floats(n int) []float32 { return kernel.Aligned[float32](n + kernel.Pad)[:n] }

func (b *Buffer) newBatch(n int) Batch {
	return Batch{
		Obs: floats(n * b.obs), Action: floats(n * b.actions), Next: floats(n * b.obs),
		Reward: floats(n), Discount: floats(n), Weight: slices.Repeat([]float32{1}, n),
		places: make([]int, n), offsets: make([]uint32, n), masses: make([]float64, n),
	}
}

// gather copies the rows in short runs, and fetches ahead. A processor drops most of a longer burst of prefetches.
func (b *Buffer) gather() {
	const run, ahead = 16, 48
	offsets := b.batch.offsets
	for i, place := range b.batch.places {
		offsets[i] = uint32(place * b.width) //nolint:gosec // maxBytes keeps it small
	}
	n, reach := len(offsets), max(b.width, b.obs+kernel.Pad) // as far as Gather reads
	kernel.Fetch(b.rows, offsets[:min(n, ahead)], reach)
	for first := 0; first < n; first += run {
		b.copyRows(first, min(n, first+run))
		kernel.Fetch(b.rows, offsets[min(n, first+ahead):min(n, first+ahead+run)], reach)
	}
}

func (b *Buffer) copyRows(first, end int) {
	batch, obs, actions, width := &b.batch, b.obs, b.actions, b.width
	for i := first; i < end; i++ {
		row := b.rows[batch.offsets[i]:][:width]
		batch.Reward[i], batch.Discount[i] = row[width-2], row[width-1]
		for j, a := range row[2*obs : width-2] {
			batch.Action[i*actions+j] = a
		}
	}
	kernel.Gather(batch.Obs[first*obs:end*obs], b.rows, batch.offsets[first:end])
	kernel.Gather(batch.Next[first*obs:end*obs], b.rows[obs:], batch.offsets[first:end])
}
