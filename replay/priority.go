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
			b.priorities.set(place, p)
			b.highest = max(b.highest, p)
		}
	}
}

// drawByPriority takes one transition from each of n equal shares of the total priority.
func (b *Buffer) drawByPriority(rng *rand.Rand) {
	places, leaves := b.batch.places, b.priorities.levels[0]
	share, least := b.priorities.total()/float64(len(places)), math.Inf(1)
	for i := range places {
		places[i] = min(b.priorities.find((float64(i)+rng.Float64())*share), b.Len()-1)
		least = min(least, leaves[places[i]])
	}
	for i, place := range places {
		b.batch.Weight[i] = float32(power(least/leaves[place], b.settings.Beta))
	}
}

// power is math.Pow for x > 0, at half the cost.
func power(x, y float64) float64 { return math.Exp(y * math.Log(x)) }

// fan is the number of a node's children: one cache line.
const fan = 8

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

func (t *sumTree) set(i int, value float64) {
	for _, level := range t.levels[:len(t.levels)-1] {
		level[i] = value
		i /= fan
		c := (*[fan]float64)(level[i*fan:])
		value = (c[0] + c[1] + (c[2] + c[3])) + (c[4] + c[5] + (c[6] + c[7]))
	}
	t.levels[len(t.levels)-1][0] = value
}

// find returns the leaf whose span holds mass. Rounding can carry it past the last leaf in use.
func (t *sumTree) find(mass float64) (i int) {
	for depth := len(t.levels) - 2; depth >= 0; depth-- {
		level := t.levels[depth]
		i = min(i*fan, len(level)-fan)
		var before [fan]float64
		passed := 0
		for j, child := range level[i:][:fan-1] {
			if before[j+1] = before[j] + child; before[j+1] <= mass {
				passed++
			}
		}
		mass -= before[passed]
		i += passed
	}
	return i
}
