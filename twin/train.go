package twin

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/twin/shots"
)

// The fewest shots for each purpose.
const (
	minTraining = 30
	minTest     = 10 // also for a calibration
)

// Training says how a model was trained.
type Training struct {
	Shots      int  `json:"shots"`
	HeldOut    int  `json:"held_out"`
	Simulated  bool `json:"simulated"`
	Components int  `json:"components"` // of the linear twin
	Peaks      int  `json:"peaks"`      // that the detector Peaks follows

	LeftOut []shots.Flaw `json:"left_out,omitempty"`
	GAN     *GANTraining `json:"gan,omitempty"`
}

// Each part of training has its own random stream.
const (
	splitStream = iota
	linearStream
	weightStream
	sampleStream
	bootstrapStream
	stepStreams // and up: one for each step, so that a resumed run needs no saved generator
)

func (s Settings) stream(number int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(s.Seed), uint64(number)))
}

var errNoVariation = errors.New("the shots do not differ from one another, so there is no noise to learn")

// Train learns a twin from force-free shots, of which it holds a tenth out. Like [Model.Calibrate] and
// [Model.Sensitivity], it leaves out empty and repeated shots. [TrainInto] also saves and resumes.
func Train(ctx context.Context, set *shots.Set, s Settings, progress report.Progress) (*Model, error) {
	return train(ctx, set, s, "", progress)
}

// checked returns the settings with their names in the usual spelling, if they and the shots allow training.
func (s Settings) checked(set *shots.Set) (Settings, error) {
	s, err := settings.Apply(s, "", settings.Of(s))
	switch {
	case err != nil:
		return s, err
	case len(s.Detectors) == 0:
		return s, input.Errorf("detectors: name at least one")
	}
	if err := set.Need(minTraining, "training"); err != nil {
		return s, err
	}
	if takeTurns(set.Shots, 3) || takeTurns(set.Shots, 2) {
		return s, input.Errorf("%s: bright and dark pictures take turns, as raw frames do: "+
			"train with --frames atoms,light,dark", set.Path)
	}
	return s, nil
}

// takeTurns reports whether the shots' brightness repeats with a period, far beyond its scatter.
func takeTurns(all [][]float32, period int) bool {
	means, scatter := make([]float64, period), 0.0
	for phase := range means {
		var brightness []float64
		for i := phase; i < min(len(all), 300); i += period {
			brightness = append(brightness, norm(all[i]))
		}
		mean, deviation := stat.MeanStdDev(brightness, nil)
		means[phase], scatter = mean, max(scatter, deviation)
	}
	return slices.Max(means)-slices.Min(means) > 3*scatter+1e-6*slices.Max(means)
}

func train(
	ctx context.Context, given *shots.Set, s Settings, checkpoint string, progress report.Progress,
) (*Model, error) {
	s, err := s.checked(given)
	if err != nil {
		return nil, err
	}
	set, err := given.Screen(ctx, nil)
	if err != nil {
		return nil, err
	}
	if err := set.Need(minTraining, "training"); err != nil {
		return nil, err
	}
	all := slices.Clone(set.Shots)
	s.stream(splitStream).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	heldOut, fitted := all[:len(all)/10], all[len(all)/10:]
	mean, scatter := meanAndScatter(fitted)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if slices.Max(scatter) == 0 {
		return nil, input.Errorf("%s: %w", set.Path, errNoVariation)
	}

	progress.Tell(0, "linear twin")
	m := &Model{state: state{
		Format: formatVersion, Settings: s, Preparation: set.Preparation,
		TrainedOn: digests(given.Shots), Cloud: fitCloud(mean, scatter),
	}}
	if m.Linear, err = fitLinear(ctx, fitted, mean, scatter, s.stream(linearStream)); err != nil {
		return nil, err
	}
	m.Focus = newFocus(&m.Cloud, m.Linear, s.Focus)
	m.Training = Training{
		Shots: len(all), HeldOut: len(heldOut), Simulated: set.Simulated, LeftOut: set.LeftOut,
		Components: len(m.Linear.Components), Peaks: len(m.Cloud.Peaks),
	}
	if s.has(GAN) {
		if err := m.trainGAN(ctx, fitted, heldOut, checkpoint, progress); err != nil {
			return nil, err
		}
	}
	return m, nil
}
