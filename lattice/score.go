package lattice

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
)

// Figures are a protocol's Fisher information on Ω, in I_Sagnac. If the physics rejects tilt, all but Quantum are
// what is left; if it has ranges, each is the mean or the worst over them.
type Figures struct {
	Fisher   float64 // under the physics' own read-out
	Resolved float64 // from momentum, ideally resolved
	Camera   float64 // behind a camera of CameraResolution
	Orders   float64 // from the order populations
	Quantum  float64 // the bound on every read-out
}

func (f *Figures) fields() [5]*float64 {
	return [...]*float64{&f.Fisher, &f.Resolved, &f.Camera, &f.Orders, &f.Quantum}
}

// agrees reports whether each figure is within 0.1% of the other's, or too small a share of the bound to matter.
func (f *Figures) agrees(other Figures) bool {
	for i, figure := range f.fields() {
		if !(math.Abs(*figure-*other.fields()[i]) <= 1e-3**figure+1e-8*f.Quantum+1e-12) {
			return false
		}
	}
	return true
}

// A Result is a converged score, with the final state of the nominal case and the grid that it was found on.
type Result struct {
	Figures
	Wave *Wave
	Grid Grid
}

// ErrNotConverged is wrapped by the error of a protocol that the largest grid cannot score.
var ErrNotConverged = errors.New("the score does not converge")

// The largest grid.
const (
	maxPoints = 1 << 14
	maxReach  = 64
)

// Score returns the figures of any protocol, in float64. It refines its grid until twice the quasimomenta, four more
// orders and a shorter time step change no figure by 0.1%, and samples the ranges of Ω and depth likewise.
func Score(p Protocol, ph Physics) (*Result, error) {
	if _, err := p.Check(); err != nil {
		return nil, err
	}
	if err := ph.Check(p.Duration()); err != nil {
		return nil, err
	}
	result, err := converge(p, ph.Nominal())
	if err != nil || ph == ph.Nominal() {
		return result, err
	}
	result.Figures, err = scoreRanges(p, ph)
	return result, err
}

func converge(p Protocol, ph Physics) (*Result, error) {
	const span, spreadPerTime, stepAtReach10 = 5.5, 44, 0.0625
	grid := Grid{Points: 32, Span: span, Reach: 7 + int(math.Sqrt(ph.Depth))}
	for grid.Points < pointsFor(ph.SigmaP, span, spreadPerTime*p.Duration()) {
		grid.Points *= 2
	}
	var coarser *Figures
	for grid.Points <= maxPoints {
		if grid.Reach > maxReach {
			return nil, input.Errorf("%w: momentum leaves the largest basis, of ±%d orders", ErrNotConverged, maxReach)
		}
		grid.Step = stepAtReach10 * min(1, 10/float64(grid.Reach))
		if ph.SigmaP == 0 {
			grid.Step /= 2 // its errors do not average out over q, and it is cheap
		}
		w := Simulation{Physics: ph, Protocol: p, Grid: grid}.Final()
		if populations := w.Populations(); 1-floats.Sum(populations)+populations[0]+populations[2*w.Reach] > 1e-4 {
			grid.Reach += 4
			continue
		}
		figures := w.Figures(ph)
		if coarser != nil && figures.agrees(*coarser) {
			return &Result{figures, w, grid}, nil
		}
		coarser = &figures
		grid.Points, grid.Reach = 2*grid.Points, grid.Reach+2
	}
	return nil, input.Errorf("%w on %d quasimomenta: the protocol is too long for this env.sigma_p", ErrNotConverged, maxPoints)
}

// Figures returns the figures of a wave on a grid from Score, with no check that they have converged.
func (w *Wave) Figures(ph Physics) Figures {
	inner := w.trimmed()
	under := func(readout string, resolution float64) float64 {
		factor := 1
		if resolution == 0 && readout == Momentum {
			factor = 32 // (∂P)²/P has spikes where P nearly vanishes
		}
		for len(w.Q) > 1 && resolution > 0 && w.Q[1]-w.Q[0] > float64(factor)*resolution/2 {
			factor *= 2
		}
		return inner.Refine(factor).Measure(Physics{Readout: readout, Resolution: resolution}).Fisher()
	}
	f := Figures{Resolved: under(Momentum, 0), Camera: under(Momentum, CameraResolution), Orders: under(Orders, 0), Quantum: w.Quantum()}
	switch {
	case ph.Resolution == CameraResolution:
		f.Fisher = f.Camera
	case ph.Resolution > 0:
		f.Fisher = under(Momentum, ph.Resolution)
	case ph.Readout == Orders:
		f.Fisher = f.Orders
	default:
		f.Fisher = f.Resolved
	}
	return f
}
