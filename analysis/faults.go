package analysis

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/lattice"
)

// lowPassed returns what a first-order actuator with that angular cut-off frequency makes of a protocol.
func lowPassed(p lattice.Protocol, cutoff float64) lattice.Protocol {
	out := lattice.Protocol{Times: []float64{0}, Phases: []float64{p.Phases[0]}}
	lag := 0.0 // the input less the output
	for i := 1; i < len(p.Times); i++ {
		length := p.Times[i] - p.Times[i-1]
		rate := (p.Phases[i] - p.Phases[i-1]) / length
		transient := lag - rate/cutoff
		// Chords stay within 0.002 rad of the decaying transient, whose curvature sets their length.
		for s := 0.0; s < length; {
			s += math.Sqrt(8*0.002/math.Abs(transient*math.Exp(-s*cutoff))) / cutoff
			if s > length*(1-1e-6) {
				s = length
			}
			lag = rate/cutoff + transient*math.Exp(-s*cutoff)
			out.Times, out.Phases = append(out.Times, p.Times[i-1]+s), append(out.Phases, p.Phases[i-1]+rate*s-lag)
		}
		out.Times[len(out.Times)-1] = p.Times[i]
	}
	return out
}

// fisherAtWidth is the information with another packet.
func (s subject) fisherAtWidth(sigma float64) (float64, error) {
	ratio := sigma / s.Physics.SigmaP
	if s.Physics.SigmaP = sigma; !(ratio > 0 && ratio <= 2) {
		return s.converged()
	}
	s.Grid.Points = smooth(int(float64(s.Grid.Points) * ratio)) // as closely spaced as before
	return s.fisher()
}

// noiseStep is the time between independent values of phase noise.
const noiseStep = 1.0 / 16

// withNoise adds noise, which is linear between its own points, to a protocol.
func withNoise(p, noise lattice.Protocol) (sum lattice.Protocol) {
	for i, j := 0, 0; i < len(p.Times); {
		t := p.Times[i]
		if j < len(noise.Times) && noise.Times[j] < t+1e-9 {
			t, j = min(t, noise.Times[j]), j+1
		}
		if t > p.Times[i]-1e-9 {
			t, i = p.Times[i], i+1
		}
		sum.Times, sum.Phases = append(sum.Times, t), append(sum.Phases, p.At(t)+noise.At(t))
	}
	return sum
}

// fisherUnderNoise is the information of the mean distribution over unknown phase noise of the given standard
// deviation. Squaring the mean slope of a few draws would count their scatter as signal, so it multiplies the
// slopes of two independent halves. Within each, draws come in opposite pairs.
func (s subject) fisherUnderNoise(ctx context.Context, deviation float64) (float64, error) {
	pairs := 3
	if s.Physics.SigmaP == 0 {
		pairs = 12
	}
	duration := s.Protocol.Duration()
	s.Physics.RejectTilt = false
	draws, err := mapOver(ctx, evenly(4*pairs, 0, float64(4*pairs-1)), func(draw float64) (*lattice.Outcomes, error) {
		rng, sign := rand.New(rand.NewPCG(uint64(draw)/2, 1)), 1-2*math.Mod(draw, 2)
		noise := lattice.Protocol{Times: evenly(int(math.Ceil(duration/noiseStep))+1, 0, duration), Phases: []float64{0}}
		for range noise.Times[1:] {
			noise.Phases = append(noise.Phases, sign*deviation*rng.NormFloat64())
		}
		noisy := s
		noisy.Protocol = withNoise(s.Protocol, noise)
		w := noisy.Final() // an atom that noise drives out of the basis is lost, and tells nothing
		if s.Physics.Readout == lattice.Momentum && s.Physics.Resolution == 0 {
			return w.Refine(8).Measure(s.Physics), nil // the mean has few dark fringes to resolve
		}
		return outcomes(w, s.Physics), nil
	})
	if err != nil {
		return 0, err
	}
	p, slopes := make([]float64, len(draws[0].P)), [2][]float64{make([]float64, len(draws[0].P)), make([]float64, len(draws[0].P))}
	for i, draw := range draws {
		floats.AddScaled(p, 1/float64(len(draws)), draw.P)
		floats.AddScaled(slopes[i/(2*pairs)], 2/float64(len(draws)), draw.DP)
	}
	sum := 0.0
	for i, probability := range p {
		if probability > 0 {
			sum += slopes[0][i] * slopes[1][i] / probability
		}
	}
	return max(sum, 0), nil
}

// A disturbance makes a subject's atoms feel something other than rotation, and returns how far that moves their
// final momenta.
type disturbance func(s *subject, size float64) (shift float64)

func accelerated(s *subject, a float64) float64 {
	s.Acceleration = a
	return -a * s.Protocol.Duration() / 2
}

func launched(s *subject, momentum float64) float64 {
	s.Momentum = momentum
	return momentum
}

// falseRotations returns the Ω that disturbances of each size seem to add, to the best linear estimator at the
// working point: Σ δP·∂P/P over Σ (∂P)²/P.
func (s subject) falseRotations(ctx context.Context, disturb disturbance, sizes []float64) ([]float64, error) {
	s.Physics.RejectTilt = false
	bins := s.bins()
	p, dp, err := s.binned(bins, 0)
	if err != nil {
		return nil, err
	}
	q := s.Final().Q
	gains := make([]float64, len(p))
	for bin := range p {
		gains[bin] = dp[bin] / max(p[bin], impossible)
	}
	return mapOver(ctx, sizes, func(size float64) (float64, error) {
		disturbed := s
		shift := disturb(&disturbed, size)
		if len(q) > 1 { // so that the moved grid meets the bins just as the first did, and their errors cancel
			disturbed.Grid.Shift = math.Remainder(-shift/(q[1]-q[0]), 1)
		}
		changed, _, err := disturbed.binned(bins, shift)
		if err != nil {
			return 0, err
		}
		floats.Sub(changed, p)
		return floats.Dot(gains, changed) / floats.Dot(gains, dp) / lattice.Sagnac, nil
	})
}
