package lab

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/task"
)

// readoutOf is a sensor's, and the order populations for any other task.
func readoutOf(p task.Problem) lattice.Readout {
	if sensor := p.Sensor(); sensor != nil {
		return sensor.Readout
	}
	return lattice.Readout{Orders: true}
}

// Bins returns those of an experiment's read-out: orders, or pixels fine enough to lose little of its information.
func Bins(e task.Experiment) lattice.Bins {
	width := 2.0
	if r := readoutOf(e.Problem); r.Resolution > 0 {
		width = min(r.Resolution/4, 1)
	} else if r.Resolved() && e.SigmaP > 0 {
		width = 0.03125 / e.Duration // paths that are far apart make fine fringes
	}
	width = max(width, 3e-4)
	half := int(float64(2*e.Grid.Reach+1) / width)
	return lattice.Bins{First: -float64(half) * width, Width: width, Count: 2*half + 1}
}

// NewDetector returns one that counts the waves on w's grid in those bins, through the problem's camera if it has one.
func NewDetector(p task.Problem, w *lattice.Wave, bins lattice.Bins) (*lattice.Detector, error) {
	return lattice.NewDetector(w, bins, readoutOf(p).Resolution)
}

// Detect runs an experiment, and returns a detector for those bins with what it measures there.
func Detect(ctx context.Context, e task.Experiment, bins lattice.Bins) (*lattice.Detector, *lattice.Outcomes, error) {
	w, err := e.Final(ctx)
	if err != nil {
		return nil, nil, err
	}
	detector, err := NewDetector(e.Problem, w, bins)
	if err != nil {
		return nil, nil, err
	}
	return detector, detector.Measure(w), nil
}

// AtomsOf returns the atoms in a shot: a sensor's env.atoms, or else 10,000.
func AtomsOf(p task.Problem) float64 {
	if sensor := p.Sensor(); sensor != nil && sensor.Atoms > 0 {
		return sensor.Atoms
	}
	return 1e4
}

// CheckAtoms refuses an impossible number of atoms in a shot.
func CheckAtoms(atoms float64) error {
	if !(atoms >= 1 && atoms <= maxAtoms) {
		return input.Errorf("the number of atoms must be from 1 to %g, not %g", maxAtoms, atoms)
	}
	return nil
}

// countNoise is env.count_noise, for counts in these bins.
func countNoise(p task.Problem, bins lattice.Bins) float64 {
	if sensor := p.Sensor(); sensor != nil && bins.AreOrders() {
		return math.Sqrt(sensor.Readout.Noise * sensor.Atoms)
	}
	return 0
}

// A Rehearsal is a series of simulated shots.
type Rehearsal struct {
	Shots  int
	Atoms  float64 // in a shot, on average
	Jitter Jitter
	// ForCamera asks for the atoms in each order as they are, whatever the read-out is, for a camera to photograph.
	ForCamera bool
}

// Jitter is the rms change from shot to shot, which is Gaussian and cut off at four times that.
type Jitter struct {
	Depth, Atoms float64 // as shares
	Tilt         float64 // as an acceleration
}

// Check refuses impossible shots.
func (r Rehearsal) Check() error {
	const maxShots, maxShare, maxTilt = 100_000, 0.2, 0.1
	within := func(x, limit float64) bool { return x >= 0 && x <= limit }
	switch j := r.Jitter; {
	case r.Shots < 1 || r.Shots > maxShots:
		return input.Errorf("the number of shots must be from 1 to %d, not %d", maxShots, r.Shots)
	case !within(j.Depth, maxShare) || !within(j.Atoms, maxShare):
		return input.Errorf("the jitter of the depth and of the atoms is a share, from 0 to %g", maxShare)
	case !within(j.Tilt, maxTilt):
		return input.Errorf("the jitter of the tilt must be from 0 to %g ω_r²/k", maxTilt)
	}
	return CheckAtoms(r.Atoms)
}

// Simulate returns the counts of a protocol at the problem's working point, under its read-out and its count noise.
func (r Rehearsal) Simulate(
	ctx context.Context, protocol lattice.Protocol, p task.Problem, rng *rand.Rand,
) (*Counts, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	if r.ForCamera && p.Sensor() != nil {
		p = p.Under(lattice.Readout{Orders: true})
	}
	e, err := task.NewExperiment(ctx, protocol, p.Alone())
	if err != nil {
		return nil, err
	}
	counts := &Counts{Bins: Bins(e), Simulated: true}
	if r.Shots*counts.Count > maxCells {
		return nil, input.Errorf("%d shots of %d bins are past the limit of %d in all", r.Shots, counts.Count, maxCells)
	}
	distributions, err := r.distributions(ctx, e, counts.Bins, rng)
	if err != nil {
		return nil, err
	}
	for i, distribution := range distributions {
		atoms := r.Atoms * (1 + jittered(rng, r.Jitter.Atoms))
		shot := drawShot(rng, atoms, distribution, countNoise(p, counts.Bins))
		shot.Name, shot.Cycle = strconv.Itoa(i), float64(i)
		counts.Shots = append(counts.Shots, shot)
	}
	return counts, nil
}

// distributions returns that of each shot.
func (r Rehearsal) distributions(
	ctx context.Context, e task.Experiment, bins lattice.Bins, rng *rand.Rand,
) ([][]float64, error) {
	if r.Jitter.Depth == 0 && r.Jitter.Tilt == 0 {
		_, nominal, err := Detect(ctx, e, bins)
		if err != nil {
			return nil, err
		}
		return slices.Repeat([][]float64{nominal.P}, r.Shots), nil
	}
	e, err := economical(ctx, e, bins, r.Atoms*float64(r.Shots))
	if err != nil {
		return nil, err
	}
	detector, _, err := Detect(ctx, e, bins)
	if err != nil {
		return nil, err
	}
	cases := slices.Repeat([]task.Experiment{e}, r.Shots)
	for i := range cases {
		cases[i].Depth *= 1 + jittered(rng, r.Jitter.Depth)
		cases[i].Acceleration += jittered(rng, r.Jitter.Tilt)
	}
	return parallel.Map(ctx, cases, func(e task.Experiment) ([]float64, error) {
		w, err := e.Final(ctx)
		if err != nil {
			return nil, err
		}
		return detector.Measure(w).P, nil
	})
}

func jittered(rng *rand.Rand, rms float64) float64 {
	if rms == 0 {
		return 0
	}
	return rms * min(max(rng.NormFloat64(), -4), 4)
}

func drawShot(rng *rand.Rand, atoms float64, distribution []float64, noise float64) Shot {
	shot := Shot{Atoms: metrology.Multinomial(rng, int(atoms), distribution)}
	if noise > 0 {
		shot.Variance = slices.Repeat([]float64{noise * noise}, len(distribution))
		for bin, n := range shot.Atoms {
			shot.Atoms[bin] = math.Round(1e4*(n+noise*rng.NormFloat64())) / 1e4
		}
	}
	return shot
}
