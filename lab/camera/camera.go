// Package camera simulates absorption images of momentum orders, with which to rehearse an experiment.
//
// The orders are round Gaussian peaks on a tilted line, over a thermal cloud, and all of it wanders from shot to shot.
// The frames have the shot noise of atoms and photons, read noise, saturation and fringes, as in package tof.
package camera

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/twin/tof"
)

// Settings describes the pictures. Lengths are in pixels.
type Settings struct {
	Rows       int     `help:"of a frame; 0 fits it to the orders" range:"[0,4096]"`
	Cols       int     `help:"of a frame; 0 fits it to the orders" range:"[0,4096]"`
	Spacing    float64 `help:"between two orders" range:"[4,1000]"`
	Width      float64 `help:"RMS width of an order" range:"[0.5,200]"`
	Angle      float64 `help:"from order 0 to +1 in degrees: 0 to later columns, 90 to later rows" range:"[-360,360]"`
	Wander     float64 `help:"noise of the cloud's position along each axis" range:"[0,100]"`
	Thermal    float64 `help:"atoms in the thermal cloud, for each one in the orders" range:"[0,10]"`
	Density    float64 `help:"peak optical density of an order that holds all the atoms" range:"(0,100]"`
	Saturation float64 `help:"the largest optical density that can be seen" range:"[0.1,20]"`
	Photons    float64 `help:"detected probe photons in a pixel" range:"[10,1e9]"`
	Fringes    float64 `help:"RMS optical density of the interference fringes" range:"[0,0.3]"`
}

// Default is about 40,000 atoms of rubidium on pixels of 7 µm.
func Default() Settings {
	return Settings{
		Spacing: 24, Width: 3, Angle: 4, Wander: 1, Thermal: 0.2,
		Density: 4, Saturation: 3, Photons: 1e4, Fringes: 0.01,
	}
}

// A View is what `gyrogym count` must be told about the shots.
type View struct {
	Zero  [2]float64 `json:"zero"` // the centre of order 0: column and row
	First [2]float64 `json:"first"`
	Atoms float64    `json:"atoms"` // in the orders that are in the picture, on average
}

// Flags returns those with which `gyrogym count` reads the shots. The centres are as rough as a user's would be.
func (v View) Flags() []string {
	point := func(p [2]float64) string { return fmt.Sprintf("%.0f,%.0f", p[0], p[1]) }
	return []string{
		"--zero", point(v.Zero), "--first", point(v.First), "--atoms", fmt.Sprintf("%.0f", v.Atoms),
		"--frames", "atoms,light,dark",
	}
}

// Write saves a shot's raw frames for each row of atoms, in a new or empty folder that it marks as simulated.
// A row has the atoms in the orders lowest, lowest + 1, and so on. They are photographed as they are, so draw their
// shot noise first.
func (s Settings) Write(
	ctx context.Context, dir string, lowest int, atoms [][]float64, seed uint64, progress report.Progress,
) (View, error) {
	if err := settings.Check(s, ""); err != nil {
		return View{}, err
	}
	reach, err := populatedReach(lowest, atoms)
	if err != nil {
		return View{}, err
	}
	sin, cos := math.Sincos(s.Angle * math.Pi / 180)
	side := func(slope float64) int {
		extent := float64(reach) * s.Spacing * math.Abs(slope)
		return 2 * int(max(extent+max(s.Spacing/2, 3*s.Width), 2*s.Spacing))
	}
	if s.Rows == 0 {
		s.Rows = side(sin)
	}
	if s.Cols == 0 {
		s.Cols = side(cos)
	}
	if err := settings.Check(s, ""); err != nil {
		return View{}, fmt.Errorf("the orders up to ±%d do not fit a frame: %w", reach, err)
	}
	centre := func(order int) (x, y float64) {
		distance := float64(order) * s.Spacing
		return float64(s.Cols/2) + distance*cos, float64(s.Rows/2) + distance*sin
	}
	var view View
	view.Zero[0], view.Zero[1] = centre(0)
	view.First[0], view.First[1] = centre(1)
	for _, shot := range atoms {
		for i, n := range shot {
			if x, y := centre(lowest + i); min(x, y) >= 0 && x < float64(s.Cols) && y < float64(s.Rows) {
				view.Atoms += n / float64(len(atoms))
			}
		}
	}

	rng := rand.New(rand.NewPCG(seed, 0))
	camera := tof.NewCamera(tof.Imaging{
		Rows: s.Rows, Cols: s.Cols, Photons: s.Photons, Saturation: s.Saturation, Fringes: s.Fringes, RawFrames: true,
		Absorption: s.Density * 2 * math.Pi * s.Width * s.Width / max(view.Atoms, 1),
	}, rng)
	release := func(shot int) {
		dx, dy := s.Wander*rng.NormFloat64(), s.Wander*rng.NormFloat64()
		thermalWidth := math.Hypot(s.Spacing, s.Width)
		camera.AddCloud(s.Thermal*floats.Sum(atoms[shot]), view.Zero[0]+dx, view.Zero[1]+dy, thermalWidth)
		for i, n := range atoms[shot] {
			x, y := centre(lowest + i)
			camera.AddAtoms(n, x+dx, y+dy, s.Width)
		}
	}
	note := settings.Values{"seed": int64(seed), "zero": view.Zero[:], "first": view.First[:], "atoms": view.Atoms}
	return view, camera.Write(ctx, dir, len(atoms), note.With("", settings.Of(s)), release, progress)
}

// populatedReach returns the least order, from 2 up, beyond which no order of a shot has 1/10,000 of its atoms.
func populatedReach(lowest int, atoms [][]float64) (int, error) {
	reach := 2
	for shot, row := range atoms {
		total := floats.Sum(row)
		for i, n := range row {
			order := lowest + i
			if !(n >= 0 && n <= 1e12) {
				return 0, input.Errorf("shot %d cannot have %g atoms in order %d", shot, n, order)
			}
			if n > 1e-4*total {
				reach = max(reach, order, -order)
			}
		}
	}
	return reach, nil
}
