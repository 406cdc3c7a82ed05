package twin

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/nn"
)

const (
	latentSize  = 100
	batchSize   = 64
	paperLambda = -0.76
)

// networks are the paper's G, D and E. They see a shot in noise units, divided by ganScale.Range.
type networks struct{ generator, discriminator, encoder *nn.Network }

func newNetworks(s Settings, rng *rand.Rand) (*networks, error) {
	// Shots vary almost linearly, and must be reproduced to a percent of that variation. So each ReLU starts
	// four deviations into its linear side, and training bends it only where that pays.
	block := func(size int) nn.Layer {
		return nn.Layer{Size: size, BatchNorm: true, NormShift: 4, Activation: nn.ReLU}
	}
	// The generator's last block starts small, or each of Adam's steps would move the image by more than its
	// noise. Its scale then grows severalfold, and the shift leaves room for that.
	last := block(s.Width)
	last.NormScale, last.NormShift = 0.01, 0.2
	leaky := func(size int) nn.Layer { return nn.Layer{Size: size, Activation: nn.LeakyReLU} }
	w := s.Width
	var nets [3]*nn.Network
	for i, shape := range []nn.Architecture{
		{Inputs: latentSize, Layers: []nn.Layer{
			block(w / 8), block(w / 4), block(w / 2), last, {Size: pixels, Activation: nn.Tanh},
		}},
		{Inputs: pixels, Layers: []nn.Layer{
			leaky(w), leaky(w / 2), leaky(w / 4), leaky(w / 8), leaky(w / 16), {Size: 1},
		}},
		{Inputs: pixels, Layers: []nn.Layer{block(w), block(w / 2), block(w / 4), block(w / 8), {Size: latentSize}}},
	} {
		var err error
		if nets[i], err = nn.New(nn.Settings{Backend: s.Backend, Device: s.Device}, shape, rng); err != nil {
			return nil, err
		}
	}
	return &networks{nets[0], nets[1], nets[2]}, nil
}

func (n *networks) clone() *networks {
	return &networks{n.generator.Clone(), n.discriminator.Clone(), n.encoder.Clone()}
}

func (n *networks) copyFrom(source *networks) {
	n.generator.Follow(source.generator, 0)
	n.discriminator.Follow(source.discriminator, 0)
	n.encoder.Follow(source.encoder, 0)
}

func (n *networks) parts() nn.Parts {
	return nn.Parts{"generator": n.generator, "discriminator": n.discriminator, "encoder": n.encoder}
}

// A loss is a shot's residual loss A_R and discrimination loss A_D.
type loss struct {
	Residual       float64 `json:"residual"`
	Discrimination float64 `json:"discrimination"`
}

// ganScale holds the constants around the networks.
type ganScale struct {
	Range float64 `json:"range"` // the noise units that the generator's 1 stands for
	// FeatureScale turns the discriminator's features, whose size is arbitrary, into the residual's units.
	FeatureScale float64 `json:"feature_scale"`
	HeldOut      []loss  `json:"held_out"`
}

func (g *ganScale) score(l loss, lambda float64) float64 {
	return l.Residual + lambda*g.FeatureScale*l.Discrimination
}

func (g *ganScale) scores(losses []loss, lambda float64) []float64 {
	scores := make([]float64, len(losses))
	for i, l := range losses {
		scores[i] = g.score(l, lambda)
	}
	return scores
}

// bestLambda returns the λ in [−1, 1] at which the pushed shots stand furthest from the held-out ones.
func (g *ganScale) bestLambda(pushed []loss) (best float64) {
	most := math.Inf(-1)
	for i := -100; i <= 100; i++ {
		lambda := float64(i) / 100
		mean, scatter := stat.MeanStdDev(g.scores(g.HeldOut, lambda), nil)
		if shift := (stat.Mean(g.scores(pushed, lambda), nil) - mean) / scatter; shift > most {
			best, most = lambda, shift
		}
	}
	return best
}

func (m *Model) lambda() float64 {
	if m.Calibration == nil {
		return paperLambda
	}
	return m.Calibration.Lambda
}

// toNetwork writes a shot as the networks see it.
func (m *Model) toNetwork(dst, shot []float32) {
	m.Linear.standardize(dst, shot)
	scale(dst, 1/m.GAN.Range)
}

// toEncoder writes a shot, as the networks see it, with each of the linear twin's components brought to one
// size. Otherwise the encoder learns the strong ones, and is slow to find the weak.
func (m *Model) toEncoder(dst, actual []float32) {
	const size = 100 // in noise units; the pixels' noise has a length of 64
	copy(dst, actual)
	for k, component := range m.Linear.Components {
		addScaled(dst, dot(actual, component)*(size/math.Sqrt(m.Linear.Variances[k])-1), component)
	}
}

// replicate calls visit with batches of the shots x, as the networks see them, and their replicas G(E(x)).
func (m *Model) replicate(ctx context.Context, all [][]float32, visit func(first int, actual, replicas []float32)) {
	const batch = 2 * batchSize
	m.batches = slices.Grow(m.batches[:0], 2*batch*pixels)
	for first := 0; first < len(all) && ctx.Err() == nil; first += batch {
		part := all[first:min(first+batch, len(all))]
		actual, encoded := halves(m.batches[:2*len(part)*pixels])
		m.each(ctx, len(part), func(_ workspace, i int) {
			m.toNetwork(row(actual, i), part[i])
			m.toEncoder(row(encoded, i), row(actual, i))
		})
		visit(first, actual, m.nets.generator.Forward(m.nets.encoder.Forward(encoded)))
	}
}

func halves(x []float32) (first, second []float32) { return x[:len(x)/2], x[len(x)/2:] }

// residualLoss is A_R, in noise units.
func (m *Model) residualLoss(actual, replica []float32, w workspace) float64 {
	copy(w.image, actual)
	addScaled(w.image, -1, replica)
	return m.GAN.Range * m.Focus.length(w.image, w.spare)
}

func (m *Model) losses(ctx context.Context, all [][]float32) []loss {
	losses, d := make([]loss, len(all)), m.nets.discriminator
	m.replicate(ctx, all, func(first int, actual, replicas []float32) {
		d.Forward(actual)
		features := slices.Clone(d.Hidden())
		d.Forward(replicas)
		addScaled(features, -1, d.Hidden())
		n := len(actual) / pixels
		size := len(features) / n
		m.each(ctx, n, func(w workspace, i int) {
			losses[first+i] = loss{m.residualLoss(row(actual, i), row(replicas, i), w), norm(features[i*size:][:size])}
		})
	})
	return losses
}

// generate returns n shots G(z) from the latent prior, in noise units and without the pixels' noise.
func (m *Model) generate(n int, rng *rand.Rand) []float32 {
	made := slices.Clone(m.nets.generator.Forward(fillNormal(make([]float32, n*latentSize), rng)))
	scale(made, m.GAN.Range)
	return made
}

func fillNormal(dst []float32, rng *rand.Rand) []float32 {
	for i := range dst {
		dst[i] = float32(rng.NormFloat64())
	}
	return dst
}
