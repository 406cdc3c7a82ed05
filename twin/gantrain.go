package twin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/report"
)

// GANTraining says how the networks' training went.
type GANTraining struct {
	Steps   int     `json:"steps"`
	History []Check `json:"history"`
	Kept    Check   `json:"kept"` // the check whose networks the model holds
	// LinearResidual is what the linear twin leaves of the same shots: about the noise, if they vary linearly.
	LinearResidual float64 `json:"linear_residual"`
	// Spread is how much generated shots vary, as a share of how much real ones do, apart from the pixels' noise.
	Spread    float64 `json:"spread"`
	Collapsed bool    `json:"collapsed"` // the generator makes nearly the same shot from every latent vector
}

// A Check is the mean of A_R over the held-out shots, after some steps.
type Check struct {
	Step     int     `json:"step"`
	Residual float64 `json:"residual"`
}

// Faults describes what went wrong in the training, if anything did.
func (t Training) Faults() (faults []string) {
	g := t.GAN
	if g != nil && g.Collapsed {
		faults = append(faults,
			fmt.Sprintf("the generator has collapsed: its shots vary %.1f%% as much as the real ones", 100*g.Spread))
	}
	if g != nil && g.Kept.Residual > 1.3*g.LinearResidual {
		faults = append(faults, fmt.Sprintf(
			"the GAN leaves %.1f times the linear twin's residual: it needs more steps or more shots",
			g.Kept.Residual/g.LinearResidual))
	}
	return faults
}

const (
	checkSteps      = 50
	checkedShots    = 512 // of the held-out ones, at most
	patience        = 20  // checks without a better one, before training winds down
	warmUpSteps     = 30
	settlingShare   = 0.15 // of the training, at its end
	collapsedSpread = 0.1
	checkpointEvery = time.Minute
	quickWidth      = 512 // a wider network's checkpoint would keep Ctrl-C waiting
)

// A course is the training's progress, which a checkpoint holds beside the networks and the optimisers.
type course struct {
	GANTraining
	Seconds float64 `json:"seconds"`
	End     float64 `json:"end"` // the share of the budget at which training ends
}

type trainer struct {
	*learner
	course
	best            *networks
	fitted, checked [][]float32
}

