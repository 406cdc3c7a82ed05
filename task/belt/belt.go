package belt

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/transfer"
)

// The kinds of belt.
const (
	Designed = "designed"
	Plain    = "plain"
)

// DepthError is the share by which a designed belt's depth may be off.
const DepthError = 0.05

// usualSigma is the width along y of a plane wave's atoms, and the least that a belt is designed for.
const usualSigma = 0.1

// A Belt is the lattice along y. [Belt.For] fills in what is zero.
type Belt struct {
	Kind   string           // by default Designed
	Depth  float64          // by default that of the lattice along x
	SigmaP float64          // of the atoms along y; by default that along x, or 0.1 for a plane wave
	Phases lattice.Protocol // φ_y, as the actuator is asked to play it
}

// Check reports an impossible kind, depth or width.
func (b Belt) Check() error {
	switch {
	case b.Kind != "" && b.Kind != Designed && b.Kind != Plain:
		return input.Unknown("belt", b.Kind, []string{Designed, Plain})
	case !(b.Depth >= 0 && b.Depth <= 100):
		return input.Errorf("the belt's depth, %g, is outside [0,100]", b.Depth)
	case !(b.SigmaP >= 0 && b.SigmaP <= 0.3):
		return input.Errorf("the belt's σ_p, %g, is outside [0,0.3]", b.SigmaP)
	}
	return nil
}

// For returns b for a problem that has a belt. A design takes a second or so, unless it is stored or cached.
func (b Belt) For(ctx context.Context, p task.Problem) (Belt, error) {
	if err := b.Check(); err != nil {
		return b, err
	}
	b.Kind, b.Depth = cmp.Or(b.Kind, Designed), cmp.Or(b.Depth, p.Depth)
	b.SigmaP = cmp.Or(b.SigmaP, p.SigmaP, usualSigma)
	ideal := p.Belt(p.Duration)
	switch {
	case b.Phases.Times != nil:
	case b.Kind == Plain:
		b.Phases = plainPhases(ideal)
	default:
		d, err := library.For(ctx, purposeOf(ideal, b.Depth, b.SigmaP, p.Bandwidth))
		if err != nil {
			return b, err
		}
		b.Phases = d.phases(ideal)
	}
	return b, nil
}

// plainPhases follows the ideal motion in rows that are too short for the atoms to notice.
func plainPhases(ideal lattice.Belt) lattice.Protocol {
	rows := int(math.Ceil(max(64*ideal.Speed/ideal.Acceleration, 8))) // of a ramp
	none, purpose := make([]float64, 2*rows), Purpose{Speed: ideal.Speed, Acceleration: ideal.Acceleration}
	return Design{Purpose: purpose, Start: none[:rows], Turn: none, Stop: none[:rows]}.phases(ideal)
}

// Kept returns the share of the atoms that a belt from [Belt.For] brings back in its ground band, to about 0.1% of
// them. Atoms that it never moved are in that band too, so it is at most the share that is there at top speed.
func (b Belt) Kept(ctx context.Context, p task.Problem) (float64, error) {
	moves := []transfer.Task{{{From: ground(0), To: ground(p.BeltSpeed)}}, {{To: ground(0)}}}
	times, kept := []float64{p.Duration / float64(4*p.BeltCycles), b.Phases.Duration()}, 1.0
	err := lattice.Simulation{
		Depth: b.Depth, SigmaP: b.SigmaP, Bandwidth: p.Bandwidth,
		Start: moves[0].Start(), Protocol: b.Phases,
		Grid: lattice.Grid{Points: 32, Span: 4, Reach: reach(b.Depth, p.BeltSpeed) + 1, Step: 0.0625},
	}.Visit(ctx, times, func(w *lattice.Wave) {
		kept = min(kept, moves[0].Value(w, nil))
		moves = moves[1:]
	})
	return kept, err
}

// reach holds the ground band at that speed, and a few above it. An atom that goes further is lost anyway.
func reach(depth, speed float64) int { return int(math.Ceil(2 + math.Sqrt(depth) + speed/4)) }

// ground is the lowest band of a lattice that moves at that velocity.
func ground(velocity float64) lattice.Ket {
	const reach = 12
	type place struct{ depth, q float64 }
	var states sync.Map
	return func(bloch lattice.Bloch, q float64, order int) complex128 {
		zones := math.Round((q - velocity/2) / 2)
		at, entry := place{bloch.Depth, q - velocity/2 - 2*zones}, reach+order+int(zones)
		if entry < 0 || entry > 2*reach {
			return 0
		}
		state, known := states.Load(at)
		if !known {
			_, bands := lattice.Bands(at.depth, at.q, reach)
			state, _ = states.LoadOrStore(at, bands[0])
		}
		return complex(math.Abs(state.([]float64)[entry]), 0)
	}
}
