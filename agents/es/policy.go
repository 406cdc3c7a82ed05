package es

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/spaces"
)

// maxNumbers bounds the parameters that an agent holds in all its copies: 1 GiB.
const maxNumbers = 1 << 28

// A policy turns parameters into actions, by way of outputs: a score for each Discrete action, or for each coordinate
// of a Box the angle u of sin u, which has no flat stretch at the bounds.
type policy struct {
	space      spaces.Space
	width      int // of the outputs of a step
	parameters []float32
	network    *nn.Network // nil if the parameters are the outputs themselves, step by step
}

func newPolicy(spec env.Spec, s Settings, rng *rand.Rand) (*policy, error) {
	p := &policy{space: spec.Action}
	switch space := spec.Action.(type) {
	case spaces.Discrete:
		p.width = space.N
	case spaces.Box:
		if !slices.ContainsFunc(slices.Concat(space.Low, space.High), isInfinite) {
			p.width = space.Dim()
		}
	}
	if p.width == 0 {
		return nil, fmt.Errorf("%w: es needs Discrete actions, or a Box with finite bounds", agents.ErrUnsupported)
	}
	if s.Policy == "network" {
		return p, p.drawNetwork(spec.Observation.Dim(), s, rng)
	}
	if spec.MaxSteps > maxNumbers/p.width {
		return nil, input.Errorf("episodes of %d steps are too long for agent.policy = actions", spec.MaxSteps)
	}
	p.parameters = make([]float32, spec.MaxSteps*p.width)
	for i := range p.parameters {
		p.parameters[i] = float32(s.Spread * rng.NormFloat64())
	}
	return p, nil
}

func isInfinite(x float32) bool { return math.IsInf(float64(x), 0) }

func (p *policy) drawNetwork(inputs int, s Settings, rng *rand.Rand) (err error) {
	architecture := nn.MLP(inputs, s.Hidden, p.width, nn.Tanh)
	for i := range s.Hidden {
		architecture.Layers[i].Gain = 1
	}
	architecture.Layers[len(s.Hidden)].Gain = s.Spread
	p.network, err = nn.New(nn.DefaultSettings, architecture, rng)
	if err == nil {
		p.parameters = p.network.Weights()
	}
	return err
}

func (p *policy) clone() *policy {
	clone := *p
	clone.parameters = slices.Clone(p.parameters)
	if p.network != nil {
		clone.network = p.network.Clone()
	}
	return &clone
}

func (p *policy) set(parameters []float64) {
	for i, x := range parameters {
		p.parameters[i] = float32(x)
	}
	if p.network != nil {
		p.network.SetWeights(p.parameters)
	}
}

// act writes the action for an observation, at a step of the episode.
func (p *policy) act(action, obs []float32, step int) {
	var outputs []float32
	if p.network != nil {
		outputs = p.network.Forward(obs)
	} else {
		outputs = p.parameters[step*p.width%len(p.parameters):][:p.width]
	}
	box, ok := p.space.(spaces.Box)
	if !ok {
		action[0] = float32(slices.Index(outputs, slices.Max(outputs)))
		return
	}
	for i, u := range outputs {
		action[i] = float32(math.Sin(float64(u)))
	}
	box.FromUnit(action, action)
}
