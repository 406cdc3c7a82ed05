package task_test

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/task"
)

// onPositionGrid is the paper's method: the laboratory's H, by split steps on a position grid.
// It returns the final momentum distribution, and its momenta.
func onPositionGrid(p lattice.Protocol, a lattice.Apparatus, omega float64) (distribution, momenta []float64) {
	const sites, perSite, dt = 128, 16, 0.25 / 64
	const n = sites * perSite
	x, momenta, psi := make([]float64, n), make([]float64, n), make([]complex128, n)
	fft := fourier.NewCmplxFFT(n)
	_, bands := lattice.Bands(a.Depth, 0, 7)
	for i := range n {
		x[i], momenta[i] = float64(i-n/2)*math.Pi/perSite, fft.Freq(i)*2*perSite
		for order, c := range bands[0] {
			psi[i] += cmplx.Rect(c*math.Exp(-a.SigmaP*a.SigmaP*x[i]*x[i]), 2*float64(order-7)*x[i])
		}
	}
	belt := a.Belt(p.Duration())
	for step := range int(math.Round(p.Duration() / dt)) {
		// Potentials act at the whole steps, where the ground state at the start takes half of one.
		t, share := float64(step)*dt, 1.0
		if step == 0 {
			share = 0.5
		}
		kickAt(psi, x, a, p.At(t), omega, belt, t, share*dt)
		y, _ := belt.At(t + dt/2)
		for i, c := range fft.Coefficients(psi, psi) {
			psi[i] = c * cmplx.Rect(1.0/n, -dt*momenta[i]*(momenta[i]+omega*y))
		}
		fft.Sequence(psi, psi)
	}
	kickAt(psi, x, a, p.At(p.Duration()), omega, belt, p.Duration(), dt/2)
	fft.Coefficients(psi, psi)
	cmplxs.ScaleReal(1/cmplxs.Norm(psi, 2), psi)
	for _, c := range psi {
		distribution = append(distribution, real(c*cmplx.Conj(c)))
	}
	return distribution, momenta
}

// kickAt takes a ψ whose density peaks at 1 at the start, on average over a site.
func kickAt(
	psi []complex128, x []float64, a lattice.Apparatus, phase, omega float64, belt lattice.Belt, t, dt float64,
) {
	_, velocity := belt.At(t)
	for i := range psi {
		slow := a.Trap*a.Trap*x[i]*x[i]/4 + a.MeanField*real(psi[i]*cmplx.Conj(psi[i]))
		psi[i] *= cmplx.Rect(1, dt*(a.Depth/2*math.Cos(2*x[i]+phase)+omega*velocity/2*x[i]-slow))
	}
}

func TestScoreMatchesThreeCopiesOnAPositionGrid(t *testing.T) {
	skipIfShort(t)
	const delta = 1e-6
	p, problem := lattice.FromRates(reference("random.csv").Rates(125)[:40], 0.25), gyroscope(10, "omega=1e-3")
	below, _ := onPositionGrid(p, problem.Apparatus, problem.Omega-delta)
	centre, momenta := onPositionGrid(p, problem.Apparatus, problem.Omega)
	above, _ := onPositionGrid(p, problem.Apparatus, problem.Omega+delta)

	const reach = 8
	slopes := make([]float64, len(centre))
	populations, orderSlopes := make([]float64, 2*reach+1), make([]float64, 2*reach+1)
	for i := range centre {
		slopes[i] = (above[i] - below[i]) / (2 * delta) / problem.Sensor().Scale
		order := reach + int(math.Round(momenta[i]/2))
		populations[order] += centre[i]
		orderSlopes[order] += slopes[i]
	}
	got := mustScore(t, p, problem)
	orders := got.Figure(task.OrdersFisher)
	for n := -5; n <= 5; n++ {
		near(t, "a population", got.Wave.Populations()[got.Wave.Reach+n], populations[reach+n], 3e-4)
	}
	near(t, "the information in the orders", orders, metrology.Fisher(populations, orderSlopes), 0.005*orders)
	// The box samples momentum only every 1/64, so the resolved figure is compared on those very points.
	grid := lattice.Grid{Points: 64, Span: 5, Shift: 0.5, Reach: 10, Step: 0.0625}
	same := onGrid(p, problem, grid)
	near(t, "the resolved information", same, metrology.Fisher(centre, slopes), 0.005*same)
	near(t, "its converged value", got.Value(), same, 0.05*same)
}
