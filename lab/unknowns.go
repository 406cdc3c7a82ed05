package lab

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// An unknown is a setting that can be calibrated. A fit moves it by units of width, which is its prior's too.
type unknown struct {
	key   string
	field func(*lattice.Apparatus) *float64
	// width is a share of the value, and the fit is then of its logarithm, unless linear is set.
	width     float64
	linear    bool
	usual     float64 // the start, where the setting is off
	low, high float64
	wanted    float64 // the error at which a plan is content, in widths
}

var unknowns = []unknown{
	{
		key: "depth", field: func(a *lattice.Apparatus) *float64 { return &a.Depth },
		width: 0.15, usual: 10, low: 0.01, high: 100, wanted: 0.01,
	},
	{
		key: "sigma_p", field: func(a *lattice.Apparatus) *float64 { return &a.SigmaP },
		width: 0.7, usual: 0.1, low: 1e-4, high: 0.2, wanted: 0.04,
	},
	{
		key: "bandwidth", field: func(a *lattice.Apparatus) *float64 { return &a.Bandwidth },
		width: 0.7, usual: 50, low: 0.1, high: 1e5, wanted: 0.03,
	},
	{
		key: "acceleration", field: func(a *lattice.Apparatus) *float64 { return &a.Acceleration },
		width: 2e-3, linear: true, low: -1, high: 1, wanted: 0.01,
	},
}

// Unknowns are the settings that a calibration fits, and their start.
type Unknowns struct {
	list  []unknown
	start lattice.Apparatus
}

// NewUnknowns takes keys among depth, sigma_p, bandwidth and tilt, which is also called acceleration.
func NewUnknowns(keys []string, start lattice.Apparatus) (Unknowns, error) {
	u, keys := Unknowns{start: start}, slices.Clone(keys)
	for i, key := range keys {
		if key == "tilt" {
			keys[i] = "acceleration"
		} else if !slices.ContainsFunc(unknowns, func(k unknown) bool { return k.key == key }) {
			return u, input.Errorf("%w These can be fitted: depth, sigma_p, bandwidth and tilt",
				input.Unknown("setting", key, []string{"depth", "sigma_p", "bandwidth", "tilt"}))
		}
	}
	for _, k := range unknowns {
		if slices.Contains(keys, k.key) {
			u.list = append(u.list, k)
		}
	}
	if len(u.list) == 0 {
		return u, input.Errorf("there is nothing to fit")
	}
	return u, nil
}

func (u Unknowns) index(key string) int {
	return slices.IndexFunc(u.list, func(k unknown) bool { return k.key == key })
}

func (u Unknowns) origin(j int) float64 { return cmp.Or(*u.list[j].field(&u.start), u.list[j].usual) }

func (u Unknowns) value(j int, x float64) float64 {
	if u.list[j].linear {
		return u.origin(j) + x*u.list[j].width
	}
	return u.origin(j) * math.Exp(x*u.list[j].width)
}

func (u Unknowns) place(j int, value float64) float64 {
	if u.list[j].linear {
		return (value - u.origin(j)) / u.list[j].width
	}
	return math.Log(value/u.origin(j)) / u.list[j].width
}

// apply returns an apparatus with the unknowns at a point.
func (u Unknowns) apply(a lattice.Apparatus, x []float64) lattice.Apparatus {
	for j, k := range u.list {
		*k.field(&a) = u.value(j, x[j])
	}
	return a
}

// point returns the start, with the depth, and the width and the bandwidth, moved by so many widths.
func (u Unknowns) point(depth, others float64) []float64 {
	x := make([]float64, len(u.list))
	for j, k := range u.list {
		moved := map[string]float64{"depth": depth, "sigma_p": -others, "bandwidth": others}[k.key]
		x[j] = min(max(moved, u.place(j, k.low)), u.place(j, k.high))
	}
	return x
}

// predict simulates an experiment at a point, and takes its slopes from differences. The last is by the logarithm of
// the depth, whether or not that is unknown. The depth is deeper by a share, and jitters by another.
func (u Unknowns) predict(
	ctx context.Context, e task.Experiment, bins lattice.Bins, x []float64, deeper, jitter float64,
) (prediction, error) {
	const step = 5e-3
	measure := func(x []float64, deeper float64) ([]float64, error) {
		moved := e
		moved.Apparatus = u.apply(e.Apparatus, x)
		moved.Depth *= math.Exp(deeper)
		_, out, err := Detect(ctx, moved, bins)
		if err != nil {
			return nil, err
		}
		return out.P, nil
	}
	centre, err := measure(x, deeper)
	if err != nil {
		return prediction{}, err
	}
	spread := max(jitter, 1e-3)
	above, errAbove := measure(x, deeper+spread)
	below, errBelow := measure(x, deeper-spread)
	if err := cmp.Or(errAbove, errBelow); err != nil {
		return prediction{}, err
	}
	model, byDepth := prediction{p: make([]float64, len(centre))}, make([]float64, len(centre))
	for bin, p := range centre {
		model.p[bin] = max(p+(above[bin]+below[bin]-2*p)/2*math.Pow(jitter/spread, 2), Impossible)
		byDepth[bin] = (above[bin] - below[bin]) / (2 * spread)
	}
	for j, k := range u.list {
		slope := floats.ScaleTo(make([]float64, len(centre)), k.width, byDepth)
		if k.key != "depth" {
			moved := slices.Clone(x)
			moved[j] -= step
			p, err := measure(moved, deeper)
			if err != nil {
				return prediction{}, err
			}
			floats.Scale(1/step, floats.SubTo(slope, centre, p))
		}
		model.dp = append(model.dp, slope)
	}
	model.dp = append(model.dp, byDepth)
	return model, nil
}
