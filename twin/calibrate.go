package twin

import (
	"context"
	"math"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/twin/shots"
)

// A Calibration is what shots under a known force have fixed.
type Calibration struct {
	Force float64 `json:"force"` // in newtons
	Shots int     `json:"shots"`
	// Angle is the direction in which a positive force moves the peaks, in degrees from the columns' axis
	// toward the rows'. COM, COMSmoothed and Peaks measure along it; until a calibration it is 90.
	Angle  float64 `json:"angle"`
	Lambda float64 `json:"lambda"`
	// Resolution is the scatter of Matched for one shot, in newtons, and ScaleError the relative error of its scale.
	Resolution float64 `json:"resolution"`
	ScaleError float64 `json:"scale_error"`

	LeftOut []shots.Flaw `json:"left_out,omitempty"`
}

// Calibrate fixes λ, the matched filter and its scale from shots under a force in newtons. It replaces any
// earlier calibration. After an error the model is as it was.
func (m *Model) Calibrate(ctx context.Context, given *shots.Set, force float64) error {
	if err := checkForce(force); err != nil {
		return err
	}
	set, err := m.Screen(ctx, given)
	if err != nil {
		return err
	}
	if err := set.Need(minTest, "a calibration"); err != nil {
		return err
	}
	if err := (uses{}).add(m.TrainedOn, "training").check(set); err != nil {
		return err
	}
	mean, _ := meanAndScatter(set.Shots)
	best := m.bestMatch(ctx, set.Shots, mean, force)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// Without a force the shift scatters by √2 times its doubt, and it is the best of several.
	if !(best.shift > 4*math.Sqrt2*best.doubt) || math.IsInf(best.shift, 0) {
		return input.Errorf("%s: these shots differ from the force-free ones by no more than noise: "+
			"calibrate with a stronger force or more shots", set.Path)
	}

	w := newWorkspace()
	m.Cloud.density(w.image, mean)
	moved, sign := m.Cloud.peakShift(w.image), math.Copysign(1, force)
	c := &Calibration{
		Force: force, Shots: len(set.Shots),
		Angle: math.Atan2(sign*moved.Y, sign*moved.X) * 180 / math.Pi, Lambda: paperLambda,
		Resolution: math.Abs(force) / best.shift, ScaleError: best.doubt / best.shift, LeftOut: set.LeftOut,
	}
	if m.nets != nil {
		c.Lambda = m.GAN.bestLambda(m.losses(ctx, set.Shots))
	}
	if ctx.Err() == nil {
		m.Calibration, m.Filter, m.CalibratedOn = c, &best.filter, digests(given.Shots)
	}
	return ctx.Err()
}

func checkForce(force float64) error {
	if size := math.Abs(force); !(size >= 1e-100 && size <= 1e100) {
		return input.Errorf("a force of %g N cannot set a scale: its size must be from 1e-100 to 1e100", force)
	}
	return nil
}
