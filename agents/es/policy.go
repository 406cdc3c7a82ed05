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

// feedbackShare scales a network that adds to a list. Strong feedback makes a long episode chaotic.
const feedbackShare = 0.05

// A policy turns parameters into actions, by way of outputs: a score for each Discrete action, or for each coordinate
// of a Box the angle u of sin u, which has no flat stretch at the bounds.
type policy struct {
	space      spaces.Space
	parameters []float32   // a list of outputs, step by step, and then a network's weights
	listed     int         // the length of that list, or 0
	network    *nn.Network // or nil
	outputs    []float32
}

func newPolicy(spec env.Spec, s Settings, rng *rand.Rand) (*policy, error) {
	width := 0
	switch space := spec.Action.(type) {
	case spaces.Discrete:
		width = space.N
	case spaces.Box:
		if !slices.ContainsFunc(slices.Concat(space.Low, space.High), isInfinite) {
			width = space.Dim()
		}
	}
	if width == 0 {
		return nil, fmt.Errorf("%w: es needs Discrete actions, or a Box with finite bounds", agents.ErrUnsupported)
	}
	p := &policy{space: spec.Action, outputs: make([]float32, width)}
	if s.Policy != "network" {
		if spec.MaxSteps > maxNumbers/width {
			return nil, input.Errorf("episodes of %d steps are too long for agent.policy = %s", spec.MaxSteps, s.Policy)
		}
		p.listed = spec.MaxSteps * width
	}
	for range p.listed {
		p.parameters = append(p.parameters, float32(s.Spread*rng.NormFloat64()))
	}
	if s.Policy == "actions" {
		return p, nil
	}
	return p, p.addNetwork(spec.Observation.Dim(), s, rng)
}

func isInfinite(x float32) bool { return math.IsInf(float64(x), 0) }

func (p *policy) addNetwork(inputs int, s Settings, rng *rand.Rand) (err error) {
	architecture := nn.MLP(inputs, s.Hidden, len(p.outputs), nn.Tanh)
	for i := range s.Hidden {
		architecture.Layers[i].Gain = 1
	}
	architecture.Layers[len(s.Hidden)].Gain = s.Spread
	p.network, err = nn.New(nn.DefaultSettings, architecture, rng)
	if err == nil {
		p.parameters = append(p.parameters, p.network.Weights()...)
	}
	return err
}

func (p *policy) clone() *policy {
	clone := *p
	clone.parameters, clone.outputs = slices.Clone(p.parameters), slices.Clone(p.outputs)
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
		p.network.SetWeights(p.parameters[p.listed:])
	}
}

// act writes the action for an observation, at a step of the episode.
func (p *policy) act(action, obs []float32, step int) {
	outputs := p.outputsAt(obs, step)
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

func (p *policy) outputsAt(obs []float32, step int) []float32 {
	if p.listed == 0 {
		return p.network.Forward(obs)
	}
	listed := p.parameters[step*len(p.outputs)%p.listed:][:len(p.outputs)]
	if p.network == nil {
		return listed
	}
	for i, feedback := range p.network.Forward(obs) {
		p.outputs[i] = listed[i] + feedbackShare*feedback
	}
	return p.outputs
}
