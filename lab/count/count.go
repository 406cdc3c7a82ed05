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
	// Unabsorbed is the share of the probe that passes any cloud: exp(−saturation).
	Unabsorbed float64 `json:"unabsorbed"`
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
	g := l.grid()
	var mean shots.Mean
	var done atomic.Int64
	set, err := source(ctx, shots.MaxShots, func(_ int, m shots.Image) ([]float32, error) {
		mean.Add(m)
		progress.Tell(0, fmt.Sprint(done.Add(1), " shots read"))
		return g.transmission(m, scale), nil
	})
	if err != nil {
		return nil, err
	}
	repeats, err := set.Repeats(ctx)
	if err != nil {
		return nil, err
	}
	var indices []int // of the shots that repeat none
	var distinct [][]float32
	for i, data := range set.Shots {
		if _, repeated := slices.BinarySearchFunc(repeats, set.Flaw(i), byIndex); !repeated {
			indices, distinct = append(indices, i), append(distinct, data)
		}
	}

	m := newModel(g, l, s.Saturation)
	if err := m.learn(ctx, distinct, s.Atoms); err != nil {
		return nil, err
	}
	measured := make([]measurement, len(distinct))
	done.Store(0)
	err = m.eachShot(ctx, len(distinct), func(f *fitter, i int) {
		own := f.fit(distinct[i])
		if len(distinct) <= mostTeachers { // after that many, what is learned adds nothing to a shot's scatter
			f.linearize(distinct[i], own, true)
		}
		measured[i] = f.measure(own)
		progress.Tell(float64(done.Add(1))/float64(len(distinct)), "")
	})
	if err != nil {
		return nil, err
	}

	r := &Result{
		Path: set.Path, Simulated: set.Simulated, Ignored: set.Ignored, Mean: mean.Density(),
		LeftOut: append([]shots.Flaw{}, repeats...),
	}
	var kept []measurement
	for i, flaw := range m.screen(measured) {
		if flaw == sound {
			kept, r.Shots = append(kept, measured[i]), append(r.Shots, Shot{Index: indices[i], Name: set.Name(indices[i])})
			continue
		}
		left := set.Flaw(indices[i])
		left.Outlier = string(flaw)
		r.LeftOut = append(r.LeftOut, left)
	}
	slices.SortFunc(r.LeftOut, byIndex)
	if len(kept) == 0 {
		return nil, input.Errorf("no shot can be counted: %s", r.LeftOut[0])
	}
	r.setCounts(m, kept, s.Atoms)
	r.describe(m, kept)
	return r, nil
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
	for _, shot := range r.Shots {
		floats.Scale(atoms/total, shot.Count)
		floats.Scale(atoms/total, shot.Sigma)
	}
}