func (m *Model) trainGAN(
	ctx context.Context, fitted, heldOut [][]float32, checkpoint string, progress report.Progress,
) (err error) {
	m.GAN = &ganScale{Range: m.imageRange(ctx, fitted)}
	if m.nets, err = newNetworks(m.Settings, m.Settings.stream(weightStream)); err != nil {
		return err
	}
	t := &trainer{course: course{End: 1}, fitted: fitted, checked: heldOut[:min(len(heldOut), checkedShots)]}
	if ctx.Err() == nil { // each of these is slow for wide networks
		t.learner = newLearner(m)
	}
	if ctx.Err() == nil {
		t.best = m.nets.clone()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := t.restore(checkpoint); err != nil {
		return err
	}
	for saved := time.Now(); t.done() < 1; {
		if err := t.advance(); err != nil {
			return err
		}
		progress.Tell(t.done(), fmt.Sprintf("step %d, held-out residual %.4g", t.Steps, t.Kept.Residual))
		if ctx.Err() != nil && m.Settings.Width <= quickWidth {
			return cmp.Or(t.save(context.WithoutCancel(ctx), checkpoint), ctx.Err())
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if time.Since(saved) > checkpointEvery {
			if err := t.save(ctx, checkpoint); err != nil {
				return err
			}
			saved = time.Now()
		}
	}
	m.nets = t.best
	m.finishGAN(ctx, t.GANTraining, heldOut)
	return ctx.Err()
}

// imageRange puts nearly all shots within a quarter of the generator's range, where tanh is almost straight.
func (m *Model) imageRange(ctx context.Context, all [][]float32) float64 {
	extremes := make([]float32, len(all))
	m.each(ctx, len(all), func(w workspace, i int) {
		m.Linear.standardize(w.image, all[i])
		extremes[i] = max(slices.Max(w.image), -slices.Min(w.image), 1)
	})
	slices.Sort(extremes)
	return 4 * float64(extremes[len(all)*95/100])
}

// spent is the share of the budget that has been used.
func (t *trainer) spent() float64 {
	switch s := t.Settings; {
	case s.Seconds > 0:
		return t.Seconds / s.Seconds
	case s.Epochs > 0:
		return float64(t.Steps*batchSize) / (float64(s.Epochs) * float64(len(t.fitted)))
	default:
		return float64(t.Steps) / float64(s.Steps)
	}
}

func (t *trainer) done() float64 { return t.spent() / t.End }

// advance takes a step, and a check when one is due.
func (t *trainer) advance() error {
	start := time.Now()
	rate := t.Settings.Rate * min(float64(t.Steps+1)/warmUpSteps, 1-t.done())
	t.step(t.fitted, rate, t.done() > 1-settlingShare, t.Settings.stream(stepStreams+t.Steps))
	t.Steps++
	t.Seconds += time.Since(start).Seconds()
	if t.Steps > 1 && t.Steps%checkSteps != 0 && t.done() < 1 {
		return nil
	}

	residuals := make([]float64, len(t.checked))
	t.replicate(context.Background(), t.checked, func(first int, actual, replicas []float32) {
		t.each(context.Background(), len(actual)/pixels, func(w workspace, i int) {
			residuals[first+i] = t.residualLoss(row(actual, i), row(replicas, i), w)
		})
	})
	check := Check{t.Steps, stat.Mean(residuals, nil)}
	if math.IsNaN(check.Residual) || math.IsInf(check.Residual, 0) {
		return fmt.Errorf("the GAN diverged at step %d: train it with a lower rate", t.Steps)
	}
	t.History = append(t.History, check)
	if t.Steps == 1 || check.Residual < t.Kept.Residual {
		t.Kept = check
		t.best.copyFrom(t.nets)
	}
	// Stopping at once would lose what the falling rate and the settling still bring.
	if t.Steps-t.Kept.Step >= patience*checkSteps {
		t.End = min(t.End, 1.3*t.spent())
	}
	return nil
}

// finishGAN fixes the score's constants from the held-out shots, and evaluates the kept networks.
func (m *Model) finishGAN(ctx context.Context, record GANTraining, heldOut [][]float32) {
	m.GAN.HeldOut = m.losses(ctx, heldOut)
	var residuals, features []float64
	for _, l := range m.GAN.HeldOut {
		residuals, features = append(residuals, l.Residual), append(features, l.Discrimination)
	}
	// At half the scatter of A_R, no λ in [−1, 1] can drown it.
	if scatter := stat.StdDev(features, nil); scatter > 0 {
		m.GAN.FeatureScale = 0.5 * stat.StdDev(residuals, nil) / scatter
	}
	w, checked := newWorkspace(), heldOut[:min(len(heldOut), checkedShots)]
	for _, shot := range checked {
		m.Linear.residual(w.image, shot)
		record.LinearResidual += m.Focus.length(w.image, w.spare) / float64(len(checked))
	}
	record.Spread = m.spread()
	record.Collapsed = record.Spread < collapsedSpread
	m.Training.GAN = &record
}

// spread compares generated shots with real ones along the linear twin's components. Shots that have no
// components vary by noise alone, and one image is the right twin of them.
func (m *Model) spread() float64 {
	if len(m.Linear.Components) == 0 {
		return 1
	}
	amounts := make([]float64, 2*batchSize)
	made := m.generate(len(amounts), m.Settings.stream(sampleStream))
	var generated, actual float64
	for k, component := range m.Linear.Components {
		for i := range amounts {
			amounts[i] = dot(row(made, i), component)
		}
		generated, actual = generated+stat.Variance(amounts, nil), actual+m.Linear.Variances[k]
	}
	return math.Sqrt(generated / actual)
}

func (t *trainer) parts() nn.Parts {
	parts := t.nets.parts()
	for name, network := range t.best.parts() {
		parts["best_"+name] = network
	}
	parts["twin_steps"], parts["judge_steps"] = t.twinSteps, t.discriminatorSteps // as checkpoints name them
	return parts
}

func (t *trainer) save(ctx context.Context, path string) error {
	if path == "" {
		return nil
	}
	return atomicfile.Write(path, func(file io.Writer) error {
		w := stoppable{ctx, file}
		return errors.Join(nn.Save(w, t.parts()), json.NewEncoder(w).Encode(t.course))
	})
}

// A stoppable writer fails once its context has ended.
type stoppable struct {
	ctx  context.Context
	file io.Writer
}

func (s stoppable) Write(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.file.Write(p)
}

func (t *trainer) restore(path string) error {
	err := readFile(path, func(r io.Reader) error {
		if err := nn.Load(r, t.parts()); err != nil {
			return err
		}
		return json.NewDecoder(r).Decode(&t.course)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
