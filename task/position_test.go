package task

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/gyrogym/gyrogym/metrology"
)

// onPositionGrid is the paper's method: the laboratory's H, by split steps on a position grid.
// It returns the final momentum distribution, and its momenta.
func onPositionGrid(p Protocol, ph Physics, omega float64) (distribution, momenta []float64) {
	const sites, perSite, dt = 128, 16, 0.25 / 64
	const n = sites * perSite
	x, momenta, psi := make([]float64, n), make([]float64, n), make([]complex128, n)
	fft := fourier.NewCmplxFFT(n)
	_, bands := Bands(ph.Depth, 0, 7)
	for i := range n {
		x[i], momenta[i] = float64(i-n/2)*math.Pi/perSite, fft.Freq(i)*2*perSite
		for order, c := range bands[0] {
			psi[i] += cmplx.Rect(c*math.Exp(-ph.SigmaP*ph.SigmaP*x[i]*x[i]), 2*float64(order-7)*x[i])
		}
	}
	belt := ph.Belt(p.Duration())
	for step := range int(math.Round(p.Duration() / dt)) {
		// Potentials act at the whole steps, where the ground state at the start takes half of one.
		t, share := float64(step)*dt, 1.0
		if step == 0 {
			share = 0.5
		}
		kickAt(psi, x, ph.Depth, p.At(t), omega, belt, t, share*dt)
		y, _ := belt.At(t + dt/2)
		for i, c := range fft.Coefficients(psi, psi) {
			psi[i] = c * cmplx.Rect(1.0/n, -dt*momenta[i]*(momenta[i]+omega*y))
		}
		fft.Sequence(psi, psi)
	}
	kickAt(psi, x, ph.Depth, p.At(p.Duration()), omega, belt, p.Duration(), dt/2)
	fft.Coefficients(psi, psi)
	cmplxs.ScaleReal(1/cmplxs.Norm(psi, 2), psi)
	for _, c := range psi {
		distribution = append(distribution, square(c))
	}
	return distribution, momenta
}

func kickAt(psi []complex128, x []float64, depth, phase, omega float64, belt Belt, t, dt float64) {
	_, velocity := belt.At(t)
	for i := range psi {
		psi[i] *= cmplx.Rect(1, dt*(depth/2*math.Cos(2*x[i]+phase)+omega*velocity/2*x[i]))
	}
}

func TestScoreMatchesThreeCopiesOnAPositionGrid(t *testing.T) {
	skipIfShort(t)
	const delta = 1e-6
	p, ph := FromRates(reference(t, "random.csv").Rates(125)[:40], 0.25), Paper()
	ph.Omega = 1e-3
	below, _ := onPositionGrid(p, ph, ph.Omega-delta)
	centre, momenta := onPositionGrid(p, ph, ph.Omega)
	above, _ := onPositionGrid(p, ph, ph.Omega+delta)

	const reach = 8
	slopes, populations, orderSlopes := make([]float64, len(centre)), make([]float64, 2*reach+1), make([]float64, 2*reach+1)
	for i := range centre {
		slopes[i] = (above[i] - below[i]) / (2 * delta) / Sagnac
		order := reach + int(math.Round(momenta[i]/2))
		populations[order] += centre[i]
		orderSlopes[order] += slopes[i]
	}
	got := mustScore(t, p, ph)
	for n := -5; n <= 5; n++ {
		near(t, "a population", got.Wave.Populations()[got.Wave.Reach+n], populations[reach+n], 3e-4)
	}
	near(t, "the information in the orders", got.Orders, metrology.Fisher(populations, orderSlopes), 0.005*got.Orders)
	// The box samples momentum only every 1/64, so the resolved figure is compared on those very points.
	grid := Grid{Points: 64, Span: 5, Shift: 0.5, Reach: 10, Step: 0.0625}
	same := Simulation{Physics: ph, Protocol: p, Grid: grid}.Final().Measure(ph).Fisher()
	near(t, "the resolved information", same, metrology.Fisher(centre, slopes), 0.005*same)
	near(t, "its converged value", got.Resolved, same, 0.05*same)
}
