package count

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/twin/shots"
)

// Limits.
const (
	maxOrder   = 30 // further ones are not counted
	minSpacing = 4  // pixels
	maxPlace   = 1e5
	// maxDensity is the greatest height of an order that can be an optical density. Greater ones are in another unit.
	maxDensity = 15
)

// A Point is a column and a row of the whole frame, from 0 at the centre of its first pixel.
type Point [2]float64

func (p Point) place() complex128 { return complex(p[0], p[1]) }
func pointAt(z complex128) Point  { return Point{real(z), imag(z)} }

// Settings say where the orders are, and what they hold.
type Settings struct {
	Zero, First Point   // the centres of the orders 0 and +1, within about a quarter of their distance
	Atoms       float64 // the mean number in a shot's orders, which sets the scale
	Saturation  float64 // the largest optical density that can be seen; 0 to fit it
}

func (s Settings) check() error {
	switch {
	case !(cmplx.Abs(s.Zero.place()) < maxPlace && cmplx.Abs(s.First.place()) < maxPlace):
		return input.Errorf("the centres %v and %v must lie within %g pixels", s.Zero, s.First, maxPlace)
	case cmplx.Abs(s.First.place()-s.Zero.place()) < minSpacing:
		return input.Errorf("the orders 0 and +1 must be at least %d pixels apart", minSpacing)
	case s.Saturation != 0 && !(s.Saturation >= 0.6):
		return input.Errorf("the saturation is an optical density from 0.6 up, not %g", s.Saturation)
	}
	return lab.CheckAtoms(s.Atoms)
}

// A Result holds the counts of the shots that are sound.
type Result struct {
	Path      string       `json:"path"`
	Simulated bool         `json:"simulated"`
	Zero      Point        `json:"zero"` // refined, and averaged over the shots
	First     Point        `json:"first"`
	Width     [2]float64   `json:"width"`  // RMS, of an order along and across the axis, in pixels
	Wander    [2]float64   `json:"wander"` // of the cloud, likewise
	Orders    []int        `json:"orders"`
	Shots     []Shot       `json:"shots"`
	LeftOut   []shots.Flaw `json:"left_out"`
	Peak      float64      `json:"peak"` // a usual shot's greatest optical density, roughly
	// Unabsorbed is the share of the probe that passes any cloud: exp(−saturation).
	Unabsorbed float64 `json:"unabsorbed"`
	// SaturationError is how each order's mean count moves if Unabsorbed is higher by its error. All the shots share
	// it, so it does not average out. It is 0 if the saturation was given.
	SaturationError []float64 `json:"saturation_error"`
	// Misfit is a usual shot's χ² for each cell, in its worst order. It is a little over 1 for a good fit.
	Misfit   float64     `json:"misfit"`
	Warnings []string    `json:"warnings,omitempty"`
	Ignored  []string    `json:"ignored,omitempty"` // files and frames that are no shots
	Mean     shots.Image `json:"-"`                 // the optical density, over all shots
}

// A Shot has a count for each of its result's orders.
type Shot struct {
	Index int       `json:"shot"` // among all the shots, from 0
	Name  string    `json:"name"`
	Count []float64 `json:"count"`
	Sigma []float64 `json:"sigma"` // the camera's error; the atoms' shot noise comes on top
}

// Count finds the atoms in each order of each shot.
func Count(ctx context.Context, source Source, s Settings, progress report.Progress) (*Result, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	l, err := locate(ctx, source, axis{s.Zero.place(), s.First.place() - s.Zero.place()})
	if err != nil {
		return nil, err
	}
	scale := 1.0
	if l.height > maxDensity {
		if s.Saturation != 0 {
			return nil, input.Errorf("a saturation needs optical densities, and these shots rise to %.3g", l.height)
		}
		scale, l.height = 1/l.height, 1
	}
	m := newModel(l.grid(), l, s.Saturation)
	var mean shots.Mean
	var done atomic.Int64
	set, err := source(ctx, shots.MaxShots, func(_ int, image shots.Image) ([]float32, error) {
		mean.Add(image)
		progress.Tell(0, fmt.Sprint(done.Add(1), " shots read"))
		return m.transmission(image, scale), nil
	})
	if err != nil {
		return nil, err
	}
	r := &Result{Path: set.Path, Simulated: set.Simulated, Ignored: set.Ignored, Mean: mean.Density()}
	indices, distinct, err := r.leaveOutRepeats(ctx, set)
	if err != nil {
		return nil, err
	}
	if err := m.learn(ctx, distinct, s.Atoms); err != nil {
		return nil, err
	}
	measured, err := m.measureAll(ctx, distinct, progress)
	if err != nil {
		return nil, err
	}
	kept := r.leaveOutFlawed(set, indices, measured, m.screen(measured))
	if len(kept) == 0 {
		return nil, input.Errorf("no shot can be counted (%s): %s", r.LeftOut[0], advice)
	}
	r.setCounts(m, kept, s.Atoms)
	r.describe(m, kept)
	if r.Misfit > poorFit && len(r.LeftOut) > len(r.Shots) {
		return nil, input.Errorf("most shots cannot be counted, and the orders fit the rest poorly: %s", advice)
	}
	return r, nil
}

// leaveOutRepeats returns the shots that repeat no earlier one, and their indices.
func (r *Result) leaveOutRepeats(ctx context.Context, set *shots.Set) (indices []int, distinct [][]float32, err error) {
	repeats, err := set.Repeats(ctx)
	r.LeftOut = append([]shots.Flaw{}, repeats...)
	for i, data := range set.Shots {
		if _, repeated := slices.BinarySearchFunc(repeats, set.Flaw(i), byIndex); !repeated {
			indices, distinct = append(indices, i), append(distinct, data)
		}
	}
	return indices, distinct, err
}

// leaveOutFlawed returns the measurements that are sound, and lists their shots.
func (r *Result) leaveOutFlawed(set *shots.Set, indices []int, all []measurement, flaws []flaw) (kept []measurement) {
	for i, index := range indices {
		if flaws[i] == sound {
			kept, r.Shots = append(kept, all[i]), append(r.Shots, Shot{Index: index, Name: set.Name(index)})
			continue
		}
		left := set.Flaw(index)
		left.Outlier = string(flaws[i])
		r.LeftOut = append(r.LeftOut, left)
	}
	slices.SortFunc(r.LeftOut, byIndex)
	return kept
}

func byIndex(a, b shots.Flaw) int { return a.Index - b.Index }

// setCounts scales the orders in the picture to that many atoms in the mean shot.
func (r *Result) setCounts(m *model, kept []measurement, atoms float64) {
	var beside blanks
	for _, s := range kept {
		beside.add(s.blanks)
	}
	for i, order := range m.orders {
		if !m.counted(i) {
			continue
		}
		r.Orders = append(r.Orders, order)
		r.SaturationError = append(r.SaturationError, m.bySaturation[i])
		for j, s := range kept {
			shot := &r.Shots[j]
			shot.Count = append(shot.Count, s.atoms[i])
			shot.Sigma = append(shot.Sigma, math.Sqrt(s.variance[i]+beside.excess()*s.bare[i]))
		}
	}
	var total float64
	for _, shot := range r.Shots {
		total += floats.Sum(shot.Count) / float64(len(kept))
	}
	floats.Scale(atoms/total, r.SaturationError)
	for _, shot := range r.Shots {
		floats.Scale(atoms/total, shot.Count)
		floats.Scale(atoms/total, shot.Sigma)
	}
}
