package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var amd64 = architecture{
	name: "amd64",
	levels: []level{
		{Name: "AVX512", Bytes: 64, Sums: 24, Widest: 4, Reach: 3, Marked: 1},
		{Name: "AVX2", Bytes: 32, Sums: 12, Widest: 4, Reach: 3, Marked: 1},
	},
	assemble: assembleX86,
}

// avo hands out registers 16 to 31 when the first 16 run out, which a processor with only AVX2 cannot run.
var needsAVX512 = regexp.MustCompile(`Requires:.*AVX512|\b[XY](1[6-9]|[23]\d)\b`)

func assembleX86(path string, functions []function) error {
	for _, f := range functions {
		TEXT(f.symbol(), NOSPLIT, f.signature)
		f.emit(&x86{wide: f.level.Bytes == 64, double: f.size() == 8, words: []reg.GPVirtual{nil}})
		VZEROUPPER()
		RET()
	}
	os.Args = []string{"gen", "-out", path}
	Generate()
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, body, _ := strings.Cut(string(text), "\n") // avo's header differs from one run to the next
	for function := range strings.SplitSeq(body, "\n// func ") {
		name, _, _ := strings.Cut(function, "(")
		if strings.HasSuffix(name, "AVX2") && needsAVX512.MatchString(function) {
			return fmt.Errorf("%s needs AVX-512: does it keep more than 16 vectors?", name)
		}
	}
	return os.WriteFile(path, []byte(header+body), 0o644)
}

// An x86 is the machine for AVX2 and AVX-512. It leaves the registers and the text to avo.
type x86 struct {
	wide, double bool
	vecs         []reg.VecVirtual
	words        []reg.GPVirtual
}

func (m *x86) op(x operand) Op {
	switch x := x.(type) {
	case vec:
		return m.vecs[x]
	case word:
		return m.words[x]
	case int:
		return I32(x)
	case arg:
		param, err := Param(string(x)).Resolve()
		check(err)
		return param.Addr
	case mem:
		address := Mem{Base: m.words[x.base], Disp: x.offset}
		if x.index != 0 {
			address.Index, address.Scale = m.words[x.index], uint8(x.scale)
		}
		return address
	}
	panic(fmt.Sprintf("%T is no operand", x))
}

// pick emits the instruction for m's precision.
func (m *x86) pick(single, double func(...Op), operands ...operand) {
	var ops []Op
	for _, x := range operands {
		ops = append(ops, m.op(x))
	}
	if m.double {
		double(ops...)
	} else {
		single(ops...)
	}
}

func (m *x86) Vec() vec {
	if m.wide {
		m.vecs = append(m.vecs, ZMM())
	} else {
		m.vecs = append(m.vecs, YMM())
	}
	return vec(len(m.vecs) - 1)
}

func (m *x86) Zero() vec {
	x := m.Vec()
	VXORPS(m.op(x), m.op(x), m.op(x))
	return x
}

func (m *x86) Load(from operand) vec {
	x := m.Vec()
	VMOVUPS(m.op(from), m.op(x))
	return x
}

func (m *x86) broadcast(from operand) vec {
	x := m.Vec()
	m.pick(VBROADCASTSS, VBROADCASTSD, from, x)
	return x
}

func (m *x86) Store(to mem, x vec)    { VMOVUPS(m.op(x), m.op(to)) }
func (m *x86) Broadcast(from mem) vec { return m.broadcast(from) }
func (m *x86) Scalar(name string) vec { return m.broadcast(arg(name)) }
func (m *x86) Factor(from mem) vec    { return m.broadcast(from) }
func (m *x86) Prefetch(from mem)      { PREFETCHT1(m.op(from)) }
func (m *x86) Sqrt(dst, a vec)        { m.pick(VSQRTPS, VSQRTPD, a, dst) }

var x86Arithmetic = [...]struct{ single, double func(...Op) }{
	add: {VADDPS, VADDPD}, sub: {VSUBPS, VSUBPD}, mul: {VMULPS, VMULPD}, div: {VDIVPS, VDIVPD},
	maximum: {VMAXPS, VMAXPD}, minimum: {VMINPS, VMINPD},
	mulAdd: {VFMADD231PS, VFMADD231PD}, mulSub: {VFNMADD231PS, VFNMADD231PD},
}

func (m *x86) Arithmetic(op operation, dst, a vec, b operand) {
	m.pick(x86Arithmetic[op].single, x86Arithmetic[op].double, b, a, dst)
}

func (m *x86) Horner(x, a, b vec) vec {
	m.pick(VFMADD213PS, VFMADD213PD, b, a, x)
	return x
}

func (m *x86) ScaleUnlessPositive(x, slope vec, y mem, zero vec) {
	const atLeast = 0x1d
	if m.wide {
		off := K()
		VCMPPS(U8(atLeast), m.op(y), m.op(zero), off)
		VMULPS(m.op(slope), m.op(x), off, m.op(x))
		return
	}
	off, scaled := m.Vec(), m.Vec()
	VCMPPS(U8(atLeast), m.op(y), m.op(zero), m.op(off))
	m.Arithmetic(mul, scaled, x, slope)
	VBLENDVPS(m.op(off), m.op(scaled), m.op(x), m.op(x))
}

