package lab

import (
	"context"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/internal/input"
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

// Detect runs an experiment, and returns a detector for those bins with what it measures there.
func Detect(ctx context.Context, e task.Experiment, bins lattice.Bins) (*lattice.Detector, *lattice.Outcomes, error) {
	w, err := e.Final(ctx)
	if err != nil {
		return nil, nil, err
	}
	detector, err := lattice.NewDetector(w, bins, readoutOf(e.Problem).Resolution)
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

// Simulate returns the counts of one shot of a protocol at the problem's working point, under its read-out.
func Simulate(
	ctx context.Context, protocol lattice.Protocol, p task.Problem, atoms float64, rng *rand.Rand,
) (*Counts, error) {
	if err := CheckAtoms(atoms); err != nil {
		return nil, err
	}
	e, err := task.NewExperiment(ctx, protocol, p)
	if err != nil {
		return nil, err
	}
	bins := Bins(e)
	_, out, err := Detect(ctx, e, bins)
	if err != nil {
		return nil, err
	}
	return &Counts{Bins: bins, Atoms: metrology.Multinomial(rng, int(atoms), out.P), Simulated: true}, nil
}
