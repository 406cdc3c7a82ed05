package kernel

import "unsafe"

// hugePage is the usual size of one, in bytes.
const hugePage = 2 << 20

// Aligned returns n zeros that start on a cache line, so that no vector load straddles two.
func Aligned[T float32 | float64](n int) []T {
	const line = 64
	size := int(unsafe.Sizeof(T(0)))
	s := make([]T, n+line/size)
	if n*size >= hugePage {
		preferHugePages(span((*byte)(unsafe.Pointer(&s[0])), n*size)) //nolint:gosec // the same memory
	}
	skip := int(-uintptr(unsafe.Pointer(&s[0]))%line) / size
	return s[skip : skip+n : skip+n]
}
