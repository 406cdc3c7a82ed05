package twin

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/nn"
)

func TestAShotScoresTheSameAloneAndInABatch(t *testing.T) {
	m := must(Train(t.Context(), simulate(40, 0, 1), tinySettings(3), nil))
	all := simulate(2*batchSize+5, testForce, 5).Shots
	must(0, m.Calibrate(t.Context(), calibrationShots(), testForce))
	together := must(m.Score(t.Context(), setOf(all...)))
	for _, i := range []int{0, 77, len(all) - 1} {
		alone := must(m.Score(t.Context(), setOf(all[i:i+1]...)))
		for _, detector := range allDetectors {
			if alone[detector][0] != together[detector][i] {
				t.Errorf("%s of shot %d: %v alone, %v in a batch",
					detector, i, alone[detector][0], together[detector][i])
			}
		}
	}
}

func TestASmallGANLearnsTheShotsAndKeepsItsBestCheck(t *testing.T) {
	skipIfShort(t)
	s := tinySettings(300)
	s.Width, s.Rate = 128, 1.5e-3
	m := calibrated(trainingShots(), s)
	g := m.Training.GAN
	wantWithin(t, "the held-out residual over the first", g.Kept.Residual/g.History[0].Residual, 0, 0.4)
	if slices.ContainsFunc(g.History, func(c Check) bool { return c.Residual < g.Kept.Residual }) || g.Collapsed {
		t.Errorf("%+v", g)
	}
	var mean float64
	for _, l := range m.GAN.HeldOut {
		mean += l.Residual / float64(len(m.GAN.HeldOut))
	}
	wantWithin(t, "the model's residual over the kept check's", mean/g.Kept.Residual, 0.9999, 1.0001)
	wantWithin(t, "gan's shift", must(m.Sensitivity(t.Context(), usualTrial())).of(GAN).Responses[0].Shift, 2, 14)
}

func TestTrainingWindsDownWhenTheResidualStopsFalling(t *testing.T) {
	set := simulate(40, 0, 1)
	m := must(Train(t.Context(), set, tinySettings(1), nil))
	m.Settings.Steps = 10000
	stuck := course{GANTraining{Steps: 1999, Kept: Check{Step: 2000 - patience*checkSteps}}, 0, 1}
	trainer := &trainer{newLearner(m), stuck, m.nets.clone(), set.Shots, set.Shots}
	must(0, trainer.advance())
	wantWithin(t, "the last step", trainer.End*10000, 2599, 2601)
}

func TestACollapsedGeneratorIsReported(t *testing.T) {
	set := simulate(60, 0, 1)
	m := must(Train(t.Context(), set, tinySettings(1), nil))
	deaf := nn.Architecture{
		Inputs: latentSize, Layers: []nn.Layer{{Size: 2, Gain: 1e-9}, {Size: pixels, Activation: nn.Tanh}},
	}
	m.nets.generator = must(nn.New(nn.DefaultSettings, deaf, rand.New(rand.NewPCG(1, 1))))
	m.finishGAN(t.Context(), GANTraining{}, set.Shots)
	faults := strings.Join(m.Training.Faults(), "")
	if !m.Training.GAN.Collapsed || !strings.Contains(faults, "collapsed") {
		t.Errorf("spread %g, faults %q", m.Training.GAN.Spread, faults)
	}
}

func TestLambdaCancelsTheNoiseThatBothLossesShare(t *testing.T) {
	g := ganScale{FeatureScale: 1}
	for _, shared := range []float64{-1, 1} {
		for _, own := range []float64{-0.1, 0.1} {
			g.HeldOut = append(g.HeldOut, loss{5 + 0.4*shared + own, 3 + shared})
		}
	}
	if lambda := g.bestLambda([]loss{{6, 3}}); lambda != -0.4 {
		t.Errorf("λ = %g, want −0.4", lambda)
	}
}
