package main

import (
	"fmt"
	"log"
	"math/bits"
	"os"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

var arm64 = architecture{
	name:     "arm64",
	levels:   []level{{Name: "NEON", Bytes: 16, Sums: 24, Widest: 16, Reach: 2, Marked: 4}},
	assemble: assembleNEON,
}

func assembleNEON(path string, functions []function) error {
	var text strings.Builder
	text.WriteString(header + "\n#include \"textflag.h\"\n")
	for _, f := range functions {
		signature, err := gotypes.ParseSignature(f.signature) // arguments lie as they do on amd64
		if err != nil {
			return err
		}
		m := &neon{params: signature.Params(), precision: precisions[f.size()], factors: map[vec]bool{}}
		m.forget()
		f.emit(m)
		body, err := m.code.text()
		if err != nil {
			return fmt.Errorf("%s: %w", f.symbol(), err)
		}
		fmt.Fprintf(&text, "\n// func %s%s\n", f.symbol(), f.parameters())
		fmt.Fprintf(&text, "TEXT ·%s(SB), NOSPLIT, $0-%d\n%s\tRET\n", f.symbol(), signature.Bytes(), body)
	}
	return os.WriteFile(path, []byte(text.String()), 0o644)
}

// A precision is how instructions spell a size of number.
type precision struct {
	letter, lanes       string // in Go's syntax
	gnuLetter, gnuLanes string
	bit                 uint32 // of a vector opcode
}

var precisions = map[int]precision{4: {"S", "S4", "s", "4s", 0}, 8: {"D", "D2", "d", "2d", 1 << 22}}

// A neon is the machine for arm64.
type neon struct {
	precision
	params    *gotypes.Tuple
	code      listing
	registers int
	factors   map[vec]bool // which hold their number in lane 0 alone

	// These hold until a label, or until a word is overwritten.
	addresses map[mem]word // sums of a base and an index
	unpaired  *access      // the last access to memory, if the next can join it
}

// An access is the load or the store of one vector.
type access struct {
	line  int
	store bool
	at    mem
	x     vec
}

func (m *neon) forget() { m.addresses, m.unpaired = map[mem]word{}, nil }

func (m *neon) emit(format string, args ...any) {
	m.code = append(m.code, instruction{format: format, args: args})
}

// update emits an instruction that overwrites a word.
func (m *neon) update(format string, args ...any) {
	m.forget()
	m.emit(format, args...)
}

// encode emits an instruction that Go's assembler lacks. In its format, T stands for the lanes.
func (m *neon) encode(opcode uint32, format string, registers ...any) {
	format = strings.ReplaceAll(format, "T", m.gnuLanes)
	m.code = append(m.code, instruction{format: format, args: registers, opcode: opcode})
}

// direct returns the same address without an index.
func (m *neon) direct(a mem) mem {
	if a.index == 0 {
		return a
	}
	sum := indexed(a.base, a.index, a.scale)
	if m.addresses[sum] == 0 {
		m.addresses[sum] = m.Word()
		m.emit("ADD R%d<<%d, R%d, R%d", a.index, bits.TrailingZeros(uint(a.scale)), a.base, m.addresses[sum])
	}
	return at(m.addresses[sum], a.offset)
}

// isSum is whether a is a base plus an index, which a load or a store can add by itself.
func (a mem) isSum() bool { return a.scale == 1 && a.offset == 0 }

// whole returns x in a register, with a number in every lane.
func (m *neon) whole(x operand) vec {
	r, ok := x.(vec)
	if !ok {
		return m.Load(x)
	}
	if m.factors[r] {
		log.Fatal("a Factor may only be multiplied by a whole vector")
	}
	return r
}

func (m *neon) Vec() vec { return vec(m.Word()) }

func (m *neon) Zero() vec {
	x := m.Vec()
	m.emit("VMOVI $0, V%d.B16", x)
	return x
}

// pair makes one instruction of this access and the last, if they are neighbours in memory. A load moves up, which
// is safe since its register is new. A store joins only the instruction right before it.
func (m *neon) pair(store bool, a mem, x vec) bool {
	const farthest = 1008
	last := m.unpaired
	if last == nil || last.store != store || last.at.plus(16) != a || last.at.offset > farthest ||
		store && last.line != len(m.code)-1 {
		m.unpaired = &access{len(m.code), store, a, x}
		return false
	}
	format := "FLDPQ %d(R%d), (F%d, F%d)"
	if store {
		format = "FSTPQ (F%[3]d, F%[4]d), %[1]d(R%[2]d)"
	}
	m.code[last.line] = instruction{format: format, args: []any{last.at.offset, a.base, last.x, x}}
	m.unpaired = nil
	return true
}

func (m *neon) Load(from operand) vec {
	x := m.Vec()
	a, ok := from.(mem)
	switch {
	case !ok:
		m.emit("VMOV V%d.B16, V%d.B16", m.whole(from), x)
	case a.isSum():
		m.encode(0x3ce06800, "ldr q%d, [x%d, x%d]", x, a.base, a.index)
	default:
		a = m.direct(a)
		paired := m.pair(false, a, x)
		if !paired {
			m.emit("FMOVQ %d(R%d), F%d", a.offset, a.base, x)
		}
	}
	return x
}

func (m *neon) Store(to mem, x vec) {
	if to.isSum() {
		m.unpaired = nil
		m.encode(0x3ca06800, "str q%d, [x%d, x%d]", m.whole(x), to.base, to.index)
		return
	}
	to = m.direct(to)
	paired := m.pair(true, to, m.whole(x))
	if !paired {
		m.emit("FMOVQ F%d, %d(R%d)", x, to.offset, to.base)
	}
}

func (m *neon) Factor(from mem) vec {
	x := m.Vec()
	m.factors[x] = true
	if from.isSum() {
		m.emit("FMOV%s (R%d)(R%d), F%d", m.letter, from.base, from.index, x)
		return x
	}
	from = m.direct(from)
	m.emit("FMOV%s %d(R%d), F%d", m.letter, from.offset, from.base, x)
	return x
}

// spread copies lane 0 to every lane.
func (m *neon) spread(x vec) vec {
	all := m.Vec()
	m.emit("VDUP V%d.%s[0], V%d.%s", x, m.letter, all, m.lanes)
	return all
}

func (m *neon) Broadcast(from mem) vec { return m.spread(m.Factor(from)) }

func (m *neon) Scalar(name string) vec {
	x := m.Vec()
	m.emit("FMOV%s %s, F%d", m.letter, place(m.params.Lookup(name)), x)
	return m.spread(x)
}

func (m *neon) Prefetch(from mem) {
	from = m.direct(from)
	m.emit("PRFM %d(R%d), PLDL2KEEP", from.offset, from.base)
}

var neonArithmetic = [...]struct {
	name              string
	opcode, byElement uint32
}{
	add: {"fadd", 0x4e20d400, 0}, sub: {"fsub", 0x4ea0d400, 0},
	mul: {"fmul", 0x6e20dc00, 0x4f809000}, div: {"fdiv", 0x6e20fc00, 0},
	maximum: {"fmax", 0x4e20f400, 0}, minimum: {"fmin", 0x4ea0f400, 0},
	mulAdd: {"fmla", 0x4e20cc00, 0x4f801000}, mulSub: {"fmls", 0x4ea0cc00, 0x4f805000},
}

func (m *neon) Arithmetic(op operation, dst, a vec, b operand) {
	is := neonArithmetic[op]
	if is.byElement != 0 {
		if m.factors[a] {
			a, b = m.whole(b), a
		}
		if factor, ok := b.(vec); ok && m.factors[factor] {
			m.encode(is.byElement|m.bit, is.name+" v%d.T, v%d.T, v%d."+m.gnuLetter+"[0]", m.whole(dst), a, factor)
			return
		}
	}
	m.encode(is.opcode|m.bit, is.name+" v%d.T, v%d.T, v%d.T", m.whole(dst), m.whole(a), m.whole(b))
}

func (m *neon) Sqrt(dst, a vec) { m.encode(0x6ea1f800|m.bit, "fsqrt v%d.T, v%d.T", dst, m.whole(a)) }

func (m *neon) Horner(x, a, b vec) vec {
	sum := m.Load(b)
	m.Arithmetic(mulAdd, sum, x, a)
	return sum
}

func (m *neon) ScaleUnlessPositive(x, slope vec, y mem, zero vec) {
	off, scaled := m.Vec(), m.Vec()
	m.encode(0x6e20e400|m.bit, "fcmge v%d.T, v%d.T, v%d.T", off, zero, m.Load(y))
	m.Arithmetic(mul, scaled, x, slope)
	m.emit("VBIT V%d.B16, V%d.B16, V%d.B16", off, scaled, x)
}

func (m *neon) Butterfly(stage int, a, b vec) (low, high vec) {
	low, high = m.Vec(), m.Vec()
	lanes := []string{"S4", "D2"}[stage]
	m.emit("VZIP1 V%d.%s, V%d.%[2]s, V%[4]d.%[2]s", b, lanes, a, low)
	m.emit("VZIP2 V%d.%s, V%d.%[2]s, V%[4]d.%[2]s", b, lanes, a, high)
	return low, high
}

// laneBits returns four vectors, in whose sixteen lanes lane j holds bit j.
func (m *neon) laneBits() []vec {
	xs := []vec{m.Vec()}
	m.emit("VMOVQ $0x200000001, $0x800000004, V%d", xs[0])
	for i := 1; i < 4; i++ {
		xs = append(xs, m.Vec())
		m.emit("VSHL $%d, V%d.S4, V%d.S4", 4*i, xs[0], xs[i])
	}
	return xs
}

func (m *neon) Marker(zero vec) func(xs []vec, bits mem) {
	laneBits := m.laneBits()
	return func(xs []vec, bits mem) {
		var all vec
		for i, x := range xs {
			set := m.Vec()
			m.encode(0x4e20e400, "fcmeq v%d.T, v%d.T, v%d.T", set, x, zero)
			m.encode(0x4e601c00, "bic v%d.16b, v%d.16b, v%d.16b", set, laneBits[i], set)
			if i > 0 {
				m.emit("VORR V%d.B16, V%d.B16, V%[2]d.B16", all, set)
			}
			all = set
		}
		r := m.Word()
		m.emit("VADDV V%d.S4, V%[1]d", all)
		m.emit("FMOVS F%d, R%d", all, r)
		bits = m.direct(bits)
		m.unpaired = nil
		m.emit("MOVH R%d, %d(R%d)", r, bits.offset, bits.base)
	}
}

func (m *neon) Gater(vec) func(xs []vec, bits mem) {
	laneBits := m.laneBits()
	return func(xs []vec, bits mem) {
		all := m.Vec()
		m.emit("VDUP R%d, V%d.S4", m.load("MOVHU", bits), all)
		for i, x := range xs {
			set := m.Vec()
			m.emit("VCMTST V%d.S4, V%d.S4, V%d.S4", laneBits[i], all, set)
			m.emit("VAND V%d.B16, V%d.B16, V%[2]d.B16", set, x)
		}
	}
}

func (m *neon) Word() word {
	m.registers++
	return word(m.registers)
}

// place is where a parameter lies, as in x_len+8(FP).
func place(param gotypes.Component) string {
	resolved, err := param.Resolve()
	check(err)
	return resolved.Addr.Asm()
}

func (m *neon) loadParam(param gotypes.Component) word {
	r := m.Word()
	m.emit("MOVD %s, R%d", place(param), r)
	return r
}

func (m *neon) load(mnemonic string, from mem) word {
	r := m.Word()
	from = m.direct(from)
	m.emit("%s %d(R%d), R%d", mnemonic, from.offset, from.base, r)
	return r
}

// integer returns a word or an arg in a register.
func (m *neon) integer(x operand) word {
	if name, ok := x.(arg); ok {
		return m.Param(string(name))
	}
	return x.(word)
}

func (m *neon) Param(name string) word            { return m.loadParam(m.params.Lookup(name)) }
func (m *neon) Base(name string) word             { return m.loadParam(m.params.Lookup(name).Base()) }
func (m *neon) Len(name string) word              { return m.loadParam(m.params.Lookup(name).Len()) }
func (m *neon) LoadUint32(from mem) word          { return m.load("MOVWU", from) }
func (m *neon) Clear(r word)                      { m.update("MOVD ZR, R%d", r) }
func (m *neon) Move(dst, src word)                { m.update("MOVD R%d, R%d", src, dst) }
func (m *neon) Decrease(r, by word)               { m.update("SUB R%d, R%d", by, r) }
func (m *neon) ShiftLeft(dst, src word, bits int) { m.update("LSL $%d, R%d, R%d", bits, src, dst) }

func (m *neon) Address(dst word, of mem) {
	m.update("ADD R%d<<%d, R%d, R%d", of.index, bits.TrailingZeros(uint(of.scale)), of.base, dst)
	if of.offset != 0 {
		m.Increase(dst, of.offset)
	}
}

func (m *neon) Increase(r word, by operand) {
	if n, ok := by.(int); ok {
		m.update("ADD $%d, R%d", n, r)
	} else {
		m.update("ADD R%d, R%d", m.integer(by), r)
	}
}

func (m *neon) Times(r word, n int) word {
	product := m.Word()
	m.emit("MOVD $%d, R%d", n, product)
	m.emit("MUL R%d, R%d", r, product)
	return product
}

func (m *neon) Label(name string) {
	m.forget()
	m.code = append(m.code, instruction{label: name})
}

func (m *neon) branch(label, format string, args ...any) {
	m.forget()
	m.code = append(m.code, instruction{format: format + " " + label, args: args, jump: label})
}

func (m *neon) Compare(x operand, n int) { m.emit("CMP $%d, R%d", n, m.integer(x)) }

func (m *neon) Jump(when condition, label string) {
	m.branch(label, []string{always: "B", less: "BLT", greater: "BGT", unequal: "BNE"}[when])
}

// While keeps count one step low inside the loop, so that the subtraction is also the comparison.
func (m *neon) While(count word, step int, body func()) {
	top, end := label("loop"), label("done")
	m.update("SUBS $%d, R%d", step, count)
	m.branch(end, "BLT")
	m.Label(top)
	body()
	m.update("SUBS $%d, R%d", step, count)
	m.branch(top, "BGE")
	m.Label(end)
	m.Increase(count, step)
}

func (m *neon) Repeat(count word, body func()) {
	step := label("step")
	m.Label(step)
	body()
	m.update("SUBS $1, R%d", count)
	m.branch(step, "BNE")
}

func (m *neon) EachBit(masks word, n int, body func(k word)) {
	mask, k, below := m.load("MOVD", at(masks, 0)), m.Word(), m.Word()
	for i := 1; i < n; i++ {
		m.update("ORR R%d, R%d", m.load("MOVD", at(masks, 8*i)), mask)
	}
	step, done := label("step"), label("done")
	m.branch(done, "CBZ R%d,", mask)
	m.Label(step)
	m.update("RBIT R%d, R%d", mask, k)
	m.update("CLZ R%d, R%[1]d", k)
	body(k)
	m.update("SUB $1, R%d, R%d", mask, below)
	m.update("AND R%d, R%d", below, mask)
	m.branch(step, "CBNZ R%d,", mask)
	m.Label(done)
}
