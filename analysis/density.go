package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/lattice"
)

// A film is |ψ(x, t)|² in the laboratory's frame, averaged over a lattice period.
type film struct {
	times, x []float64
	density  [][]float64 // for each time, per unit of x
}

// shownSigma is the packet in which a plane wave's motion is shown, since it has no position of its own.
const shownSigma = 0.1

func (s subject) film(frames int) (*film, error) {
	if s.Physics.RejectTilt = false; s.Physics.SigmaP == 0 {
		s.Physics.SigmaP = shownSigma
		var err error
		if s, err = newSubject(s.name, s.Protocol, s.Physics); err != nil {
			return nil, err
		}
		s = s.lean()
	}
	f := &film{times: evenly(frames, 0, s.Protocol.Duration())}
	var fft *fourier.CmplxFFT
	s.Visit(f.times, func(_ float64, w *lattice.Wave) {
		points := len(w.Q)
		n := 4 * points
		dx := 2 * math.Pi / (w.Q[1] - w.Q[0]) / float64(n)
		if fft == nil {
			fft, f.x = fourier.NewCmplxFFT(n), evenly(n, -dx*float64(n/2), dx*float64(n/2-1))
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
				density[(i+n/2)%n] += (real(z)*real(z) + imag(z)*imag(z)) / (float64(n) * dx)
			}
		}
		f.density = append(f.density, density)
	})
	f.crop()
	return f, nil
}

// crop keeps the positions that hold all but a trace of the atoms.
func (f *film) crop() {
	first, last := len(f.x), 0
	for _, density := range f.density {
		below := floats.CumSum(make([]float64, len(density)), density)
		total := below[len(below)-1]
		low, _ := slices.BinarySearch(below, 0.012*total)
		high, _ := slices.BinarySearch(below, 0.988*total)
		first, last = min(first, low), max(last, high)
	}
	margin := (last - first) / 10
	first, last = max(first-margin, 0), min(last+margin, len(f.x)-1)
	f.x = f.x[first : last+1]
	for i := range f.density {
		f.density[i] = f.density[i][first : last+1]
	}
}

// arms returns where the cloud is densest on either side of its centre, at each time.
func (f *film) arms() (left, right []float64) {
	for _, density := range f.density {
		centre := floats.Dot(density, f.x) / floats.Sum(density)
		var moment, weight [2]float64
		for i, x := range f.x {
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
