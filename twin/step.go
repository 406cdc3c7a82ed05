package twin

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/nn"
)

// The weights in the loss of the encoder and the generator, beside ½·A_R².
const (
	plainWeight = 0.03 // of half the residual's plain square, so that fine structure such as fringes is learnt too
	// Of half the residual's square along each of the linear twin's components, scaled up as that component is
	// weaker than the first. Without it the weak ones are learnt last,
	// and rare shots that hold much of one pass for anomalies.
	componentWeight = 0.01
	codeWeight      = 0.3 // of ½·‖E(x)‖², which keeps the codes where the latent prior is
)

const (
	discriminatorRate = 0.2 // the discriminator's step size, as a share of the others'
	realLabel         = 0.9 // its target for a real shot; short of 1, so that it stays in doubt
)

// A learner updates the three networks together. The paper trains the encoder after the GAN; here the
// generator also learns from the residual, which anchors it to the real shots and stops a collapse.
type learner struct {
	*Model
	twinSteps, discriminatorSteps *nn.Optimizer // for E and G; for D

	encoded           []float32
	latents, dLatents []float32 // a batch from the prior, then the real shots' codes
	dImages           []float32 // by what the generator makes of those
	mixed, dLogits    []float32 // a batch of fake shots, then the real ones
}

func newLearner(m *Model) *learner {
	rows := func(batches, size int) []float32 { return make([]float32, batches*batchSize*size) }
	return &learner{
		Model:              m,
		twinSteps:          nn.NewAdam(0, 0.9, 0.999, 1e-8, m.nets.generator, m.nets.encoder),
		discriminatorSteps: nn.NewAdam(0, 0.5, 0.999, 1e-8, m.nets.discriminator),
		encoded:            rows(1, pixels), latents: rows(2, latentSize), dLatents: rows(2, latentSize),
		dImages: rows(2, pixels), mixed: rows(2, pixels), dLogits: rows(2, 1),
	}
}

// step updates each network once, on a batch of the shots. When settling, batch normalisation keeps its
// running statistics, so that the weights come to fit the networks as they will be used.
func (l *learner) step(all [][]float32, rate float64, settling bool, rng *rand.Rand) {
	g, e := l.nets.generator, l.nets.encoder
	g.Training, e.Training = !settling, !settling
	l.twinSteps.Rate, l.discriminatorSteps.Rate = rate, rate*discriminatorRate
	fake, actual := halves(l.mixed)
	l.draw(actual, all, !settling, rng)

	prior, codes := halves(l.latents)
	fillNormal(prior, rng)
	copy(codes, e.Forward(l.encoded))
	generated, replicas := halves(g.Forward(l.latents))

	dGenerated, dReplicas := halves(l.dImages)
	l.each(context.Background(), batchSize, func(w workspace, i int) {
		miss := row(dReplicas, i)
		copy(miss, row(replicas, i))
		addScaled(miss, -1, row(actual, i))
		// A hundred latent numbers cannot make the noise of 4,096 pixels, and the discriminator would win
		// by that alone. So a fake shot borrows the noise of a real one.
		copy(row(fake, i), row(generated, i))
		addScaled(row(fake, i), -1, miss)

		copy(w.image, miss)
		l.Focus.apply(w.image, w.spare)
		l.Focus.applyTransposed(w.image, w.spare)
		for k, component := range l.Linear.Components {
			weight := componentWeight * l.Linear.Variances[0] / l.Linear.Variances[k]
			addScaled(w.image, weight*dot(miss, component), component)
		}
		unit := l.GAN.Range * l.GAN.Range / batchSize
		scale(miss, plainWeight*unit)
		addScaled(miss, unit, w.image)
	})
	l.contest(dGenerated)

	g.Backward(l.dImages, l.dLatents)
	_, dCodes := halves(l.dLatents)
	addScaled(dCodes, codeWeight/batchSize, codes)
	e.Backward(dCodes, nil)
	l.twinSteps.Step()
	g.Training, e.Training = false, false
}

// draw fills a batch, and l.encoded. Batch normalisation hides a batch's mean from the generator, so the
// residual could only hold it as noise; centring removes it.
func (l *learner) draw(actual []float32, all [][]float32, centre bool, rng *rand.Rand) {
	var picks [batchSize]int
	for i := range picks {
		picks[i] = rng.IntN(len(all))
	}
	l.each(context.Background(), batchSize, func(_ workspace, i int) { l.toNetwork(row(actual, i), all[picks[i]]) })
	mean := l.spaces[0].second
	clear(mean)
	for i := 0; centre && i < batchSize; i++ {
		addScaled(mean, 1.0/batchSize, row(actual, i))
	}
	l.each(context.Background(), batchSize, func(_ workspace, i int) {
		addScaled(row(actual, i), -1, mean)
		l.toEncoder(row(l.encoded, i), row(actual, i))
	})
}

// contest updates the discriminator on l.mixed, and writes the gradient of the generator's loss −ln D(fake).
func (l *learner) contest(dFake []float32) {
	d := l.nets.discriminator
	logits := d.Forward(l.mixed)
	chance := func(i int) float64 { return 1 / (1 + math.Exp(-float64(logits[i]))) }
	for i := range batchSize {
		l.dLogits[i] = float32(l.Settings.Adversarial * (chance(i) - 1) / batchSize)
	}
	d.Frozen = true
	d.Backward(l.dLogits[:batchSize], dFake)
	for i := range batchSize {
		l.dLogits[i] = float32(chance(i) / batchSize)
		l.dLogits[batchSize+i] = float32((chance(batchSize+i) - realLabel) / batchSize)
	}
	d.Frozen = false
	d.Backward(l.dLogits, nil)
	l.discriminatorSteps.Step()
}
