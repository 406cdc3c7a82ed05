package lab

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gyrogym/gyrogym/task"
)

// misfitChance is the chance under which counts do not fit a model.
const misfitChance = 1e-3

// A prediction is the probability of each bin, and its derivative by each parameter of a fit.
type prediction struct {
	p  []float64
	dp [][]float64
}

// withVariances returns the shots, each with the camera's error, and warnings of what had to be guessed.
func (c *Counts) withVariances(p task.Problem) (shots []Shot, warnings []string) {
	noise := countNoise(p, c.Bins)
	var squares, negative float64
	for _, shot := range c.Shots {
		for _, n := range shot.Atoms {
			if n < 0 && shot.Variance == nil {
				squares, negative = squares+n*n, negative+1
			}
		}
	}
	if noise == 0 && negative > 0 {
		noise = math.Sqrt(squares / negative)
		warnings = append(warnings, fmt.Sprintf("the camera's error is taken to be %.3g atoms, from the negative "+
			"counts: state it in a column sigma, or as env.count_noise", noise))
	}
	if i := slices.IndexFunc(c.Shots, func(s Shot) bool { return s.repeats >= 1 }); i >= 0 && c.AreOrders() {
		warnings = append(warnings, fmt.Sprintf("the rows of %s that have the same order are added up: if they are "+
			"from different shots, tell those apart in a column named shot", c.Shots[i].File))
	}
	shots = slices.Clone(c.Shots)
	for i, shot := range shots {
		variance := slices.Repeat([]float64{noise * noise * (1 + shot.repeats)}, c.Count)
		copy(variance, shot.Variance)
		for bin, n := range shot.Atoms {
			variance[bin] = max(variance[bin], -n) // keeps the likelihood bounded
		}
		shots[i].Variance = variance
	}
	return shots, warnings
}

// pooled adds up shots that have their variances.
func pooled(shots []Shot) Shot {
	sum := Shot{Atoms: make([]float64, len(shots[0].Atoms)), Variance: make([]float64, len(shots[0].Atoms))}
	for _, shot := range shots {
		floats.Add(sum.Atoms, shot.Atoms)
		floats.Add(sum.Variance, shot.Variance)
	}
	return sum
}

// A residual is what counts have beyond a model's, for the number of atoms that fits best.
type residual struct {
	excess, variance []float64 // in each bin; the variance is that of the atoms and of the camera
	atoms            float64
}

func (s Shot) residual(p []float64) residual {
	r := residual{make([]float64, len(p)), make([]float64, len(p)), floats.Sum(s.Atoms) / floats.Sum(p)}
	for range 3 {
		var counted, expected float64
		for bin, n := range s.Atoms {
			weight := p[bin] / (max(r.atoms, 1e-3)*p[bin] + s.Variance[bin])
			counted, expected = counted+weight*n, expected+weight*p[bin]
		}
		r.atoms = max(counted/expected, 1e-3)
	}
	for bin, n := range s.Atoms {
		r.excess[bin], r.variance[bin] = n-r.atoms*p[bin], r.atoms*p[bin]+s.Variance[bin]
	}
	return r
}

// pearson returns χ², and its degrees of freedom after a fit of the atoms and so many parameters. It pools neighbouring
// bins until their errors are about Gaussian.
func (r residual) pearson(fitted int) (chiSquare, freedom float64) {
	const enough = 5
	var excess, variance float64
	for bin := range r.excess {
		excess, variance = excess+r.excess[bin], variance+r.variance[bin]
		if variance >= enough || bin == len(r.excess)-1 {
			chiSquare += excess * excess / max(variance, enough)
			freedom += min(variance/enough, 1)
			excess, variance = 0, 0
		}
	}
	return chiSquare, max(0, freedom-1-float64(fitted))
}

// chanceOf is that of a χ² as large. It is 1 if there is too little freedom to tell.
func chanceOf(chiSquare, freedom float64) float64 {
	if freedom < 0.5 {
		return 1
	}
	return distuv.ChiSquared{K: freedom}.Survival(chiSquare)
}

