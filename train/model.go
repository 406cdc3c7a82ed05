package train

import (
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
)

// Spec describes the run's environment.
func (r *Run) Spec() env.Spec { return r.model.Spec() }

// UsesModel reports whether the agent knows more than its episodes tell it: it is an [agents.Planner], or it cannot
// be built without the environment's model.
func (r *Run) UsesModel() (uses bool) {
	spec := r.Spec()
	entry, err := r.config.AgentEntry()
	if r.plans || spec.Model == nil || err != nil {
		return r.plans
	}
	defer func() { uses = recover() != nil || uses }() // an agent may assert the model's type
	spec.Model = nil
	agent, err := entry.New(spec, r.config.section("agent."), rand.New(rand.NewPCG(0, 0)))
	if closer, ok := agent.(io.Closer); ok && err == nil {
		_ = closer.Close() // it has built nothing to keep
	}
	return err != nil
}

// probeModel refuses, before any work, to let a planner optimise a model that a wrapper has made untrue.
func (r *Run) probeModel() error {
	model, ok := r.model.Spec().Model.(env.Model)
	if !ok || !r.plans {
		return nil
	}
	bare, err := model.NewEnv()
	if err != nil {
		return err
	}
	if reflect.TypeOf(bare) == reflect.TypeOf(r.model) {
		return env.Close(bare) // nothing wraps it
	}
	r.bare = bare
	wrapped, err := env.Make(r.config.Env, r.config.section("env.")) // of its own, as playing moves a normaliser
	if err != nil {
		return err
	}
	defer env.Close(wrapped) // it has built nothing to keep
	var strayed error
	ended, action, rng := false, make([]float32, wrapped.Spec().Action.Dim()), rand.New(rand.NewPCG(0, 0))
	stage := env.NewVector([]env.Env{wrapped}, 0)
	stage.OnEpisode = func(episode env.Episode) { ended, strayed = true, r.checkModel(episode) }
	for !ended {
		wrapped.Spec().Action.Sample(action, rng)
		if _, err := stage.Step(action); err != nil {
			return err
		}
	}
	return strayed
}

// checkModel plays an episode again on the bare model, where it must earn and score the same.
func (r *Run) checkModel(episode env.Episode) error {
	if r.bare == nil {
		return nil
	}
	r.bare.Reset(episode.Seed)
	bare, done := env.Episode{Env: r.bare}, false
	for action := range slices.Chunk(episode.Actions, r.bare.Spec().Action.Dim()) {
		step, err := r.bare.Step(action)
		bare.Return += step.Reward
		done = err == nil && step.Done()
	}
	alike := func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*max(math.Abs(a), math.Abs(b))+1e-12 }
	if done && alike(bare.Return, episode.Return) && alike(estimate(bare), estimate(episode)) {
		return nil
	}
	return input.Errorf("%s on %s: %w: it plans on a model whose episodes a wrapper changes (a return of %.4g, "+
		"where the model has %.4g); to plan for another objective, register a task",
		r.config.Agent, r.config.Env, agents.ErrUnsupported, episode.Return, bare.Return)
}
