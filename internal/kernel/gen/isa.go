package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An isa is an instruction set, working on float32 or float64. Its methods take the destination first.
// Their last operand may be in memory.
type isa struct {
	Name      string
	Bytes     int // in a vector
	Registers int
	Size      int // bytes in a number
}

var isas = []isa{{"AVX512", 64, 32, 4}, {"AVX2", 32, 16, 4}}

type vec = reg.VecVirtual

// Float64 is the same instruction set on doubles.
func (v isa) Float64() isa {
	v.Size = 8
	return v
}

// Lanes is the count of numbers in a vector.
func (v isa) Lanes() int { return v.Bytes / v.Size }

func (v isa) wide() bool { return v.Bytes == 64 }

// Vec is a new register.
func (v isa) Vec() vec {
	if v.wide() {
		return ZMM()
	}
	return YMM()
}

// pick emits the instruction for v's precision.
func (v isa) pick(single, double func(...Op), ops ...Op) {
	if v.Size == 4 {
		single(ops...)
	} else {
		double(ops...)
	}
}

// Load copies a vector to a new register.
func (v isa) Load(from Op) vec {
	x := v.Vec()
	VMOVUPS(from, x)
	return x
}

// Broadcast fills a new register with the number in memory.
func (v isa) Broadcast(from Mem) vec {
	x := v.Vec()
	v.pick(VBROADCASTSS, VBROADCASTSD, from, x)
	return x
}

// Scalar fills a new register with the named parameter.
func (v isa) Scalar(name string) vec { return v.Broadcast(address(name)) }

// Zero is a new register of zeros.
func (v isa) Zero() vec {
	x := v.Vec()
	VXORPS(x, x, x)
	return x
}

func (v isa) Store(to Op, x vec)   { VMOVUPS(x, to) }
func (v isa) Add(dst, a vec, b Op) { v.pick(VADDPS, VADDPD, b, a, dst) }
func (v isa) Sub(dst, a vec, b Op) { v.pick(VSUBPS, VSUBPD, b, a, dst) }
func (v isa) Mul(dst, a vec, b Op) { v.pick(VMULPS, VMULPD, b, a, dst) }
func (v isa) Div(dst, a vec, b Op) { v.pick(VDIVPS, VDIVPD, b, a, dst) }
func (v isa) Sqrt(dst vec, a Op)   { v.pick(VSQRTPS, VSQRTPD, a, dst) }

// Max and Min give b if either is NaN.
func (v isa) Max(dst, a vec, b Op) { v.pick(VMAXPS, VMAXPD, b, a, dst) }
func (v isa) Min(dst, a vec, b Op) { v.pick(VMINPS, VMINPD, b, a, dst) }

// MulAdd is sum += a·b, and MulSub is sum −= a·b.
func (v isa) MulAdd(sum, a vec, b Op) { v.pick(VFMADD231PS, VFMADD231PD, b, a, sum) }
func (v isa) MulSub(sum, a vec, b Op) { v.pick(VFNMADD231PS, VFNMADD231PD, b, a, sum) }

// Horner is x = x·a + b.
func (v isa) Horner(x, a vec, b Op) { v.pick(VFMADD213PS, VFMADD213PD, b, a, x) }

// param loads an integer or pointer parameter.
func param(name string) reg.Register { return Load(Param(name), GP64()) }

// address is where a parameter lies on the stack.
func address(name string) Mem {
	param, err := Param(name).Resolve()
	check(err)
	return param.Addr
}

// base loads the address of a slice parameter's first element.
func base(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

var labels int

// label returns a name that no other label has.
func label(name string) string {
	labels++
	return fmt.Sprint(name, labels)
}

// while emits: for count >= step { body(); count -= step }.
func while(count reg.Register, step int, body func()) {
	top, end := label("loop"), label("done")
	CMPQ(count, I32(step))
	JL(LabelRef(end))
	Label(top)
	body()
	SUBQ(I32(step), count)
	CMPQ(count, I32(step))
	JGE(LabelRef(top))
	Label(end)
}
