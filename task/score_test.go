package task_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/acceleration"
	"github.com/gyrogym/gyrogym/task/rotation"
)

func TestScoreMatchesTheReference(t *testing.T) {
	rows := table("expected.tsv")
	if len(rows) != 17 {
		t.Fatal(len(rows), "rows")
	}
	for _, row := range rows[1:] {
		if testing.Short() && row[1] != "0" {
			continue
		}
		t.Run(strings.Join(row[:3], " "), func(t *testing.T) {
			got := mustScore(t, reference(row[0]), gyroscope(31.25, "sigma_p="+row[1]+" omega="+row[2]))
			want := numbers(row[3:])
			keys := []string{task.ResolvedFisher, task.CameraFisher, task.OrdersFisher, task.QuantumFisher}
			for i, key := range keys {
				near(t, key, got.Figure(key), want[i], 1e-3*want[i])
			}
			for i, population := range got.Wave.Populations()[got.Wave.Reach-3:][:7] {
				near(t, rows[0][7+i], population, want[4+i], 2e-5)
			}
		})
	}
}

func TestScoreMatchesTheReferenceForAnImperfectApparatus(t *testing.T) {
	skipIfShort(t)
	rows := table("apparatus.tsv")
	if len(rows) != 10 {
		t.Fatal(len(rows), "rows")
	}
	for _, row := range rows[1:] {
		t.Run(row[1]+" "+row[2], func(t *testing.T) {
			model := must(env.Describe(row[1], parse(row[2]))).Model.(shaken.Model)
			got, want := mustScore(t, reference(row[0]), model.Problem), numbers(row[3:])
			near(t, "the information", got.Value(), want[0], 5e-3*want[0])
			for i, population := range got.Wave.Populations()[got.Wave.Reach-3:][:7] {
				near(t, rows[0][4+i], population, want[1+i], 1e-4)
			}
		})
	}
}

// drawProtocol has uneven rows, and lasts at least that long.
func drawProtocol(t *rapid.T, duration float64) lattice.Protocol {
	p := lattice.Protocol{Times: []float64{0}, Phases: []float64{rapid.Float64Range(-3, 3).Draw(t, "phase")}}
	for p.Duration() < duration {
		length, rate := rapid.Float64Range(0.01, 2).Draw(t, "length"), rapid.Float64Range(-20, 20).Draw(t, "rate")
		p.Times = append(p.Times, p.Duration()+length)
		p.Phases = append(p.Phases, p.Phases[len(p.Phases)-1]+length*rate)
	}
	return p
}

func TestScoreProperties(t *testing.T) {
	skipIfShort(t)
	property.Check(t, func(t *rapid.T) {
		depth, omega := rapid.Float64Range(0, 25).Draw(t, "depth"), rapid.Float64Range(-1e-3, 1e-3).Draw(t, "omega")
		p := drawProtocol(t, 10)
		problem := planeWave(p.Duration()).At(omega)
		problem.Depth = depth
		got := mustScore(t, p, problem)
		near(t, "the norm", floats.Sum(got.Wave.Populations()), 1, 1e-4)
		bound := got.Figure(task.QuantumFisher)
		if got.Value() > bound*(1+1e-4)+1e-12 {
			t.Fatalf("the figures are %+v", got.Figures)
		}
		// Mirroring x turns both the shaking and the rotation round.
		floats.Scale(-1, p.Phases)
		for i, mirrored := range mustScore(t, p, problem.At(-omega)).Figures {
			want := got.Figures[i].Value
			near(t, "mirrored, "+mirrored.Key, mirrored.Value, want, 1e-3*want+1e-8*bound+1e-12)
		}
	})
}

// subdivided returns the same φ(t), with each row cut at those shares of its length.
func subdivided(p lattice.Protocol, shares ...float64) lattice.Protocol {
	times := slices.Clone(p.Times)
	for i, end := range p.Times[1:] {
		for _, share := range shares {
			times = append(times, p.Times[i]+share*(end-p.Times[i]))
		}
	}
	slices.Sort(times)
	finer := lattice.Protocol{Times: times}
	for _, time := range times {
		finer.Phases = append(finer.Phases, p.At(time))
	}
	return finer
}

func TestAFastRotationIsConverged(t *testing.T) {
	p, problem := reference("plane-wave-record.csv"), planeWave(31.25).At(1)
	for _, rows := range []lattice.Protocol{p, subdivided(p, 0.25, 0.5, 0.75)} {
		near(t, "the information", mustScore(t, rows, problem).Value(), 1.7804, 1e-3*1.7804)
	}
}

func TestSubdividingTheRowsKeepsTheScore(t *testing.T) {
	skipIfShort(t)
	property.Check(t, func(t *rapid.T) {
		p := drawProtocol(t, 2)
		problem := gyroscope(p.Duration(), "sigma_p=0 belt_acceleration=16")
		if rapid.Bool().Draw(t, "accelerometer") {
			problem = must(task.New(acceleration.Name, p.Duration(), parse("sigma_p=0")))
		} else {
			problem.Omega = rapid.Float64Range(-1, 1).Draw(t, "omega")
		}
		problem.Acceleration = rapid.Float64Range(-1, 1).Draw(t, "acceleration")
		problem.Depth = rapid.Float64Range(0, 100).Draw(t, "depth")
		if rapid.Bool().Draw(t, "lags") {
			problem.Bandwidth = math.Pow(10, rapid.Float64Range(-1, 5).Draw(t, "log bandwidth"))
		}
		share := rapid.Float64Range(0.01, 0.4).Draw(t, "share")
		want, got := mustScore(t, p, problem), mustScore(t, subdivided(p, share, 0.5, 0.9), problem)
		near(t, "the score", got.Value(), want.Value(), 1e-3*want.Value()+1e-8*want.Figure(task.QuantumFisher)+1e-12)
	})
}

