package analysis

import (
	"context"
	"fmt"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
)

// robustness plots the Fisher information against each way in which an apparatus falls short.
func (st *study) robustness(ctx context.Context) ([]report.Section, error) {
	waves := map[string]*lattice.Wave{}
	for _, s := range st.subjects {
		waves[s.name] = s.Final()
	}
	plain, noiseFigure := scale{factor: 1}, ""
	if st.Physics.RejectTilt {
		noiseFigure = " Here the acceleration is taken as known."
	}
	depthErrors := 21
	if st.Physics.SigmaP == 0 {
		depthErrors = 81
	}
	sweeps := []struct {
		title, caption string
		axis           report.Axis
		values         []float64
		unit           scale
		fisher         func(s subject, value float64) (float64, error)
	}{{
		"camera resolution", "The camera blurs momentum with a Gaussian of this standard deviation.",
		report.Axis{Label: "resolution (ħk)", Log: true}, geometrically(12, 1e-3, 2), plain,
		func(s subject, resolution float64) (float64, error) {
			return outcomes(waves[s.name], lattice.Physics{Resolution: resolution}).Fisher(), nil
		},
	}, {
		"momentum width", "The protocols stay as they are; only the packet changes.",
		report.Axis{Label: "σ_p (ħk)"}, []float64{0, 0.002, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2}, plain,
		subject.fisherAtWidth,
	}, {
		"depth error", "The read-out is calibrated at the true depth.",
		report.Axis{Label: "error in the lattice depth (%)"}, evenly(depthErrors, -0.2, 0.2), scale{factor: 100},
		func(s subject, share float64) (float64, error) {
			s.Physics.Depth *= 1 + share
			return s.fisher()
		},
	}, {
		"phase noise", fmt.Sprintf("White noise, new every %s %s and unknown to the read-out; estimated from a few seeded draws, so rough where it is small.%s",
			st.time.text(noiseStep), st.time.unit, noiseFigure),
		report.Axis{Label: "standard deviation of φ (rad)", Log: true}, geometrically(5, 0.003, 0.3), plain,
		func(s subject, deviation float64) (float64, error) { return s.fisherUnderNoise(ctx, deviation) },
	}, {
		"bandwidth", "The actuator is a first-order low-pass filter on φ.",
		logarithmic(st.frequency.axis("cut-off frequency")), geometrically(11, 5, 1600), st.frequency,
		func(s subject, cutoff float64) (float64, error) {
			s.Protocol = lowPassed(s.Protocol, cutoff)
			return s.fisher()
		},
	}}
	blocks := []report.Block{report.Text("Each protocol is at its working point. Read-out, unless a plot varies it: " + st.Physics.ReadoutName() + ".")}
	for i, sweep := range sweeps {
		series, err := st.perSubject(ctx, sweep.values, sweep.unit, sweep.fisher)
		if err != nil {
			return nil, err
		}
		plot := report.Plot{Title: "Fisher information against " + sweep.title, Caption: sweep.caption, X: sweep.axis, Y: fisherAxis, Series: series}
		if plot.Y.Log = i < 2; !plot.Y.Log {
			plot.Y.Max = 1.05 * highest(series)
		}
		blocks = append(blocks, plot)
	}
	return []report.Section{{Title: "Errors", Blocks: blocks}}, nil
}

func highest(series []report.Series) (most float64) {
	for _, s := range series {
		for _, y := range s.Y {
			most = max(most, y)
		}
	}
	return most
}

// impostors shows what else reads as rotation.
func (st *study) impostors(ctx context.Context) ([]report.Section, error) {
	duration := st.Protocol.Duration()
	slopes := report.Table{
		Header:  []string{""},
		Caption: "Slopes at 0. The last column is the Fisher information that is left if the acceleration must be estimated too (env.reject_tilt designs for that).",
	}
	for _, s := range st.subjects {
		slopes.Rows = append(slopes.Rows, []string{s.name})
	}
	var blocks []report.Block
	for _, impostor := range []struct {
		title, quantity string
		unit            scale
		largest         float64 // about a radian of phase between the arms, or a good part of the packet's width
		disturb         disturbance
	}{
		{"tilt", "acceleration along x", st.acceleration, 0.25 / (duration * duration), accelerated},
		{"initial momentum", "initial motion along x", st.momentum, max(0.125/duration, st.Physics.SigmaP/2), launched},
	} {
		plot := report.Plot{
			Title: "False rotation from " + impostor.title, X: impostor.unit.axis(impostor.quantity), Y: st.omega.axis("false Ω"),
			Caption: "What the best linear estimator reads when it takes this to be 0.",
		}
		sizes := scale{factor: impostor.largest}.of([]float64{-1, -0.7, -0.4, -0.2, -0.02, 0.02, 0.2, 0.4, 0.7, 1})
		slopes.Header = append(slopes.Header, fmt.Sprintf("false Ω (%s per %s)", st.omega.unit, impostor.unit.unit))
		for i, s := range st.subjects {
			omegas, err := s.falseRotations(ctx, impostor.disturb, sizes)
			if err != nil {
				return nil, err
			}
			plot.Series = append(plot.Series, report.Series{Name: s.name, X: impostor.unit.of(sizes), Y: st.omega.of(omegas)})
			slopes.Rows[i] = append(slopes.Rows[i], st.omega.text((omegas[5]-omegas[4])/(sizes[5]-sizes[4])/impostor.unit.factor))
		}
		blocks = append(blocks, plot)
	}
	slopes.Header = append(slopes.Header, "left with tilt unknown (I_Sagnac)")
	for i, s := range st.subjects {
		s.Physics.RejectTilt = true
		left, err := s.fisher()
		if err != nil {
			return nil, err
		}
		slopes.Rows[i] = append(slopes.Rows[i], report.Number(left))
	}
	return []report.Section{{Title: "False rotation", Blocks: append(blocks, slopes)}}, nil
}
