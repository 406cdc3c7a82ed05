package lattice

import (
	"sync"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

// A sharedCache keeps tables that steppers have in common. It starts over when it holds more than sharedBytes.
type sharedCache[K comparable, V any] struct {
	lock   sync.Mutex
	values map[K]V
	bytes  int
}

// sharedBytes has room for a packet's step propagators at each of the depths that episodes draw.
const sharedBytes = 192 << 20

// get returns the value for key. Where there is none yet, build makes it, and says how many bytes it takes.
func (c *sharedCache[K, V]) get(key K, build func() (V, int)) V {
	c.lock.Lock()
	defer c.lock.Unlock()
	value, known := c.values[key]
	if known {
		return value
	}
	if c.values == nil || c.bytes > sharedBytes || len(c.values) >= 1024 {
		c.values, c.bytes = map[K]V{}, 0
	}
	value, bytes := build()
	c.values[key], c.bytes = value, c.bytes+bytes
	return value
}

// A typedKey tells the precisions apart by their lanes.
type typedKey struct {
	stepKey
	lanes int
}

type blochKey struct {
	depth float64
	reach int
}

// With these, many environments still fit in the processor's cache, and a new stepper at a known depth is quick.
var (
	stepPropagators sharedCache[typedKey, any]
	blochStates     sharedCache[blochKey, Bloch]
)

func sharedPropagator[T kernel.Float](key stepKey) *stepPropagator[T] {
	return stepPropagators.get(typedKey{key, kernel.Lanes[T]()}, func() (any, int) {
		p := newStepPropagator[T](key)
		return p, len(p.matrices) * 64 / kernel.Lanes[T]()
	}).(*stepPropagator[T])
}

func sharedBloch(depth float64, reach int) Bloch {
	return blochStates.get(blochKey{depth, reach}, func() (Bloch, int) {
		b := newBloch(depth, reach)
		return b, 8 * len(b.states) * len(b.states)
	})
}
