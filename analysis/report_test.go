package analysis

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/lattice"
)

func searchedSubject(t testing.TB, sigma float64) subject {
	f := searched(t, sigma)
	return must(newSubject(ownName, f.Protocol, f.Physics))(t)
}

func TestATiltReadsAsRotation(t *testing.T) {
	units := scalesFor(rubidium(t))
	const milliradians = 1e-3
	omega := must(searchedSubject(t, 0).falseRotations(context.Background(), accelerated, []float64{milliradians / units.acceleration.factor}))(t)[0]
	within(t, "rad/s per mrad", math.Abs(omega)*units.omega.factor/milliradians, 0.53, 0.02)
}

func TestAPacketsFalseRotationMatchesTheTangent(t *testing.T) {
	s := searchedSubject(t, 0.1)
	s.Physics.Resolution, s.Physics.RejectTilt = 0.02, true
	o := outcomes(s.Final(), s.Physics)
	var cross, own float64
	for i, p := range o.P {
		if p > 0 {
			cross, own = cross+o.DP[i]*o.DTilt[i]/p, own+o.DP[i]*o.DP[i]/p
		}
	}
	within(t, "the slope", must(s.falseRotations(context.Background(), accelerated, []float64{1e-7}))(t)[0]/1e-7, cross/own, 0.01)
}

func TestMomentumThatLeavesTheBasisIsNoticed(t *testing.T) {
	s := searchedSubject(t, 0)
	s.Grid.Reach = 3
	if _, err := s.final(); !input.Is(err) {
		t.Errorf("a basis of ±3 orders: %v", err)
	}
	within(t, "the figure once the basis has grown", must(s.fisher())(t), 53.7944, 0.001)
}

func TestLowPassHasAFirstOrderResponse(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const frequency = 10
		cutoff := rapid.Float64Range(5, 2000).Draw(t, "cutoff")
		p := lattice.Protocol{Times: evenly(501, 0, 5)}
		for _, at := range p.Times {
			p.Phases = append(p.Phases, math.Sin(frequency*at))
		}
		filtered, at := lowPassed(p, cutoff), rapid.Float64Range(3, 5).Draw(t, "time")
		want := imag(cmplx.Rect(1, frequency*at) / complex(1, frequency/cutoff))
		if _, err := filtered.Check(); err != nil || filtered.Duration() != 5 || math.Abs(filtered.At(at)-want) > 0.005 {
			t.Fatalf("%v, not %v (%v)", filtered.At(at), want, err)
		}
	})
}

func TestNoiseOnlyCosts(t *testing.T) {
	s := searchedSubject(t, 0).lean()
	within(t, "the figure under faint noise", must(s.fisherUnderNoise(context.Background(), 1e-5))(t), 53.7944, 0.001)
	if loud := must(s.fisherUnderNoise(context.Background(), 1))(t); loud > 2 {
		t.Errorf("a radian of noise leaves %v", loud)
	}
}

func TestStraighteningKeepsTheShape(t *testing.T) {
	f := searched(t, 0)
	f.Units = rubidium(t)
	sampled := must(f.Sample(10e6, 14))(t).Protocol
	short := straightened(sampled, 1e-3)
	for i, at := range sampled.Times {
		if math.Abs(short.At(at)-sampled.Phases[i]) > 1e-3 || len(short.Times) > 2*len(f.Protocol.Times) {
			t.Fatalf("%v at %v, with %d points", short.At(at), at, len(short.Times))
		}
	}
}

func TestAFreePacketSpreadsAndIsNotDragged(t *testing.T) {
	ph := lattice.Paper()
	ph.Depth = 0
	f := must(must(newSubject("", lattice.FromRates([]float64{16}, 30), ph))(t).film(2))(t)
	// Its width starts at 1/(2σ_p) = 5, and gains 2σ_p·t = 6 in quadrature.
	for i, width := range []float64{5, math.Hypot(5, 6)} {
		peak := floats.MaxIdx(f.density[i])
		within(t, "the peak density", f.density[i][peak], 1/(width*math.Sqrt(2*math.Pi)), 0.001)
		if math.Abs(f.x[peak]) > 1e-9 {
			t.Errorf("the peak is at %v", f.x[peak])
		}
	}
}

func TestDynamicRange(t *testing.T) {
	s := searchedSubject(t, 0).lean()
	sweep := must(s.scan(context.Background(), s.around(1)))(t)
	for _, direction := range []int{-1, 1} {
		omega := s.halving(sweep, direction)
		if omega*float64(direction) <= 0 || must(s.at(omega).converged())(t) > 26.95 || must(s.at(0.99*omega).converged())(t) < 26.85 {
			t.Errorf("it halves at %v in direction %d", omega, direction)
		}
	}

	// Two ports that swap their atoms as sin(Ω) read Ω = 1 and π − 1 alike.
	r := &response{rows: make([][]float64, 2)}
	for j := range 33 {
		omega := -3 * math.Cos(math.Pi*float64(j)/32)
		r.nodes, r.seen = append(r.nodes, omega), append(r.seen, 1)
		r.rows[0], r.rows[1] = append(r.rows[0], (1+0.9*math.Sin(omega))/2), append(r.rows[1], (1-0.9*math.Sin(omega))/2)
	}
	omegas := evenly(241, -3, 3)
	if got := r.nearestAlias(1, omegas, r.divergences(1, omegas)); math.Abs(got.omega-(math.Pi-1)) > 1e-3 || got.atoms < 1e6 {
		t.Errorf("%+v", got)
	}
}

func BenchmarkReport(b *testing.B) {
	for _, sigma := range []float64{0, 0.1} {
		f := searched(b, sigma)
		s := must(Summarize(f.Protocol, f.Physics))(b)
		b.Run(fmt.Sprint(sigma), func(b *testing.B) {
			for b.Loop() {
				must(s.Report(context.Background(), nil, func(float64) {}))(b)
			}
		})
	}
}
