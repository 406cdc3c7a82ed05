package kernel

import (
	"log"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

// A Level is an instruction set that the kernels are built for.
type Level int

// The levels, from the slowest.
const (
	Portable Level = iota
	NEON
	AVX2
	AVX512
)

var levelNames = []string{"portable", "neon", "avx2", "avx512"}

func (l Level) String() string { return levelNames[l] }

var level = choose(os.Getenv("GYROGYM_KERNEL"))

// Current is the level in use.
func Current() Level { return level }

// Levels lists the levels that this processor can run, from the slowest.
func Levels() []Level {
	switch x := cpu.X86; {
	case runtime.GOARCH == "arm64": // Go requires NEON there
		return []Level{Portable, NEON}
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2:
		return []Level{Portable}
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512BW || !x.HasAVX512VL:
		return []Level{Portable, AVX2}
	}
	return []Level{Portable, AVX2, AVX512}
}

// ForEachLevel runs a subtest or sub-benchmark at each of Levels. No other test may run meanwhile.
func ForEachLevel[T interface{ Run(string, func(T)) bool }](t T, test func(T)) {
	defer func(before Level) { level = before }(level)
	for _, level = range Levels() {
		t.Run(level.String(), test)
	}
}

func choose(name string) Level {
	levels := Levels()
	best := levels[len(levels)-1]
	if asked := Level(slices.Index(levelNames, strings.ToLower(name))); slices.Contains(levels, asked) {
		return asked
	}
	if name != "" {
		log.Printf("GYROGYM_KERNEL=%q is not among this processor's levels %v: using %v", name, levels, best)
	}
	return best
}
