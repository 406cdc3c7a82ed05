package analysis

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// A Film is |ψ(x, t)|² in the laboratory's frame, averaged over a lattice period.
type Film struct {
	Times, X []float64
	Density  [][]float64 // for each time, per unit of x
}

// ShownSigma is the packet in which a plane wave's motion is shown, since it has no position of its own.
const ShownSigma = 0.1

func (s *Subject) findFilm(ctx context.Context) (err error) {
	e := s.Experiment
	if e.SigmaP == 0 {
		e.SigmaP = ShownSigma
		if e, err = task.NewExperiment(ctx, e.Protocol, e.Alone()); err != nil {
			return err
		}
		if e, err = e.Coarsened(ctx); err != nil {
			return err
		}
	}
	s.Film, err = newFilm(ctx, e, 201)
	return err
}

func newFilm(ctx context.Context, e task.Experiment, frames int) (*Film, error) {
	e.Problem = e.Alone()
	f := &Film{Times: evenly(frames, 0, e.Protocol.Duration())}
	oversampling := 4
	if e.Duration < 8 {
		oversampling = 16 // the cloud stays within a few sites
	}
	var fft *fourier.CmplxFFT
	err := e.Simulation().Visit(ctx, f.Times, func(w *lattice.Wave) {
		points := len(w.Q)
		n := oversampling * points
		dx := 2 * math.Pi / (w.Q[1] - w.Q[0]) / float64(n)
		if fft == nil {
			fft, f.X = fourier.NewCmplxFFT(n), evenly(n, -dx*float64(n/2), dx*float64(n/2-1))
		}
		// Two orders beat at the lattice's period, so the average is the sum of their envelopes.
		density, envelope := make([]float64, n), make([]complex128, n)
		for order, population := range w.Populations() {
			if population < 1e-6 {
				continue
			}
			clear(envelope)
			copy(envelope, w.C[order*points:][:points])
			for i, z := range fft.Sequence(envelope, envelope) {
				density[(i+n/2)%n] += square(z) / (float64(n) * dx)
			}
		}
		f.Density = append(f.Density, density)
	})
	if err != nil {
		return nil, err
	}
	f.crop()
	return f, nil
}

// crop keeps the positions that hold all but a trace of the atoms.
func (f *Film) crop() {
	first, last := len(f.X), 0
	for _, density := range f.Density {
		below := floats.CumSum(make([]float64, len(density)), density)
		total := below[len(below)-1]
		low, _ := slices.BinarySearch(below, 0.012*total)
		high, _ := slices.BinarySearch(below, 0.988*total)
		first, last = min(first, low), max(last, high)
	}
	margin := (last - first) / 10
	first, last = max(first-margin, 0), min(last+margin, len(f.X)-1)
	f.X = f.X[first : last+1]
	for i := range f.Density {
		f.Density[i] = f.Density[i][first : last+1]
	}
}

// Arms returns where the cloud is densest on either side of its centre, at each time.
func (f *Film) Arms() (left, right []float64) {
	for _, density := range f.Density {
		centre := floats.Dot(density, f.X) / floats.Sum(density)
		var moment, weight [2]float64
		for i, x := range f.X {
			side := 0
			if x > centre {
				side = 1
			}
			moment[side] += x * density[i] * density[i]
			weight[side] += density[i] * density[i]
		}
		left, right = append(left, moment[0]/weight[0]), append(right, moment[1]/weight[1])
	}
	return left, right
}
