package main

import (
	"fmt"
	"slices"
	"strings"
)

// An instruction is a line of arm64 assembly whose registers are still virtual.
type instruction struct {
	format string // with the number of each of args
	args   []any  // a vec, a word, or anything to print
	// opcode is set if Go's assembler lacks the instruction. Then format is in GNU's syntax, and args are the
	// registers d, n and m.
	opcode      uint32
	label, jump string
}

// A listing is the body of a function.
type listing []instruction

// Go keeps R18 for the platform, R16 and R17 for the linker, R27 for the assembler, and R28 and above for itself.
var reserved = []int{16, 17, 18, 27, 28, 29, 30, 31}

// A lifetime is the first and the last instruction that need a register.
type lifetime struct {
	register    any
	first, last int
}

// lifetimes are in the order of their starts. A register that enters a loop lives to the loop's end.
func (l listing) lifetimes() []*lifetime {
	var all []*lifetime
	of, labels := map[any]*lifetime{}, map[string]int{}
	for i, line := range l {
		for _, x := range line.args {
			switch x.(type) {
			case vec, word:
				if of[x] == nil {
					of[x] = &lifetime{register: x, first: i}
					all = append(all, of[x])
				}
				of[x].last = i
			}
		}
		if line.label != "" {
			labels[line.label] = i
		}
		if top, backward := labels[line.jump]; backward {
			for _, life := range all {
				if life.first < top && life.last > top {
					life.last = i
				}
			}
		}
	}
	return all
}

// allocate numbers the registers by linear scan. It never spills.
func (l listing) allocate() (map[any]int, error) {
	var vecs, words [32]int // the first instruction that may write each
	for _, r := range reserved {
		words[r] = len(l)
	}
	numbers := map[any]int{}
	for _, life := range l.lifetimes() {
		bank := words[:]
		if _, ok := life.register.(vec); ok {
			bank = vecs[:]
		}
		number := slices.IndexFunc(bank, func(free int) bool { return free <= life.first })
		if number < 0 {
			return nil, fmt.Errorf("no %T is left for %q", life.register, l[life.first].format)
		}
		numbers[life.register], bank[number] = number, max(life.last, life.first+1)
	}
	return numbers, nil
}

func (l listing) text() (string, error) {
	numbers, err := l.allocate()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, line := range l {
		args := slices.Clone(line.args)
		for i, x := range args {
			if number, ok := numbers[x]; ok {
				args[i] = number
			}
		}
		source := fmt.Sprintf(line.format, args...)
		switch {
		case line.label != "":
			fmt.Fprintf(&text, "\n%s:\n", line.label)
		case line.opcode != 0:
			for i, number := range args {
				line.opcode |= uint32(number.(int)) << []int{0, 5, 16}[i]
			}
			fmt.Fprintf(&text, "\tWORD $0x%08x // %s\n", line.opcode, source)
		default:
			fmt.Fprintf(&text, "\t%s\n", source)
		}
	}
	return text.String(), nil
}
