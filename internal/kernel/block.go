package kernel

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

// Dots adds to each number of dst the dot product of w with a row of a. Both lengths are multiples of Pad.
func Dots(dst, a, w []float32) {
	mustBePadded(len(dst) | len(w))
	dots(dst, a[:len(dst)*len(w)], w)
}

func dotsPortable(dst, a, w []float32) {
	for i := range dst {
		var s0, s1, s2, s3 float32
		row := a[i*len(w):][:len(w)]
		for j := 0; j < len(w)-3; j += 4 {
			s0, s1, s2, s3 = s0+row[j]*w[j], s1+row[j+1]*w[j+1], s2+row[j+2]*w[j+2], s3+row[j+3]*w[j+3]
		}
		dst[i] += s0 + s1 + (s2 + s3)
	}
}

// Nonzero sets bit k of masks[i] where a[i·Panel + k] is not zero, and clears the others.
func Nonzero(masks []uint64, a []float32) { nonzero(masks, a[:len(masks)*Panel]) }

func nonzeroPortable(masks []uint64, a []float32) {
	for i := range masks {
		var mask uint64
		for k, x := range (*[Panel]float32)(a[i*Panel:]) {
			mask |= bit(x != 0) << k
		}
		masks[i] = mask
	}
}

// transposeBits swaps ever smaller squares across the diagonal.
func transposeBits(m *[Panel]uint64) {
	for size, low := 32, uint64(1<<32-1); size > 0; size, low = size/2, low^low<<(size/2) {
		for i := 0; i < Panel; i = (i + size + 1) &^ size {
			j := (i + size) & (Panel - 1)
			swap := (m[i]>>(size&63) ^ m[j]) & low
			m[i] ^= swap << (size & 63)
			m[j] ^= swap
		}
	}
}

func mustBePadded(n int) {
	if n%Pad != 0 {
		panic("kernel: a size is not a multiple of Pad")
	}
}
