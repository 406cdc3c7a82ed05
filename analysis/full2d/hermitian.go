package full2d

import (
	"math"
	"math/cmplx"
)

// A matrix is a list of vectors of one length.
type matrix [][]complex128

func newMatrix(vectors, length int) matrix {
	m := make(matrix, vectors)
	for i := range m {
		m[i] = make([]complex128, length)
	}
	return m
}

func (m matrix) transposed() matrix {
	t := newMatrix(len(m[0]), len(m))
	for i, vector := range m {
		for j, z := range vector {
			t[j][i] = z
		}
	}
	return t
}

func (m matrix) conjugated() matrix {
	c := newMatrix(len(m), len(m[0]))
	for i, vector := range m {
		for j, z := range vector {
			c[i][j] = cmplx.Conj(z)
		}
	}
	return c
}

func abs2(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

// diagonalise returns the eigenvalues and eigenvectors of the Hermitian matrix h[row][column], which it
// destroys. It is Jacobi's method: gonum has no complex eigensolver.
func diagonalise(h matrix) (values []float64, vectors matrix) {
	n := len(h)
	vectors = newMatrix(n, n)
	size := 0.0
	for i, row := range h {
		vectors[i][i] = 1
		for _, z := range row {
			size += abs2(z)
		}
	}
	for turned := true; turned; {
		turned = false
		for p := range n {
			for q := range p {
				if abs2(h[p][q]) > 1e-24*size {
					rotate(h, vectors, p, q)
					turned = true
				}
			}
		}
	}
	values = make([]float64, n)
	for i := range values {
		values[i] = real(h[i][i])
	}
	return values, vectors
}

// rotate turns basis vectors p and q so that h[p][q] vanishes.
func rotate(h, vectors matrix, p, q int) {
	hpp, hqq, size := real(h[p][p]), real(h[q][q]), math.Sqrt(abs2(h[p][q]))
	cot := (hqq - hpp) / (2 * size)
	tan := math.Copysign(1, cot) / (math.Abs(cot) + math.Sqrt(1+cot*cot))
	cos := 1 / math.Sqrt(1+tan*tan)
	c, s := complex(cos, 0), complex(tan*cos/size, 0)*h[p][q]
	for k := range h {
		h[p][k], h[q][k] = c*h[p][k]-s*h[q][k], cmplx.Conj(s)*h[p][k]+c*h[q][k]
		vectors[p][k], vectors[q][k] = c*vectors[p][k]-cmplx.Conj(s)*vectors[q][k], s*vectors[p][k]+c*vectors[q][k]
	}
	for k := range h {
		h[k][p], h[k][q] = cmplx.Conj(h[p][k]), cmplx.Conj(h[q][k])
	}
	h[p][p], h[q][q], h[p][q], h[q][p] = complex(hpp-tan*size, 0), complex(hqq+tan*size, 0), 0, 0
}
