package beam

// unfit is below every potential, which rounding can make slightly negative.
const unfit = -1

// A ranking is scratch space for picking the highest of many values in linear time.
type ranking []float64

// highest returns the indices of up to k of the highest values that are not unfit, in increasing order of index.
func (r *ranking) highest(values []float64, k int) []node {
	k = min(k, len(values))
	if k == 0 {
		return nil
	}
	*r = append((*r)[:0], values...)
	least, ties := nth(*r, k-1), k
	for _, v := range values {
		if v > least {
			ties--
		}
	}
	chosen := make([]node, 0, k)
	for i, v := range values {
		if v == least {
			ties--
		}
		if v > least || v == least && ties >= 0 && v != unfit {
			chosen = append(chosen, node(i)) //nolint:gosec // the width is limited
		}
	}
	return chosen
}

// nth returns the value that has n above it, by quickselect. It reorders r.
func nth(r []float64, n int) float64 {
	for low, high := 0, len(r)-1; low < high; {
		pivot, i, j := r[(low+high)/2], low, high
		for i <= j {
			for r[i] > pivot {
				i++
			}
			for r[j] < pivot {
				j--
			}
			if i <= j {
				r[i], r[j] = r[j], r[i]
				i, j = i+1, j-1
			}
		}
		if j < n {
			low = i
		}
		if n < i {
			high = j
		}
	}
	return r[n]
}
