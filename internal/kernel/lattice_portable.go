package kernel

import "unsafe"

// span is the n numbers from p on, which the exported kernel has checked to exist.
func span[T any](p *T, n int) []T { return unsafe.Slice(p, n) } //nolint:gosec // see above

func kick32Portable(dst, src, taps *float32, orders int) { kickPortable(dst, src, taps, orders) }
func kick64Portable(dst, src, taps *float64, orders int) { kickPortable(dst, src, taps, orders) }

func kickPortable[T Float](dstHead, srcHead, tapsHead *T, orders int) {
	lanes, row, band := Lanes[T](), Row[T](), KickBand[T]()
	dst, src, taps := span(dstHead, orders*row), span(srcHead, (orders+2*band)*row), span(tapsHead, 2*band+2)
	for start := 0; start < len(dst); start += 2 * lanes {
		for i := start; i < start+lanes; i++ {
			centre := i + band*row
			x, y := src[centre], src[centre+lanes]
			re, im := taps[0]*x-taps[1]*y, taps[0]*y+taps[1]*x
			for m := 1; m <= band; m++ {
				x, y = src[centre-m*row]+src[centre+m*row], src[centre-m*row+lanes]+src[centre+m*row+lanes]
				re += taps[2*m]*x - taps[2*m+1]*y
				im += taps[2*m]*y + taps[2*m+1]*x
			}
			dst[i], dst[i+lanes] = re, im
		}
	}
}

func drift32Portable(dst, src, free, turns, q *float32, orders int, first, step, weight float32) {
	driftPortable(dst, src, free, turns, q, orders, first, step, weight)
}

func drift64Portable(dst, src, free, turns, q *float64, orders int, first, step, weight float64) {
	driftPortable(dst, src, free, turns, q, orders, first, step, weight)
}

func driftPortable[T Float](dstHead, srcHead, freeHead, turnsHead, qHead *T, orders int, first, step, weight T) {
	lanes, row := Lanes[T](), Row[T]()
	dst, src := span(dstHead, orders*row), span(srcHead, orders*row)
	free, turns := span(freeHead, orders*row/2), span(turnsHead, 2*orders)
	for n := range orders {
		for lane, q := range span(qHead, lanes) {
			i, x, y := n*row+lane, free[n*row/2+lane], free[n*row/2+lanes+lane]
			zr, zi := x*turns[2*n]-y*turns[2*n+1], x*turns[2*n+1]+y*turns[2*n]
			source := first + T(n)*step + weight*q
			cr, ci := src[i], src[i+lanes]
			dr, di := src[i+2*lanes]+source*ci, src[i+3*lanes]-source*cr
			dst[i], dst[i+lanes] = zr*cr-zi*ci, zr*ci+zi*cr
			dst[i+2*lanes], dst[i+3*lanes] = zr*dr-zi*di, zr*di+zi*dr
		}
	}
}

func couple32Portable(block *float32, orders int, near, far float32) {
	couplePortable(block, orders, near, far)
}

func couple64Portable(block *float64, orders int, near, far float64) {
	couplePortable(block, orders, near, far)
}

func couplePortable[T Float](head *T, orders int, near, far T) {
	lanes, row := Lanes[T](), Row[T]()
	block := span(head, (orders+4)*row)
	sum := func(i int) T { return near*(block[i-row]+block[i+row]) + far*(block[i-2*row]+block[i+2*row]) }
	for start := 2 * row; start < (orders+2)*row; start += row {
		for i := start; i < start+lanes; i++ {
			block[i+2*lanes] += sum(i + lanes)
			block[i+3*lanes] -= sum(i)
		}
	}
}

// A row32s is a row of float32 as its four strips.
type row32s struct{ cr, ci, dr, di [lanes32]float32 }

func rows32(p *float32, n int) []row32s {
	return span((*row32s)(unsafe.Pointer(p)), n) //nolint:gosec // the same layout
}

func torquePortable(sumHead, aHead, bHead *float32, orders int, first, step float32) {
	sum, as, bs := span(sumHead, lanes32), rows32(aHead, orders), rows32(bHead, orders)
	for n := range as {
		a, b, factor := &as[n], &bs[n], first+float32(n)*step
		for i := range lanes32 {
			sum[i] += factor * (a.cr[i]*b.di[i] - a.ci[i]*b.dr[i] + a.dr[i]*b.ci[i] - a.di[i]*b.cr[i])
		}
	}
}

func propagate32Portable(dst, src, matrix *float32, plan *uint32, orders int, weight float32) {
	propagatePortable(dst, src, matrix, plan, orders, weight)
}

func propagate64Portable(dst, src, matrix *float64, plan *uint32, orders int, weight float64) {
	propagatePortable(dst, src, matrix, plan, orders, weight)
}

func propagatePortable[T Float](dstHead, srcHead, matrix *T, planHead *uint32, orders int, weight T) {
	lanes, row := Lanes[T](), Row[T]()
	dst, src, read := span(dstHead, orders*row), span(srcHead, orders*row), 0
	next := func() int {
		read++
		return int(span(planHead, read)[read-1])
	}
	clear(dst)
	for n := range orders {
		to := dst[n*row:][:row]
		for range next() {
			entry := next() / row32 * row
			m, x := span(matrix, entry+row)[entry:][:row], src[next()/row32*row:][:row]
			for i := range lanes {
				ur, ui, ar, ai := m[i], m[i+lanes], m[i+2*lanes], m[i+3*lanes]
				cr, ci, dr, di := x[i], x[i+lanes], x[i+2*lanes], x[i+3*lanes]
				to[i] += ur*cr - ui*ci
				to[i+lanes] += ur*ci + ui*cr
				to[i+2*lanes] += ur*dr - ui*di + weight*(ar*cr-ai*ci)
				to[i+3*lanes] += ur*di + ui*dr + weight*(ar*ci+ai*cr)
			}
		}
	}
}

func momentsPortable(sumsHead, stateHead, qHead *float32, orders, blocks int, first, step, weight, tiny float32) {
	sums, state, q := rows32(sumsHead, orders+1), rows32(stateHead, blocks*orders+1), span(qHead, blocks*lanes32)
	clear(sums)
	total := &sums[orders]
	for r := range blocks * orders {
		x, above, sum := &state[r], &state[r+1], &sums[r%orders]
		lowest, strip := first+float32(r%orders)*step, q[r/orders*lanes32:]
		for i := range lanes32 {
			cr, ci, source := x.cr[i], x.ci[i], lowest+weight*strip[i]
			p, dp := tiny+cr*cr+ci*ci, cr*x.dr[i]+ci*x.di[i]
			er, ei := x.dr[i]+source*ci, x.di[i]-source*cr
			sum.cr[i] += p
			sum.ci[i] += dp
			sum.dr[i] += cr*above.cr[i] + ci*above.ci[i]
			sum.di[i] += cr*above.ci[i] - ci*above.cr[i]
			total.cr[i] += er*er + ei*ei
			total.ci[i] += cr*ei - ci*er
			total.dr[i] += dp / p * dp
		}
	}
}