// A countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnEndedContextStopsTheScore(t *testing.T) {
	searched := reference("searched-plane-wave.csv")
	for name, e := range map[string]task.Experiment{
		"one long row": {Protocol: reference("long-travel.csv"), Problem: gyroscope(31.25, "")},
		"a range":      {Protocol: searched, Problem: gyroscope(31.25, "sigma_p=0 omega_range=1e-3 over=worst")},
	} {
		for _, asked := range []int64{0, 100} {
			ctx := &countdown{Context: t.Context()}
			ctx.left.Store(asked)
			if _, err := task.Score(ctx, e.Protocol, e.Problem); !errors.Is(err, context.Canceled) {
				t.Errorf("%s, ended after %d: got %v", name, asked, err)
			}
		}
	}
}

func TestTheBasisGrowsWithTheMomentum(t *testing.T) {
	// A lattice that speeds up slowly drags the atoms along: φ̇ = −120 is p = 30, or order 15.
	rates := make([]float64, 500)
	floats.Span(rates, 0, -120)
	w := mustScore(t, lattice.FromRates(rates, 0.0625), planeWave(31.25)).Wave
	if populations := w.Populations(); w.Reach < 17 || floats.Sum(populations[w.Reach+14:]) < 0.9 {
		t.Errorf("reach %d, populations %.3f", w.Reach, populations)
	}
	skipIfShort(t)
	floats.Span(rates, 0, -600)
	_, err := task.Score(t.Context(), lattice.FromRates(rates, 0.125), planeWave(62.5))
	if !errors.Is(err, task.ErrNotConverged) || !strings.Contains(err.Error(), "momentum leaves") {
		t.Errorf("got %v", err)
	}
}

func TestANuisanceLeavesLessInformation(t *testing.T) {
	p := lattice.FromRates(randomRates(1, 40, 16), 0.25)
	grid := lattice.Grid{Points: 64, Span: 5.5, Reach: 10, Step: 0.0625}
	for _, packet := range []string{"sigma_p=0 ", "sigma_p=0.1 "} {
		value := func(rejects string) float64 { return onGrid(p, gyroscope(10, packet+rejects), grid) }
		plain, tilt, depth := value(""), value("reject_tilt=true"), value("reject_depth=true")
		both := value("reject_tilt=true reject_depth=true")
		if !(0 < both && both < min(tilt, depth) && max(tilt, depth) < plain) {
			t.Errorf("%sof %v, tilt leaves %v, depth %v, and both %v", packet, plain, tilt, depth, both)
		}
	}
}

func TestCameraSpansTheOtherReadouts(t *testing.T) {
	skipIfShort(t)
	p := lattice.FromRates(randomRates(3, 40, 16), 0.25)
	got := mustScore(t, p, gyroscope(10, "resolution=1e-4"))
	resolved, orders := got.Figure(task.ResolvedFisher), got.Figure(task.OrdersFisher)
	near(t, "a very fine camera", got.Value(), resolved, 0.02*resolved)
	if blurred := mustScore(t, p, gyroscope(10, "resolution=5")).Value(); blurred >= orders {
		t.Errorf("a camera that merges the orders gives %v, and they give %v", blurred, orders)
	}
}

func TestImpossibleSettingsAreRefused(t *testing.T) {
	for cause, assignments := range map[string]string{
		"env.resolution":  "resolution=1e-9",
		"needs env.atoms": "count_noise=3",
		"env.omega acts":  "belt_speed=0 omega=1e-3",
		"env.omega_range": "belt_speed=0 omega_range=1e-3",
	} {
		_, err := task.New(rotation.Name, 10, parse(assignments))
		if !input.Is(err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an input error with %q, got %v", cause, err)
		}
	}
}

func TestImpossibleInputIsRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*task.Experiment){
		"env.depth":      func(e *task.Experiment) { e.Depth = -1 },
		"env.sigma_p":    func(e *task.Experiment) { e.SigmaP = math.NaN() },
		"env.duration":   func(e *task.Experiment) { e.Duration = 11 },
		"too short":      func(e *task.Experiment) { e.BeltAcceleration = 0.1 },
		"must increase":  func(e *task.Experiment) { e.Protocol.Times[3] = e.Protocol.Times[2] },
		"not finite":     func(e *task.Experiment) { e.Protocol.Phases[3] = math.NaN() },
		"first time":     func(e *task.Experiment) { e.Protocol.Times[0] = -1 },
		"past the limit": func(e *task.Experiment) { e.Protocol.Times[40] = 1e9 },
	} {
		e := task.Experiment{Problem: gyroscope(10, ""), Protocol: lattice.FromRates(make([]float64, 40), 0.25)}
		spoil(&e)
		_, err := task.Score(t.Context(), e.Protocol, e.Problem)
		if !input.Is(err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an input error with %q, got %v", cause, err)
		}
	}
}

func BenchmarkScore(b *testing.B) {
	searched, paper := reference("searched-wave-packet.csv"), gyroscope(31.25, "")
	for _, c := range []struct {
		name     string
		protocol lattice.Protocol
		problem  task.Problem
	}{
		{"plane-wave", searched, planeWave(31.25)},
		{"packet", searched, paper},
		{"packet-500-rows", lattice.FromRates(searched.Rates(500), 0.0625), paper},
		{"packet-5000-rows", lattice.FromRates(searched.Rates(5000), 0.00625), paper},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				mustScore(b, c.protocol, c.problem)
			}
		})
	}
}
