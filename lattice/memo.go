package lattice

import "math"

// A memo keeps a few values. Equal steps need a handful; uneven ones would fill any cache, so it starts over.
type memo[K comparable, V any] struct {
	keys   []K
	values []V
}

func (m *memo[K, V]) full() bool { return len(m.keys) >= 32 }

func (m *memo[K, V]) get(key K, build func() V) V {
	for i, k := range m.keys {
		if k == key {
			return m.values[i]
		}
	}
	if m.full() {
		m.keys, m.values = nil, nil
	}
	m.keys, m.values = append(m.keys, key), append(m.values, build())
	return m.values[len(m.keys)-1]
}

// coarse drops the last bits of x, so that steps that differ only by rounding share their tables.
func coarse(x float64) float64 {
	const dropped = 1 << 24
	return math.Float64frombits((math.Float64bits(x) + dropped/2) &^ (dropped - 1))
}
