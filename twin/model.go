package twin

import (
	"context"
	"hash/crc32"
	"math"
	"slices"
	"unsafe"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/twin/shots"
)

// A Model is a trained twin with its detectors. Every constant in it comes from the training and calibration
// shots, so a shot scores the same alone and among others. It is not safe for concurrent use.
type Model struct {
	state
	nets *networks // nil without the detector GAN

	spaces  []workspace
	batches []float32
}

// state is what model.json holds.
type state struct {
	Format      int               `json:"format"`
	Settings    Settings          `json:"settings"`
	Preparation shots.Preparation `json:"preparation"` // pass it to shots.Load for later shots
	Training    Training          `json:"training"`
	Calibration *Calibration      `json:"calibration,omitempty"`

	Cloud  cloud       `json:"cloud"`
	GAN    *ganScale   `json:"gan,omitempty"`
	Focus  focus       `json:"focus"`
	Linear *linearTwin `json:"linear"`
	Filter *filter     `json:"filter,omitempty"`

	// These are of all the shots that were given, also those left out.
	TrainedOn    []uint64 `json:"trained_on"`
	CalibratedOn []uint64 `json:"calibrated_on,omitempty"`
}

// Detectors lists those that can score now: Matched is among them only after a calibration.
func (m *Model) Detectors() []string {
	return slices.DeleteFunc(slices.Clone(allDetectors), func(name string) bool {
		return !m.Settings.has(name) || name == Matched && m.Filter == nil
	})
}

// Scores maps a detector to its signal for each shot.
type Scores map[string][]float64

// Screen leaves out the shots that repeat another, or that have no atoms as the training shots have them.
func (m *Model) Screen(ctx context.Context, set *shots.Set) (*shots.Set, error) {
	return set.Screen(ctx, m.Linear.Mean)
}

// Score runs every detector on each shot. [Model.Screen] tells whose signals mean nothing.
func (m *Model) Score(ctx context.Context, set *shots.Set) (Scores, error) {
	scores, all := Scores{}, set.Shots
	for _, name := range m.Detectors() {
		scores[name] = make([]float64, len(all))
	}
	m.each(ctx, len(all), func(w workspace, i int) { m.scoreDirectly(scores, i, all[i], w) })
	if m.nets != nil {
		for i, loss := range m.losses(ctx, all) {
			scores[GAN][i] = m.GAN.score(loss, m.lambda())
		}
	}
	for _, signal := range scores {
		if i := slices.IndexFunc(signal, func(q float64) bool { return math.IsNaN(q) || math.IsInf(q, 0) }); i >= 0 {
			return nil, input.Errorf("%s: the values of the shot %s are too large to score: "+
				"are they in the training shots' units?", set.Path, set.Names[i])
		}
	}
	return scores, ctx.Err()
}

// each spreads n jobs over the cores, and skips them once ctx has ended.
func (m *Model) each(ctx context.Context, n int, job func(w workspace, i int)) {
	for len(m.spaces) < parallel.Workers() {
		m.spaces = append(m.spaces, newWorkspace())
	}
	parallel.For(n, func(worker, i int) {
		if ctx.Err() == nil {
			job(m.spaces[worker], i)
		}
	})
}

// scoreDirectly fills in the detectors that need no network.
func (m *Model) scoreDirectly(scores Scores, i int, shot []float32, w workspace) {
	direction := point{0, 1}
	if m.Calibration != nil {
		direction.Y, direction.X = math.Sincos(m.Calibration.Angle * math.Pi / 180)
	}
	m.Cloud.density(w.image, shot)
	if q := scores[COM]; q != nil {
		q[i] = centreOfMass(w.image).along(direction)
	}
	if q := scores[COMSmoothed]; q != nil {
		q[i] = m.Cloud.smoothedCentre(w.image, w).along(direction)
	}
	if q := scores[Peaks]; q != nil {
		q[i] = m.Cloud.peakShift(w.image).along(direction)
	}
	m.Linear.standardize(w.image, shot)
	if q := scores[Matched]; q != nil {
		q[i] = m.Filter.force(w.image)
	}
	m.Linear.project(w.image)
	if q := scores[PCA]; q != nil {
		copy(w.second, w.image)
		multiply(w.second, m.Linear.Noise)
		q[i] = norm(w.second)
	}
	if q := scores[PCAFocused]; q != nil {
		q[i] = m.Focus.length(w.image, w.spare)
	}
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// digest identifies a shot by its prepared values, so that a renamed or converted copy is still known.
func digest(shot []float32) uint64 {
	data := unsafe.Slice((*byte)(unsafe.Pointer(&shot[0])), 4*len(shot))
	return uint64(crc32.ChecksumIEEE(data))<<32 | uint64(crc32.Checksum(data, castagnoli))
}

func digests(all [][]float32) []uint64 {
	list := make([]uint64, len(all))
	for i, shot := range all {
		list[i] = digest(shot)
	}
	return list
}

// uses maps the digest of a shot to what it has served for.
type uses map[uint64]string

func (u uses) add(list []uint64, purpose string) uses {
	for _, d := range list {
		u[d] = purpose
	}
	return u
}

func (u uses) check(set *shots.Set) error {
	first, count := 0, 0
	for i, d := range slices.Backward(digests(set.Shots)) {
		if u[d] != "" {
			first, count = i, count+1
		}
	}
	if count == 0 {
		return nil
	}
	return input.Errorf("%s: the shot %s was used for %s, and a figure from it would be biased "+
		"(%d of the %d shots were used before)",
		set.Path, set.Names[first], u[digest(set.Shots[first])], count, len(set.Shots))
}

func (m *Model) uses() uses {
	return uses{}.add(m.TrainedOn, "training").add(m.CalibratedOn, "calibration")
}

// CheckFresh returns an error that names a shot if any was used for training or calibration.
func (m *Model) CheckFresh(set *shots.Set) error { return m.uses().check(set) }
