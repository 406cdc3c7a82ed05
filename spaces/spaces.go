package spaces

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// A Space is a set of values of one length.
type Space interface {
	// Dim is the length of a value.
	Dim() int
	Contains(x []float32) bool
	// Sample writes a random value to dst.
	Sample(dst []float32, rng *rand.Rand)
}

// Discrete is the whole numbers 0 … N−1.
type Discrete struct{ N int }

// Dim is 1.
func (Discrete) Dim() int { return 1 }

// Contains reports whether x is one whole number in range.
func (d Discrete) Contains(x []float32) bool {
	return len(x) == 1 && x[0] >= 0 && x[0] < float32(d.N) && x[0] == float32(int(x[0]))
}

// Sample draws uniformly.
func (d Discrete) Sample(dst []float32, rng *rand.Rand) { dst[0] = float32(rng.IntN(d.N)) }

func (d Discrete) String() string { return fmt.Sprintf("Discrete(%d)", d.N) }

// Box is the vectors with Low[i] ≤ x[i] ≤ High[i]. A bound may be infinite.
type Box struct{ Low, High []float32 }

// NewBox returns a box with the same bounds in each of dim dimensions.
func NewBox(dim int, low, high float32) Box {
	return Box{slices.Repeat([]float32{low}, dim), slices.Repeat([]float32{high}, dim)}
}

// Dim is the number of bounds.
func (b Box) Dim() int { return len(b.Low) }

// Contains reports whether x is within the bounds. NaN never is.
func (b Box) Contains(x []float32) bool {
	if len(x) != len(b.Low) {
		return false
	}
	for i, v := range x {
		if !(v >= b.Low[i] && v <= b.High[i]) {
			return false
		}
	}
	return true
}

// Sample draws uniformly between finite bounds, exponentially from a single one, and normally without any.
func (b Box) Sample(dst []float32, rng *rand.Rand) {
	for i := range b.Low {
		low, high := float64(b.Low[i]), float64(b.High[i])
		switch below, above := !math.IsInf(low, 0), !math.IsInf(high, 0); {
		case below && above:
			dst[i] = float32(low + (high-low)*rng.Float64())
		case below:
			dst[i] = float32(low + rng.ExpFloat64())
		case above:
			dst[i] = float32(high - rng.ExpFloat64())
		default:
			dst[i] = float32(rng.NormFloat64())
		}
	}
}

// FromUnit maps u from [−1, 1] onto the box, and clamps what falls outside. A coordinate that lacks
// a bound is only clamped. dst may be u.
func (b Box) FromUnit(dst, u []float32) {
	for i, x := range u {
		middle, half := b.extent(i)
		dst[i] = min(max(middle+half*x, b.Low[i]), b.High[i])
	}
}

// ToUnit is the inverse of FromUnit. dst may be x.
func (b Box) ToUnit(dst, x []float32) {
	for i := range x {
		middle, half := b.extent(i)
		dst[i] = (x[i] - middle) / half
	}
}

func (b Box) extent(i int) (middle, half float32) {
	half = b.High[i]/2 - b.Low[i]/2
	if half == 0 || half > math.MaxFloat32 {
		return 0, 1
	}
	return b.Low[i] + half, half
}

func (b Box) String() string { return fmt.Sprintf("Box(%d)", b.Dim()) }
