package full2d

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A factor holds the functions of one coordinate.
type factor struct {
	vectors matrix
	spare   matrix // scratch space of the same shape
}

// A state is ψ = Σ core[j][k]·free[j] ⊗ fixed[k], where the vectors of fixed are orthonormal.
// The two coordinates take turns in these roles.
type state struct {
	free, fixed *factor
	core        matrix
}

// combine sets dst[i] = Σ weights[i][j]·vectors[j].
func combine(dst, weights, vectors matrix) {
	const chunk = 512 // so that a piece of every vector stays in the cache
	length := len(vectors[0])
	parallel.For((length+chunk-1)/chunk, func(_, piece int) {
		from, to := piece*chunk, min((piece+1)*chunk, length)
		for i, row := range weights {
			sum := dst[i][from:to]
			clear(sum)
			for j, weight := range row {
				cmplxs.AddScaled(sum, weight, vectors[j][from:to])
			}
		}
	})
}

func product(weights, vectors matrix) matrix {
	dst := newMatrix(len(weights), len(vectors[0]))
	combine(dst, weights, vectors)
	return dst
}

func (f *factor) scratch(vectors int) matrix {
	for len(f.spare) < vectors {
		f.spare = append(f.spare, make([]complex128, len(f.vectors[0])))
	}
	return f.spare[:vectors]
}

// mix replaces the vectors by combinations of them.
func (f *factor) mix(weights matrix) {
	mixed := f.scratch(len(weights))
	combine(mixed, weights, f.vectors)
	f.vectors, f.spare = mixed, f.vectors
}

// orthonormalise makes the vectors orthonormal, and returns each old one's components along the new ones.
func (f *factor) orthonormalise() matrix {
	components := newMatrix(len(f.vectors), len(f.vectors))
	for k := range f.vectors {
		orthogonalise(f.vectors[k], f.vectors[:k], components[k])
	}
	return components
}

// orthogonalise is a step of Gram-Schmidt, repeated if v all but cancels. Rounding errors then give it a direction.
func orthogonalise(v []complex128, basis matrix, components []complex128) {
	norm := math.Sqrt(real(cmplxs.Dot(v, v)))
	for before := math.Inf(1); norm < 1e-5*before && norm > 0; norm = math.Sqrt(real(cmplxs.Dot(v, v))) {
		before = norm
		for j, u := range basis {
			along := cmplxs.Dot(u, v)
			cmplxs.AddScaled(v, -along, u)
			components[j] += along
		}
	}
	components[len(basis)] = complex(norm, 0)
	if norm > 0 {
		cmplxs.ScaleReal(1/norm, v)
	}
}

// project diagonalises the diagonal operator within the span of the orthonormal vectors.
func (f *factor) project(operator []float64) (values []float64, vectors matrix) {
	n := len(f.vectors)
	h, applied := newMatrix(n, n), f.scratch(n)
	parallel.For(n, func(_, k int) {
		applyTo(applied[k], operator, f.vectors[k])
		for j := range k + 1 {
			h[j][k] = cmplxs.Dot(f.vectors[j], applied[k])
			h[k][j] = cmplx.Conj(h[j][k])
		}
	})
	return diagonalise(h)
}

func applyTo(dst []complex128, operator []float64, v []complex128) {
	for i, a := range operator {
		dst[i] = complex(a*real(v[i]), a*imag(v[i]))
	}
}

// turn multiplies vector k by exp(−i·angle·values[k]·operator).
func (f *factor) turn(angle float64, values, operator []float64) {
	parallel.For(len(values), func(_, k int) {
		v := f.vectors[k]
		for i, a := range operator {
			v[i] *= phasor(-angle * values[k] * a)
		}
	})
}

// phasor is exp(i·x). Most angles here are small enough for a series, which is several times as fast.
func phasor(x float64) complex128 {
	if x2 := x * x; x2 < 0.01 {
		return complex(1+x2*(-1./2+x2*(1./24+x2*(-1./720+x2*(1./40320)))), x*(1+x2*(-1./6+x2*(1./120-x2*(1./5040)))))
	}
	return cmplx.Rect(1, x)
}

// couple applies exp(−i·angle·a ⊗ b), for diagonal operators on the free and the fixed factor, keeping the
// rank. It is the projector-splitting integrator: move the free factor within the other's span, take back
// what the two moves will share, then move the other. Each part is exact in the projected operators' eigenbases,
// so that no small Schmidt weight is ever divided by. The factors swap roles, which makes two calls symmetric.
func (s *state) couple(angle float64, a, b []float64) {
	bValues, bVectors := s.fixed.project(b)
	s.free.mix(product(bVectors.conjugated(), s.core.transposed()))
	s.free.turn(angle, bValues, a)

	components := s.free.orthonormalise()
	aValues, aVectors := s.free.project(a)
	shared := product(aVectors.conjugated(), components.transposed())
	for m, row := range shared {
		for k := range row {
			row[k] *= phasor(angle * aValues[m] * bValues[k])
		}
	}

	s.fixed.mix(product(shared, bVectors))
	s.fixed.turn(angle, aValues, b)
	s.free, s.fixed, s.core = s.fixed, s.free, aVectors
}

// grow adds to the fixed factor the direction in which its operator leads out of it. ψ stays as it is.
func (s *state) grow(operator []float64) {
	f := s.fixed
	v := make([]complex128, len(operator))
	applyTo(v, operator, f.vectors[len(f.vectors)-1])
	orthogonalise(v, f.vectors, make([]complex128, len(f.vectors)+1))
	f.vectors = append(f.vectors, v)
	for j := range s.core {
		s.core[j] = append(s.core[j], 0)
	}
}

// schmidt rewrites ψ as Σ free[k] ⊗ fixed[k], where the free vectors are orthogonal too, and returns their squared
// norms: the Schmidt weights, from the greatest.
func (s *state) schmidt() []float64 {
	s.free.mix(s.core.transposed())
	ones := slices.Repeat([]float64{1}, len(s.free.vectors[0]))
	weights, vectors := s.free.project(ones)
	order := make([]int, len(weights))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(weights[j], weights[i]) })
	sorted, turn := make([]float64, len(order)), make(matrix, len(order))
	s.core = newMatrix(len(order), len(order))
	for k, i := range order {
		sorted[k], turn[k], s.core[k][k] = max(weights[i], 0), vectors[i], 1
	}
	s.free.mix(turn)
	s.fixed.mix(turn.conjugated())
	return sorted
}
