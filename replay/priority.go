package replay

import (
	"math"
	"math/rand/v2"
)

// leastError keeps a transition that is predicted exactly from never being drawn again.
const leastError = 1e-6

// Prioritize takes the error of each transition in the last batch, before the next Add. A uniform buffer ignores it.
func (b *Buffer) Prioritize(errors []float32) {
	if b.priorities == nil {
		return
	}
	for i, place := range b.batch.places {
		p := power(math.Abs(float64(errors[i]))+leastError, b.settings.Alpha)
		if p < math.MaxFloat32 { // NaN or infinity would spoil every sum above it
			b.priorities.levels[0][place] = p
			b.highest = max(b.highest, p)
		}
	}
	b.priorities.sumAbove(b.batch.places...)
}

// drawByPriority takes one transition from each of n equal shares of the total priority.
func (b *Buffer) drawByPriority(rng *rand.Rand) {
	places, leaves := b.batch.places, b.priorities.levels[0]
	share, least := b.priorities.total()/float64(len(places)), math.Inf(1)
	for i := range places {
		b.batch.masses[i] = (float64(i) + rng.Float64()) * share
	}
	b.priorities.find(places, b.batch.masses)
	for i := range places {
		places[i] = min(places[i], b.Len()-1)
		least = min(least, leaves[places[i]])
	}
	for i, place := range places {
		b.batch.Weight[i] = float32(power(least/leaves[place], b.settings.Beta))
	}
}

// power is math.Pow for x > 0, at half the cost.
func power(x, y float64) float64 { return math.Exp(y * math.Log(x)) }

// fan is the number of a node's children: one cache line.
const fan, fanBits = 1 << 3, 3

// A sumTree finds a leaf by the sum of those before it. A node is always summed afresh from its children,
// so rounding does not build up, and the leaves alone decide the whole.
type sumTree struct {
	levels [][]float64 // from the leaves to the root
}

func newSumTree(leaves int) *sumTree {
	t := &sumTree{}
	for nodes := leaves; len(t.levels) == 0 || nodes > 1; {
		nodes = (nodes + fan - 1) / fan
		t.levels = append(t.levels, make([]float64, nodes*fan))
	}
	t.levels = append(t.levels, make([]float64, 1))
	return t
}

func (t *sumTree) total() float64 { return t.levels[len(t.levels)-1][0] }

func (t *sumTree) set(leaf int, value float64) {
	t.levels[0][leaf] = value
	t.sumAbove(leaf)
}

// sumAll renews every node.
func (t *sumTree) sumAll() {
	for leaf := 0; leaf < len(t.levels[0]); leaf += fan {
		t.sumAbove(leaf)
	}
}

// sumAbove renews the nodes over leaves that have changed.
func (t *sumTree) sumAbove(leaves ...int) {
	for depth, level := range t.levels[1:] {
		children, last := t.levels[depth], -1
		for _, leaf := range leaves {
			if i := leaf >> (fanBits * (depth + 1)); i != last { // neighbours share their upper nodes
				c := (*[fan]float64)(children[i*fan:])
				level[i], last = (c[0]+c[1]+(c[2]+c[3]))+(c[4]+c[5]+(c[6]+c[7])), i
			}
		}
	}
}

// find sets each of places to the leaf whose span holds its mass, and uses the masses up. Rounding can carry one
// past the last leaf in use. They descend together and without branches, so that their waits overlap.
func (t *sumTree) find(places []int, masses []float64) {
	clear(places)
	for depth := len(t.levels) - 2; depth >= 0; depth-- {
		level := t.levels[depth]
		for i, mass := range masses {
			first := min(places[i]*fan, len(level)-fan)
			c := (*[fan]float64)(level[first:])
			two, four := c[0]+c[1], c[0]+c[1]+(c[2]+c[3])
			six := four + (c[4] + c[5])
			before := [fan]float64{0, c[0], two, two + c[2], four, four + c[4], six, six + c[6]}
			passed := count(c[0] <= mass) + count(two <= mass) + count(before[3] <= mass) + count(four <= mass) +
				count(before[5] <= mass) + count(six <= mass) + count(before[7] <= mass)
			places[i], masses[i] = first+passed, mass-before[passed]
		}
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
