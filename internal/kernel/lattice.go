package kernel

import "unsafe"

// The lattice kernels work on blocks. A strip is 64 bytes: one number for each of Lanes quasimomenta. A row is the
// four strips Re c, Im c, Re d, Im d of one momentum order, and a block is a row for each order, from the lowest.
// Orders are symmetric about 0, and order n has the momentum p = q + 2n.

// Float is a precision that the lattice kernels have.
type Float interface{ float32 | float64 }

// Lanes is the count of numbers in a strip.
func Lanes[T Float]() int { return 64 / int(unsafe.Sizeof(T(0))) }

// Row is the count of numbers in a row.
func Row[T Float]() int { return 4 * Lanes[T]() }

// KickBand is the count of orders that a kick reaches on either side.
func KickBand[T Float]() int {
	if Lanes[T]() == 16 {
		return 3
	}
	return 4
}

// head is the address of s, which must hold n numbers, as that of its real type U.
func head[U, T Float](s []T, n int) *U {
	_ = s[n-1]
	return (*U)(unsafe.Pointer(&s[0])) //nolint:gosec // callers choose U by the size of T
}

// Kick sets row n of dst to Σ taps[|m|]·src[n+m]. The block src has KickBand more rows at each end.
// Taps are complex, with the real part first.
func Kick[T Float](dst, src, taps []T) {
	orders, band := len(dst)/Row[T](), KickBand[T]()
	padded := len(dst) + 2*band*Row[T]()
	if Lanes[T]() == 16 {
		kick32(head[float32](dst, 1), head[float32](src, padded), head[float32](taps, 2*band+2), orders)
	} else {
		kick64(head[float64](dst, 1), head[float64](src, padded), head[float64](taps, 2*band+2), orders)
	}
}

// Drift sets (c, d) of dst to z·(c, d − i·weight·p·c) of src, with z = free[n]·turns[n]. For each order, free
// holds two strips and turns two numbers.
func Drift[T Float](dst, src, free, turns, q []T, weight T) {
	n, orders, lanes := len(dst), len(dst)/Row[T](), Lanes[T]()
	first := weight * T(1-orders)
	if lanes == 16 {
		drift32(head[float32](dst, n), head[float32](src, n), head[float32](free, n/2), head[float32](turns, 2*orders),
			head[float32](q, lanes), orders, float32(first), float32(2*weight), float32(weight))
	} else {
		drift64(head[float64](dst, n), head[float64](src, n), head[float64](free, n/2), head[float64](turns, 2*orders),
			head[float64](q, lanes), orders, float64(first), float64(2*weight), float64(weight))
	}
}

// Couple takes i·(near·(c[n−1] + c[n+1]) + far·(c[n−2] + c[n+2])) from each d[n], in a block padded as for Kick.
func Couple[T Float](padded []T, near, far T) {
	orders := len(padded)/Row[T]() - 2*KickBand[T]()
	rows := padded[(KickBand[T]()-2)*Row[T]():]
	if Lanes[T]() == 16 {
		couple32(head[float32](rows, 1), orders, float32(near), float32(far))
	} else {
		couple64(head[float64](rows, 1), orders, float64(near), float64(far))
	}
}

// Torque adds scale·Σ n·Im(c̄_a·d_b + d̄_a·c_b) over the orders of two blocks to the strip sum.
func Torque(sum, a, b []float32, scale float32) {
	orders := len(a) / row32
	torque(head[float32](sum, lanes32), &a[0], head[float32](b, len(a)), orders, -scale*float32(orders/2), scale)
}

// A Sparsity says which entries of a matrix over the orders are stored, and where.
type Sparsity struct {
	plan            []uint32 // for each row a count, then as many offsets of an entry and of its column, in 4 bytes
	orders, entries int
}

// NewSparsity takes, for each row and column, the index of the stored entry, or −1 for a zero.
func NewSparsity(index [][]int) Sparsity {
	s := Sparsity{orders: len(index)}
	for _, columns := range index {
		count := len(s.plan)
		s.plan = append(s.plan, 0)
		for column, entry := range columns[:len(index)] {
			if entry >= 0 {
				//nolint:gosec // a few thousand at most
				s.plan = append(s.plan, uint32(entry*row32), uint32(column*row32))
				s.plan[count]++
				s.entries = max(s.entries, entry+1)
			}
		}
	}
	return s
}

// Propagate sets (c, d) of dst to (U·c, U·d + weight·A·c) of src.
// An entry of matrix is a row: U in place of c, and A of d.
func Propagate[T Float](dst, src, matrix []T, s *Sparsity, weight T) {
	n, stored := s.orders*Row[T](), s.entries*Row[T]()
	if Lanes[T]() == 16 {
		propagate32(head[float32](dst, n), head[float32](src, n), head[float32](matrix, stored), &s.plan[0], s.orders,
			float32(weight))
	} else {
		propagate64(head[float64](dst, n), head[float64](src, n), head[float64](matrix, stored), &s.plan[0], s.orders,
			float64(weight))
	}
}

// Moments sums over the blocks of state, lane by lane; q has a strip for each block. Row n of sums gets |c|²,
// Re(c̄·d) and the two parts of c̄_n·c_(n+1), which mean nothing for the last order. One more row gets, summed
// over the orders too, |e|², Im(c̄·e) and Re(c̄·d)²/|c|², where e = d − i·weight·p·c. The state ends with a spare row.
func Moments(sums, state, q []float32, weight float32) {
	const tiny = 1e-30 // keeps an empty order from dividing by zero
	orders, blocks := len(sums)/row32-1, len(q)/lanes32
	moments(&sums[0], head[float32](state, (blocks*orders+1)*row32), &q[0], orders, blocks,
		weight*float32(1-orders), 2*weight, weight, tiny)
}

const (
	lanes32 = 16
	row32   = 4 * lanes32
)
