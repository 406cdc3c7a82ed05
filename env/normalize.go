package env

import (
	"fmt"

	"github.com/gyrogym/gyrogym/spaces"
)

// A normalizer is what the two normalising wrappers have in common.
type normalizer struct {
	wrapper
	moments *Moments
	frozen  bool
}

func (n *normalizer) base() *normalizer { return n }

type observationNormalizer struct {
	normalizer
	obs []float32
}

// NormalizeObservation brings each coordinate of e's observations to mean 0 and variance 1, by running [Moments].
func NormalizeObservation(e Env) Env {
	dim := e.Spec().Observation.Dim()
	return &observationNormalizer{normalizer{wrapper: wrapper{e}, moments: NewMoments(dim)}, make([]float32, dim)}
}

func (o *observationNormalizer) Spec() Spec {
	spec := o.Env.Spec()
	spec.Observation = spaces.NewBox(len(o.obs), -clip, clip)
	return spec
}

func (o *observationNormalizer) Reset(seed uint64) []float32 { return o.normalize(o.Env.Reset(seed)) }

func (o *observationNormalizer) Step(action []float32) (Step, error) {
	step, err := o.Env.Step(action)
	if err == nil {
		step.Obs = o.normalize(step.Obs)
	}
	return step, err
}

func (o *observationNormalizer) normalize(obs []float32) []float32 {
	if !o.frozen {
		o.moments.Add(obs)
	}
	o.moments.Normalize(o.obs, obs)
	return o.obs
}

type rewardScaler struct {
	normalizer
	gamma           float64
	discounted, raw float64
}

// NormalizeReward divides e's rewards by the running standard deviation of their discounted sum, so that
// values are of order 1 whatever the reward's unit.
func NormalizeReward(e Env, gamma float64) Env {
	return &rewardScaler{wrapper: wrapper{e}, moments: NewMoments(1), gamma: gamma}
}

func (r *rewardScaler) Reset(seed uint64) []float32 {
	r.discounted = 0
	return r.Env.Reset(seed)
}

func (r *rewardScaler) Step(action []float32) (Step, error) {
	step, err := r.Env.Step(action)
	r.raw = step.Reward
	if err == nil && !r.frozen {
		r.discounted = r.gamma*r.discounted + step.Reward
		r.moments.Add([]float32{float32(r.discounted)})
		step.Reward = r.moments.Scale(step.Reward)
	}
	return step, err
}

// Statistics returns those of the normalising wrappers around e, outermost first. A policy that was
// trained behind such wrappers is of no use without them.
func Statistics(e Env) []*Moments {
	var statistics []*Moments
	for _, n := range normalizers(e) {
		statistics = append(statistics, n.moments)
	}
	return statistics
}

// Freeze prepares e for evaluating a policy: its wrappers normalise observations with a fixed copy of
// the statistics from training, and leave rewards as they are. Without such wrappers it does nothing.
func Freeze(e Env, statistics []*Moments) error {
	for _, n := range normalizers(e) {
		n.frozen = true
	}
	return setStatistics(e, statistics)
}

func setStatistics(e Env, statistics []*Moments) error {
	own := Statistics(e)
	if len(own) != len(statistics) {
		return fmt.Errorf("the environment has %d normalising wrappers, and the saved statistics are for %d",
			len(own), len(statistics))
	}
	for i, moments := range own {
		if err := moments.Set(statistics[i]); err != nil {
			return err
		}
	}
	return nil
}

func normalizers(e Env) []*normalizer {
	var found []*normalizer
	for {
		outermost, ok := As[interface{ base() *normalizer }](e)
		if !ok {
			return found
		}
		found = append(found, outermost.base())
		e = outermost.base().Env
	}
}
