package kernel

import "slices"

// Transpose writes the transpose of the rows×cols matrix src to dst. Both sizes are multiples of Pad.
func Transpose(dst, src []float32, rows, cols int) {
	mustBePadded(rows | cols)
	transpose(dst[:rows*cols], src[:rows*cols], rows, cols)
}

func transposePortable(dst, src []float32, rows, cols int) {
	for i := range rows {
		for j, x := range src[i*cols:][:cols] {
			dst[j*rows+i] = x
		}
	}
}

// Narrow is the most outputs of Dots.
const Narrow = 8

// Dots does dst ← start + a·wᵀ, where w has a row for each of a few outputs. The rows of dst, and the depth, are
// multiples of Pad. start is Pad equal rows, or nil for dst itself.
func Dots(dst, start, a, w []float32, outputs int) {
	rows, depth := len(dst)/outputs, len(w)/outputs
	mustBePadded(rows | depth)
	if outputs > Narrow {
		panic("kernel: too many outputs for Dots")
	}
	if start == nil {
		dots(dst, dst, a[:rows*depth], w, 4, outputs, depth)
	} else {
		dots(dst, start[:Pad*outputs], a[:rows*depth], w, 0, outputs, depth)
	}
}

// In dots, startStep is the bytes that start moves for each number of dst.
func dotsPortable(dst, start, a, w []float32, _, outputs, depth int) {
	for i := range dst {
		var s0, s1, s2, s3 float32
		x, y := a[i/outputs*depth:][:depth], w[i%outputs*depth:][:depth]
		for j := 0; j < len(x)-3; j += 4 {
			s0, s1, s2, s3 = s0+x[j]*y[j], s1+x[j+1]*y[j+1], s2+x[j+2]*y[j+2], s3+x[j+3]*y[j+3]
		}
		dst[i] = start[i%len(start)] + (s0 + s1 + (s2 + s3))
	}
}

// ColumnDots adds to each of sums the dot product of that column of x and of y. Their width is a multiple of Pad.
func ColumnDots(sums, x, y []float32) {
	mustBePadded(len(sums))
	columnDots(sums, x, y[:len(x)], len(x)/len(sums))
}

func columnDotsPortable(sums, x, y []float32, rows int) {
	for i := range rows {
		x, y := x[i*len(sums):][:len(sums)], y[i*len(sums):][:len(sums)]
		for j := range sums {
			sums[j] += x[j] * y[j]
		}
	}
}

// Combine does dst ← a·x + b·y + c, where a, b and c have a number for each column, a multiple of Pad in all.
func Combine(dst, x, y, a, b, c []float32) {
	mustBePadded(len(a))
	combine(dst, x[:len(dst)], y[:len(dst)], a, b[:len(a)], c[:len(a)], len(dst)/len(a))
}

func combinePortable(dst, x, y, a, b, c []float32, rows int) {
	b, c = b[:len(a)], c[:len(a)]
	for i := range rows {
		dst, x, y := dst[i*len(a):][:len(a)], x[i*len(a):][:len(a)], y[i*len(a):][:len(a)]
		for j := range a {
			dst[j] = a[j]*x[j] + c[j] + b[j]*y[j]
		}
	}
}

// Fetch asks for the start, the middle and the end of the row at each offset to be brought into the cache.
func Fetch(src []float32, offsets []uint32, width int) { fetch(src, offsets, width) }

func fetchPortable([]float32, []uint32, int) {}

// Gather fills each row of dst from src, at that row's offset. It copies whole vectors, so both slices need
// the capacity for Pad more numbers, and those after dst are overwritten.
func Gather(dst, src []float32, offsets []uint32) {
	width := len(dst) / len(offsets)
	gather(dst[:len(dst)+Pad], src[:int(slices.Max(offsets))+width+Pad], offsets, width)
}

func gatherPortable(dst, src []float32, offsets []uint32, width int) {
	for i, offset := range offsets {
		copy(dst[i*width:][:width], src[offset:])
	}
}

// transposeBits swaps ever smaller squares across the diagonal.
func transposeBits(m *[Panel]uint64) {
	swap := func(a, b uint64, size int, low uint64) (uint64, uint64) {
		differing := (a>>size ^ b) & low
		return a ^ differing<<size, b ^ differing
	}
	// Each pass does three sizes, on eight words that stay in registers.
	for i := range 8 {
		const low32, low16, low8 = 0x00000000ffffffff, 0x0000ffff0000ffff, 0x00ff00ff00ff00ff
		a, e := swap(m[i], m[i+32], 32, low32)
		b, f := swap(m[i+8], m[i+40], 32, low32)
		c, g := swap(m[i+16], m[i+48], 32, low32)
		d, h := swap(m[i+24], m[i+56], 32, low32)
		a, c = swap(a, c, 16, low16)
		b, d = swap(b, d, 16, low16)
		e, g = swap(e, g, 16, low16)
		f, h = swap(f, h, 16, low16)
		m[i], m[i+8] = swap(a, b, 8, low8)
		m[i+16], m[i+24] = swap(c, d, 8, low8)
		m[i+32], m[i+40] = swap(e, f, 8, low8)
		m[i+48], m[i+56] = swap(g, h, 8, low8)
	}
	for i := range 8 {
		const low4, low2, low1 = 0x0f0f0f0f0f0f0f0f, 0x3333333333333333, 0x5555555555555555
		m := (*[8]uint64)(m[8*i:])
		a, e := swap(m[0], m[4], 4, low4)
		b, f := swap(m[1], m[5], 4, low4)
		c, g := swap(m[2], m[6], 4, low4)
		d, h := swap(m[3], m[7], 4, low4)
		a, c = swap(a, c, 2, low2)
		b, d = swap(b, d, 2, low2)
		e, g = swap(e, g, 2, low2)
		f, h = swap(f, h, 2, low2)
		m[0], m[1] = swap(a, b, 1, low1)
		m[2], m[3] = swap(c, d, 1, low1)
		m[4], m[5] = swap(e, f, 1, low1)
		m[6], m[7] = swap(g, h, 1, low1)
	}
}

func mustBePadded(n int) {
	if n%Pad != 0 {
		panic("kernel: a size is not a multiple of Pad")
	}
}