func (m *x86) Butterfly(stage int, a, b vec) (low, high vec) {
	low, high = m.Vec(), m.Vec()
	x, y, lo, hi := m.op(a), m.op(b), m.op(low), m.op(high)
	switch {
	case stage == 0:
		VUNPCKLPS(y, x, lo)
		VUNPCKHPS(y, x, hi)
	case stage == 1:
		VUNPCKLPD(y, x, lo)
		VUNPCKHPD(y, x, hi)
	case m.wide:
		VSHUFF32X4(U8(0x88), y, x, lo)
		VSHUFF32X4(U8(0xdd), y, x, hi)
	default:
		VPERM2F128(U8(0x20), y, x, lo)
		VPERM2F128(U8(0x31), y, x, hi)
	}
	return low, high
}

func (m *x86) Marker(zero vec) func(xs []vec, bits mem) {
	const unequalOrNaN = 4
	if m.wide {
		return func(xs []vec, bits mem) {
			k := K()
			VCMPPS(U8(unequalOrNaN), m.op(xs[0]), m.op(zero), k)
			KMOVW(k, m.op(bits))
		}
	}
	return func(xs []vec, bits mem) {
		nonzero, r := YMM(), GP32()
		VCMPPS(U8(unequalOrNaN), m.op(xs[0]), m.op(zero), nonzero)
		VMOVMSKPS(nonzero, r)
		MOVB(r.As8L(), m.op(bits))
	}
}

func (m *x86) Gater(zero vec) func(xs []vec, bits mem) {
	if m.wide {
		return func(xs []vec, bits mem) {
			k := K()
			KMOVW(m.op(bits), k)
			VBLENDMPS(m.op(xs[0]), m.op(zero), k, m.op(xs[0]))
		}
	}
	// With the byte in every byte, shifting lane j by 7 − j brings bit j to its sign.
	packed, shifts := GP64(), YMM()
	MOVQ(U64(0x0001020304050607), packed)
	VMOVQ(packed, shifts.AsX())
	VPMOVZXBD(shifts.AsX(), shifts)
	return func(xs []vec, bits mem) {
		signs := YMM()
		VPBROADCASTB(m.op(bits), signs)
		VPSLLVD(shifts, signs, signs)
		VBLENDVPS(signs, m.op(xs[0]), m.op(zero), m.op(xs[0]))
	}
}

func (m *x86) Word() word {
	m.words = append(m.words, GP64())
	return word(len(m.words) - 1)
}

func (m *x86) load(from gotypes.Component) word {
	r := m.Word()
	Load(from, m.words[r])
	return r
}

func (m *x86) Param(name string) word      { return m.load(Param(name)) }
func (m *x86) Base(name string) word       { return m.load(Param(name).Base()) }
func (m *x86) Len(name string) word        { return m.load(Param(name).Len()) }
func (m *x86) Clear(r word)                { XORQ(m.op(r), m.op(r)) }
func (m *x86) Move(dst, src word)          { MOVQ(m.op(src), m.op(dst)) }
func (m *x86) Address(dst word, of mem)    { LEAQ(m.op(of), m.op(dst)) }
func (m *x86) Increase(r word, by operand) { ADDQ(m.op(by), m.op(r)) }
func (m *x86) Decrease(r, by word)         { SUBQ(m.op(by), m.op(r)) }

func (m *x86) LoadUint32(from mem) word {
	r := m.Word()
	MOVL(m.op(from), m.words[r].As32())
	return r
}

func (m *x86) ShiftLeft(dst, src word, bits int) {
	if dst == src {
		SHLQ(U8(bits), m.op(dst))
	} else {
		RORXQ(U8(64-bits), m.op(src), m.op(dst))
	}
}

func (m *x86) Times(r word, n int) word {
	product := m.Word()
	IMUL3Q(U8(n), m.op(r), m.op(product))
	return product
}

func (m *x86) Label(name string)        { Label(name) }
func (m *x86) Compare(x operand, n int) { CMPQ(m.op(x), I32(n)) }

func (m *x86) Jump(when condition, label string) {
	[]func(Op){always: JMP, less: JL, greater: JG, unequal: JNE}[when](LabelRef(label))
}

func (m *x86) While(count word, step int, body func()) {
	top, end := label("loop"), label("done")
	m.Compare(count, step)
	JL(LabelRef(end))
	Label(top)
	body()
	SUBQ(I32(step), m.op(count))
	m.Compare(count, step)
	JGE(LabelRef(top))
	Label(end)
}

func (m *x86) Repeat(count word, body func()) {
	step := label("step")
	Label(step)
	body()
	DECQ(m.op(count))
	JNZ(LabelRef(step))
}

func (m *x86) EachBit(masks word, n int, body func(k word)) {
	mask, k := GP64(), m.Word()
	MOVQ(m.op(at(masks, 0)), mask)
	for i := 1; i < n; i++ {
		ORQ(m.op(at(masks, 8*i)), mask)
	}
	step, done := label("step"), label("done")
	TESTQ(mask, mask)
	JZ(LabelRef(done))
	Label(step)
	TZCNTQ(mask, m.op(k))
	body(k)
	BLSRQ(mask, mask)
	JNZ(LabelRef(step))
	Label(done)
}
