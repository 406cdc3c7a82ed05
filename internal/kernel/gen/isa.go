package main

import "fmt"

// A level is an instruction set, as kernel.Level names it.
type level struct {
	Name  string
	Bytes int // in a vector

	// The shape of a product's tile.
	Sums   int // the most vectors in all
	Widest int // the most vectors in a row
	Reach  int // the rows of A that one pointer and one stride can address
	Marked int // the vectors whose marks are stored together
}

// An isa is what a kernel is written against: a level, a precision, and the back end that emits them.
type isa struct {
	machine
	level
	Size int // bytes in a number
}

// Lanes is the count of numbers in a vector.
func (v isa) Lanes() int { return v.Bytes / v.Size }

type (
	vec  int    // a vector register, of which there is no end
	word int    // an integer register, likewise; 0 is none
	arg  string // an integer parameter, where it lies on the stack

	// An operand is a vec or a mem for vector instructions, and an int, a word or an arg for the others.
	operand any
)

// A mem is the address base + index·scale + offset.
type mem struct {
	base, index   word
	scale, offset int
}

func at(base word, offset int) mem { return mem{base: base, offset: offset} }

func indexed(base, index word, scale int) mem { return mem{base: base, index: index, scale: scale} }

func (m mem) plus(offset int) mem {
	m.offset += offset
	return m
}

// A machine emits one function. Its methods take the destination first, and those with a result make a new register.
type machine interface {
	vectors
	integers
	branches
}

type vectors interface {
	Vec() vec
	Zero() vec
	Load(from operand) vec
	Store(to mem, x vec)
	// Broadcast and Scalar fill a vector with a number in memory, and with a parameter.
	Broadcast(from mem) vec
	Scalar(name string) vec
	// Factor is a cheaper Broadcast, whose result may only be multiplied by a whole vector.
	Factor(from mem) vec
	Prefetch(from mem)

	Arithmetic(op operation, dst, a vec, b operand)
	Sqrt(dst, a vec)
	// Horner returns x·a + b, and may overwrite x.
	Horner(x, a, b vec) vec
	// ScaleUnlessPositive multiplies x by slope in the lanes where y ≤ 0.
	ScaleUnlessPositive(x, slope vec, y mem, zero vec)

	// Butterfly shuffles pairs of vectors, Lanes of them in all, until each lane holds numbers from only one.
	// Keeping both halves of every pair transposes them; adding the halves gives their sums.
	Butterfly(stage int, a, b vec) (low, high vec)
	// Marker returns what stores a bit for each lane of Marked vectors, set unless the lane is zero.
	Marker(zero vec) func(xs []vec, bits mem)
	// Gater returns what clears the lanes whose bits are clear.
	Gater(zero vec) func(xs []vec, bits mem)
}

type integers interface {
	Word() word
	// Param loads an integer or a pointer, and Base and Len the parts of a slice.
	Param(name string) word
	Base(name string) word
	Len(name string) word
	LoadUint32(from mem) word
	Clear(r word)
	Move(dst, src word)
	Address(dst word, of mem)
	Increase(r word, by operand)
	Decrease(r, by word)
	// ShiftLeft may rotate instead, so no set bit may leave.
	ShiftLeft(dst, src word, bits int)
	Times(r word, n int) word
}

type branches interface {
	Label(name string)
	Compare(x operand, n int)
	Jump(when condition, label string)
	// While emits: for count >= step { body(); count -= step }. The body may not read count.
	While(count word, step int, body func())
	// Repeat emits a loop that uses up count, which is at least 1.
	Repeat(count word, body func())
	// EachBit emits a loop over the bits set in any of n 64-bit masks, from the lowest. The body may overwrite k.
	EachBit(masks word, n int, body func(k word))
}

type condition int

const (
	always condition = iota
	less
	greater
	unequal
)

type operation int

const (
	add operation = iota
	sub
	mul
	div
	maximum
	minimum
	mulAdd
	mulSub
)

func (v isa) Add(dst, a vec, b operand) { v.Arithmetic(add, dst, a, b) }
func (v isa) Sub(dst, a vec, b operand) { v.Arithmetic(sub, dst, a, b) }
func (v isa) Mul(dst, a vec, b operand) { v.Arithmetic(mul, dst, a, b) }
func (v isa) Div(dst, a vec, b operand) { v.Arithmetic(div, dst, a, b) }

// Max and Min give NaN if b is NaN.
func (v isa) Max(dst, a vec, b operand) { v.Arithmetic(maximum, dst, a, b) }
func (v isa) Min(dst, a vec, b operand) { v.Arithmetic(minimum, dst, a, b) }

// MulAdd is sum += a·b, and MulSub is sum −= a·b.
func (v isa) MulAdd(sum, a vec, b operand) { v.Arithmetic(mulAdd, sum, a, b) }
func (v isa) MulSub(sum, a vec, b operand) { v.Arithmetic(mulSub, sum, a, b) }

func (v isa) advance(bytes int, pointers ...word) {
	for _, p := range pointers {
		v.Increase(p, bytes)
	}
}

// copyOf returns a new register that holds r.
func (v isa) copyOf(r word) word {
	c := v.Word()
	v.Move(c, r)
	return c
}

// inBytes turns a count of float32s into one of bytes.
func (v isa) inBytes(count word) word {
	v.ShiftLeft(count, count, 2)
	return count
}

// each emits body for every whole vector in the named slices, whose length is that of the first.
func (v isa) each(slices []string, body func(at []mem)) {
	left, offset := v.Len(slices[0]), v.Word()
	v.Clear(offset)
	var at []mem
	for _, name := range slices {
		at = append(at, indexed(v.Base(name), offset, 1))
	}
	v.While(left, v.Lanes(), func() {
		body(at)
		v.advance(v.Bytes, offset)
	})
}

// cases emits body for each value, and runs the one that the named parameter has.
func (v isa) cases(name string, values []int, body func(value int)) {
	end := label("end")
	for _, value := range values {
		next := label("next")
		v.Compare(v.Param(name), value)
		v.Jump(unequal, next)
		body(value)
		v.Jump(always, end)
		v.Label(next)
	}
	v.Label(end)
}

var labels int

// label returns a name that no other label in the file has.
func label(name string) string {
	labels++
	return fmt.Sprint(name, labels)
}