// A score is a deviance, which is −2·ln of a likelihood, at a point. Its slope is that of the log-likelihood.
type score struct {
	at          []float64
	deviance    float64
	slope       []float64
	information *mat.SymDense
}

func newScore(at []float64) score {
	return score{at: at, slope: make([]float64, len(at)), information: mat.NewSymDense(len(at), nil)}
}

// add takes in a shot, whose number of atoms is unknown. A count plus the camera's variance is taken for a Poisson
// variable, which has the right mean and variance, and is exact without a camera.
func (s *score) add(shot Shot, model prediction) {
	r := shot.residual(model.p)
	var own float64
	shared := make([]float64, len(model.dp)) // the information that each parameter shares with the number of atoms
	for bin, variance := range r.variance {
		s.deviance -= 2 * r.excess[bin]
		if seen := variance + r.excess[bin]; seen > 0 {
			s.deviance += 2 * seen * math.Log1p(r.excess[bin]/variance)
		}
		own += model.p[bin] * model.p[bin] / variance
		for j, dp := range model.dp {
			gain := r.atoms * dp[bin] / variance
			s.slope[j] += gain * r.excess[bin]
			shared[j] += gain * model.p[bin]
			for k := range j + 1 {
				s.inform(j, k, gain*r.atoms*model.dp[k][bin])
			}
		}
	}
	for j := range shared {
		for k := range j + 1 {
			s.inform(j, k, -shared[j]*shared[k]/own)
		}
	}
}

func (s *score) inform(j, k int, amount float64) {
	s.information.SetSym(j, k, s.information.At(j, k)+amount)
}

// expect takes in a Gaussian prior on one parameter.
func (s *score) expect(j int, centre, width float64) {
	miss := (s.at[j] - centre) / width
	s.deviance += miss * miss
	s.slope[j] -= miss / width
	s.inform(j, j, 1/(width*width))
}

// covariance is the inverse of the information, with that share added to its diagonal.
func (s score) covariance(damping float64) *mat.SymDense {
	n := len(s.at)
	damped, inverse := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	damped.CopySym(s.information)
	for j := range n {
		damped.SetSym(j, j, max(damped.At(j, j), 0)*(1+damping+1e-12)+1e-12)
		inverse.SetSym(j, j, 1e12)
	}
	var factors mat.Cholesky
	if factors.Factorize(damped) {
		_ = factors.InverseTo(inverse) // it only reports a poor condition, which the large variances show too
	}
	return inverse
}

// step returns that of Gauss and Newton, and the fall of the deviance that it promises.
func (s score) step(damping float64) (step []float64, fall float64) {
	step = make([]float64, len(s.at))
	mat.NewVecDense(len(step), step).MulVec(s.covariance(damping), mat.NewVecDense(len(step), s.slope))
	return step, floats.Dot(step, s.slope)
}

// A box bounds the parameters of a fit.
type box struct{ low, high []float64 }

// move returns the point after a step, as far as the box allows.
func (b box) move(from, step []float64) []float64 {
	to := make([]float64, len(from))
	for j, x := range from {
		to[j] = min(max(x+step[j], b.low[j]), b.high[j])
	}
	return to
}

// minimise is the method of Levenberg and Marquardt. It ends when the deviance could fall by less than the tolerance.
// No parameter moves by more than stride at once.
func (b box) minimise(scoreAt func(at []float64) (score, error), start []float64, stride, tolerance float64,
) (score, error) {
	const mostSteps, mostDamping = 40, 100
	best, err := scoreAt(start)
	for i, damping := 0, 0.0; err == nil && i < mostSteps && damping < mostDamping; i++ {
		step, fall := best.step(damping)
		if !(fall > tolerance) {
			break
		}
		floats.Scale(min(1, stride/floats.Norm(step, math.Inf(1))), step)
		var trial score
		trial, err = scoreAt(b.move(best.at, step))
		switch gain := best.deviance - trial.deviance; {
		case err != nil || !(gain > 0):
			damping = max(10*damping, 0.1)
		case gain < tolerance+1e-4*best.deviance:
			return trial, nil
		default:
			best, damping = trial, damping/10
		}
	}
	return best, err
}
