package count

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/twin/shots"
)

// eachShot calls job on every core.
func (m *model) eachShot(ctx context.Context, n int, job func(f *fitter, i int)) error {
	fitters := make([]*fitter, parallel.Workers())
	parallel.For(n, func(worker, i int) {
		if fitters[worker] == nil {
			fitters[worker] = newFitter(m)
		}
		if ctx.Err() == nil {
			job(fitters[worker], i)
		}
	})
	return ctx.Err()
}

// mostTeachers is the number of shots that the model is learned from.
const mostTeachers = 128

// learn fits the shared parameters and the noise: roughly to a few of the shots, and then to more.
func (m *model) learn(ctx context.Context, all [][]float32, atoms float64) error {
	few := shots.Spread(all, 16)
	m.noise = newNoise(m.grid, few, m.layout.height)
	if _, err := m.learnFrom(ctx, few, 0.1, atoms); err != nil {
		return err
	}
	kept, err := m.learnFrom(ctx, few, 0.01, atoms)
	if err != nil {
		return err
	}
	m.dropAbsentHalos(kept)
	kept, err = m.learnFrom(ctx, shots.Spread(all, mostTeachers), 0, atoms)
	m.bySaturation = make([]float64, len(m.orders))
	for _, s := range kept {
		floats.AddScaled(m.bySaturation, 1/float64(len(kept)), s.bySaturation)
	}
	return err
}

// A lesson is what one shot says about the shared parameters and the noise.
type lesson struct {
	equations
	noise *noiseSums
}

// learnFrom takes Gauss-Newton steps on the shared parameters, with those of each shot eliminated.
// It returns the measurements that are sound.
func (m *model) learnFrom(ctx context.Context, sample [][]float32, slack, atoms float64) ([]measurement, error) {
	const steps = 8
	m.noise.slack = slack
	var kept []measurement
	measured, lessons := make([]measurement, len(sample)), make([]lesson, len(sample))
	stride, before := 1.0, math.Inf(1)
	for step := range steps {
		err := m.eachShot(ctx, len(sample), func(f *fitter, i int) {
			own := measured[i].own
			if own == nil {
				own = f.fit(sample[i])
			} else {
				f.converge(sample[i], own, settled)
			}
			f.linearize(sample[i], own, true)
			lessons[i] = lesson{f.eliminate(len(own)), f.sumNoise()}
			measured[i] = f.measure(own)
		})
		if err != nil {
			return nil, err
		}
		kept = nil
		sum := lesson{noise: m.noise.newSums()}
		sum.reset(len(m.shared))
		for i, flaw := range m.screen(measured) {
			if flaw == sound {
				kept = append(kept, measured[i])
				floats.Add(sum.information, lessons[i].information)
				floats.Add(sum.gradient, lessons[i].gradient)
				sum.noise.add(lessons[i].noise)
			}
		}
		if len(kept) == 0 {
			return nil, nil // the count will say what is wrong with each
		}
		gain := m.take(sum, kept, atoms, stride)
		if gain < max(settled, 2*float64(len(kept))) && step > 0 {
			break
		}
		if gain > 0.8*before { // it swings to and fro
			stride /= 2
		}
		before = gain
	}
	return kept, nil
}

// eliminate returns the equations of the shared parameters alone: the Schur complement of the shot's own.
func (f *fitter) eliminate(own int) (reduced equations) {
	reduced.reset(f.n - own)
	copied := f.clone()
	factor, ok := copied.factorize(own)
	if !ok {
		return reduced
	}
	whiten(factor, copied.gradient[:own])
	couplings := make([][]float64, reduced.n)
	for j := range couplings {
		couplings[j] = make([]float64, own)
		for p := range own {
			couplings[j][p] = f.information[p*f.n+own+j]
		}
		whiten(factor, couplings[j])
		reduced.gradient[j] = f.gradient[own+j] - floats.Dot(couplings[j], copied.gradient[:own])
		for i := range j + 1 {
			whole := f.information[(own+i)*f.n+own+j]
			reduced.information[i*reduced.n+j] = whole - floats.Dot(couplings[i], couplings[j])
		}
	}
	return reduced
}

// take updates the model by that share of the step that some shots' lessons ask for.
// It returns the gain in χ² that the whole step promises.
func (m *model) take(sum lesson, kept []measurement, atoms, stride float64) (gain float64) {
	var total float64
	for _, s := range kept {
		total += m.total(s.own) / float64(len(kept))
	}
	m.noise.update(sum.noise, total/atoms)
	others := float64(len(kept) - 1) // a shot adds its own share again when it is measured
	if m.hasHalos() {
		others = min(others, trustedShots)
	}
	floats.ScaleTo(m.learned.RawSymmetric().Data, others/float64(len(kept)), sum.information)

	m.restrain(&sum.equations, len(kept))
	sum.addPriors(0, m.shared)
	step, _ := sum.step()
	if u := m.shared[unabsorbed].value; u+step[unabsorbed] < 0 {
		// A far stronger prior takes it to zero, and lets the others follow.
		sum.addPriors(unabsorbed, []parameter{{value: u, deviation: 1e-9}})
		step, _ = sum.step()
		sum.gradient[unabsorbed] = 0
	}
	for p, x := range step {
		stride = min(stride, m.shared[p].limit/math.Abs(x))
	}
	for p, x := range step {
		m.shared[p].value += stride * x
	}
	m.shared[unabsorbed].value = min(max(m.shared[unabsorbed].value, 0), maxUnabsorbed)
	m.profile.set(m.shared[firstRing:])
	return floats.Dot(step, sum.gradient)
}

// No real cloud quite fits the model, and over many shots the orders and their halos would trade atoms to make up for
// that. So the priors of their shapes count once for each trustedShots. Where there are halos, the errors are also
// those of a model that was learned from no more shots than that.
const trustedShots = 4

// restrain adds those priors.
func (m *model) restrain(e *equations, shots int) {
	for p, prior := range m.shared {
		if p == widthU || p == widthV {
			prior.deviation = 0.07
		}
		prior.deviation /= math.Sqrt(max(float64(shots)/trustedShots, 1))
		if m.restrained(p) {
			e.addPriors(p, []parameter{prior})
		}
	}
}

func (m *model) restrained(p int) bool {
	switch {
	case p >= firstHaloTerm && p < firstRing:
		return true
	case m.noise.slack > 0: // an order that is held to a wrong shape would seem to have a halo
		return false
	case p == widthU || p == widthV:
		return m.shared[p].value > m.shared[p].mean
	case p == unabsorbed:
		return m.hasHalos()
	}
	return p >= stepU
}

const maxUnabsorbed = 0.6
