package count

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

func dot(a, b column) float64 {
	from, to := max(a.from, b.from), min(a.from+len(a.values), b.from+len(b.values))
	if from >= to {
		return 0
	}
	return floats.Dot(a.values[from-a.from:to-a.from], b.values[from-b.from:to-b.from])
}

// equations are the normal equations of a Gauss-Newton step.
type equations struct {
	n           int
	information []float64 // the upper triangle of n × n; after factorize, its Cholesky factor
	gradient    []float64
}

func (e *equations) reset(n int) {
	e.n = n
	e.information, e.gradient = slices.Grow(e.information[:0], n*n)[:n*n], slices.Grow(e.gradient[:0], n)[:n]
	clear(e.information)
	clear(e.gradient)
}

// addPriors adds those of the parameters from the first on.
func (e *equations) addPriors(first int, parameters []parameter) {
	for i, p := range parameters {
		precision := 1 / (p.deviation * p.deviation)
		e.information[(first+i)*(e.n+1)] += precision
		e.gradient[first+i] += precision * (p.mean - p.value)
	}
}

// factorize takes the first n equations alone.
func (e *equations) factorize(n int) (factor blas64.Triangular, ok bool) {
	return lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: e.n, Data: e.information})
}

// whiten replaces x by the vector whose square is x·G⁻¹·x, for the factor of G.
func whiten(factor blas64.Triangular, x []float64) {
	blas64.Trsv(blas.Trans, factor, blas64.Vector{N: len(x), Inc: 1, Data: x})
}

// solve replaces x by G⁻¹·x, and returns x·G⁻¹·x.
func solve(factor blas64.Triangular, x []float64) float64 {
	whiten(factor, x)
	square := floats.Dot(x, x)
	blas64.Trsv(blas.NoTrans, factor, blas64.Vector{N: len(x), Inc: 1, Data: x})
	return square
}

func (e *equations) clone() *equations {
	return &equations{e.n, slices.Clone(e.information), slices.Clone(e.gradient)}
}

// step returns the solution, and its gain in χ². They are zero if there is none.
func (e *equations) step() (step []float64, gain float64) {
	copied := e.clone()
	factor, ok := copied.factorize(e.n)
	if !ok {
		return make([]float64, e.n), 0
	}
	return copied.gradient, solve(factor, copied.gradient)
}

// linearize sets up the equations of a shot, with the priors of its own parameters.
func (f *fitter) linearize(data []float32, own []parameter, shared bool) {
	f.predict(data, own, shared)
	f.equations.reset(len(f.columns))
	for i, a := range f.columns {
		f.gradient[i] = dot(a, f.residual)
		for j := i; j < f.n; j++ {
			f.information[i*f.n+j] = dot(a, f.columns[j])
		}
	}
	for p := range means {
		own[p].mean = f.shared[p].value
	}
	f.addPriors(0, own)
	for p := 0; p < means && shared; p++ {
		precision, mean := 1/(own[p].deviation*own[p].deviation), len(own)+p
		f.information[p*f.n+mean], f.information[mean*(f.n+1)] = -precision, precision
		f.gradient[mean] = precision * (own[p].value - own[p].mean)
	}
}

// guess returns parameters from which a shot's fit can start.
func (f *fitter) guess(data []float32) []parameter {
	own, lit := slices.Clone(f.start), max(background(data), 1e-9)
	for p := range means {
		own[p].value = f.shared[p].value
	}
	own[offset].value = -math.Log(lit)
	own[shiftU].value, own[shiftV].value = f.findShift(data, lit)
	own[haloU].value, own[haloV].value = own[shiftU].value, own[shiftV].value
	through := f.shared[unabsorbed].value
	for i := range f.orders {
		e := f.ellipse(own, i)
		from, to := f.span(e.u, min(2.5*e.widthU, f.spacing()/2))
		for at := from; at < to; at++ {
			if a, b := e.scaled(f.cells[at].u, f.cells[at].v); a*a+b*b < 6 {
				density := roughDensity((float64(data[at])/lit - through) / (1 - through))
				f.atoms(own)[i].value += density * float64(f.side*f.side)
			}
		}
	}
	return own
}

// findShift returns the centroid of a shot's dense parts, along the axis modulo the spacing.
func (f *fitter) findShift(data []float32, lit float64) (u, v float64) {
	// The brightest cell stands for its quad, so that a hot pixel is no cloud.
	brightest := func(q [4]int32) float64 { return float64(max(data[q[0]], data[q[1]], data[q[2]], data[q[3]])) }
	darkest := lit
	for _, q := range f.quads {
		if t := brightest(q); t != missing {
			darkest = min(darkest, t)
		}
	}
	dense, step := 0.6*darkest+0.4*lit, complex(f.shared[stepU].value, f.shared[stepV].value)
	var phase complex128
	var total float64
	for _, q := range f.quads {
		if weight := dense - brightest(q); weight > 0 && brightest(q) != missing {
			a, b := f.cells[q[0]], f.cells[q[3]]
			order := (a.u + b.u) / 2 / real(step)
			phase += cmplx.Rect(weight, 2*math.Pi*order)
			v, total = v+weight*((a.v+b.v)/2-order*imag(step)), total+weight
		}
	}
	return cmplx.Phase(phase) / (2 * math.Pi) * real(step), v / max(total, 1e-30)
}

// converge takes Gauss-Newton steps on a shot's own parameters, until the next would gain less than tolerance in χ².
// It leaves the equations of that one.
func (f *fitter) converge(data []float32, own []parameter, tolerance float64) {
	const steps = 16
	stride, before := 1.0, math.Inf(1)
	for i := 0; ; i++ {
		f.linearize(data, own, false)
		step, gain := f.step()
		if i == steps || !(gain > tolerance*max(1, dot(f.residual, f.residual)/float64(len(f.cells)))) {
			return
		}
		if gain > before { // it swings to and fro
			stride = 0.5
		}
		for p, x := range step {
			own[p].move(stride * x)
		}
		before = gain
	}
}

// settled is the gain in χ² after which the next step is small enough to take linearly.
const settled = 20

// fit returns a shot's own parameters, with the fringes that it shows.
func (f *fitter) fit(data []float32) []parameter {
	own := f.guess(data)
	f.converge(data, own, 30*settled)
	for round := range 4 {
		more := f.findFringes(own)
		if len(more) == 0 && round > 0 {
			break
		}
		own = append(own, more...)
		f.converge(data, own, settled)
	}
	return own
}
