package train

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
)

// An Outcome is what an episode or a policy achieved.
type Outcome struct {
	// Estimate is good enough to rank by: an [env.Designer]'s cheap score, and otherwise the return.
	Estimate float64
	// Design is nil unless the environment is an [env.Designer].
	Design env.Design

	parts []*Outcome // if it is their mean
	score *float64   // once it is known
}

// Score is the figure to report: the design's converged score, computed once, and without a design the Estimate.
func (o *Outcome) Score(ctx context.Context) (score float64, err error) {
	switch {
	case o.Design == nil:
		return o.Estimate, nil
	case o.score != nil:
		return *o.score, nil
	case o.parts == nil:
		score, err = env.Score(ctx, o.Design)
	default:
		score, err = meanScore(ctx, o.parts)
	}
	if err == nil {
		o.score = &score
	}
	return score, err
}

// IsMean reports whether the outcome is that of several episodes, of which Design is only a typical one.
func (o *Outcome) IsMean() bool { return o.parts != nil }

// Parts returns the outcomes that it is the mean of, which the caller must not change.
func (o *Outcome) Parts() []*Outcome { return o.parts }

func meanScore(ctx context.Context, outcomes []*Outcome) (float64, error) {
	total := 0.0
	for _, outcome := range outcomes {
		score, err := outcome.Score(ctx)
		if err != nil {
			return 0, err
		}
		total += score
	}
	return total / float64(len(outcomes)), nil
}

func estimate(episode env.Episode) float64 {
	if designer, ok := env.As[env.Designer](episode.Env); ok {
		return designer.Score()
	}
	return episode.Return
}

func newOutcome(episode env.Episode) *Outcome {
	outcome := &Outcome{Estimate: estimate(episode)}
	if designer, ok := env.As[env.Designer](episode.Env); ok {
		outcome.Design = designer.Design()
	}
	return outcome
}

// A Result is where a run stands.
type Result struct {
	Episodes, Steps, Updates int
	Seconds                  float64
	// Chance is set if episodes draw their conditions ([env.Chance]). Final is then the mean over the held-out draws,
	// with the design of the nominal one, and Best is the same: the luckiest episode means nothing.
	Chance bool
	// Competed is set if an episode has competed for Best: one has ended under the environment's own settings.
	Competed bool
	// Learns is set for an [agents.Learner] or a Driver, whose final policy may well differ from its best episode.
	Learns bool
	// Unsaid is set if an [agents.Driver] has given no policy, or was interrupted. Final is then nil.
	Unsaid bool
	// MeanReturn is that of the policy without exploration, or NaN if it has diverged.
	MeanReturn float64
	// Final is the policy's: its mean return, or the design of its median episode. Where a design's score depends on
	// the environment's seed, Estimate and Score are means over the episodes. It is nil if it has diverged.
	Final *Outcome
	// Best is that of the best episode. Once the budget is spent, or while no episode has ended, the final policy
	// is a candidate too. It is nil if training diverged in the first episode.
	Best *Outcome
}

// unevaluated is the result but for the policy.
func (r *Run) unevaluated() Result {
	_, learns := r.agent.(agents.Learner)
	learns = learns || r.driver != nil
	return Result{
		Episodes: len(r.state.Episodes), Steps: r.state.Steps, Updates: r.updates(), Seconds: r.state.Seconds,
		Chance: r.chance != nil, Competed: r.best != nil, Learns: learns, MeanReturn: math.NaN(), Best: r.best,
	}
}

// Evaluate plays the policy without exploration for run.eval_episodes episodes, in an environment of its own and
// with seeds that training never sees. These steps are outside the budget.
func (r *Run) Evaluate(ctx context.Context) (Result, error) {
	result, whole, err := r.evaluate(ctx)
	if !whole {
		return result, ctx.Err()
	}
	return result, err
}

// evaluate also reports whether it has played all the episodes, which it may not if ctx ends.
func (r *Run) evaluate(ctx context.Context) (result Result, whole bool, err error) {
	result, whole, err = r.evaluatePolicy(ctx)
	if r.driver != nil && err != nil && (errors.Is(err, errUnsaid) || errors.Is(err, ctx.Err())) {
		result.Unsaid = true
		return result, ctx.Err() == nil, nil
	}
	return result, whole, err
}

func (r *Run) evaluatePolicy(ctx context.Context) (result Result, whole bool, err error) {
	if err := r.chooseBest(ctx); err != nil {
		return r.unevaluated(), true, err
	}
	result = r.unevaluated()
	if r.chance != nil {
		return r.evaluateDraws(ctx, result)
	}
	seeds := r.evaluationSeeds(r.config.EvalEpisodes)
	t, err := r.playPolicy(ctx, seeds, false)
	if err != nil {
		return result, true, err
	}
	result.MeanReturn = t.meanReturn()
	typical := &Outcome{Estimate: result.MeanReturn}
	result.Final = typical
	if r.designs() {
		lucky := t.seedsMatter(r.spare)
		slices.SortStableFunc(t.outcomes, func(a, b *Outcome) int { return cmp.Compare(a.Estimate, b.Estimate) })
		typical = t.outcomes[(len(t.outcomes)-1)/2]
		result.Final = typical
		if lucky {
			result.Final = meanOutcome(t.outcomes, typical.Design)
		}
	}
	if r.best == nil || r.Progress() == 1 && r.beatsBest(ctx, typical) {
		result.Best = typical
	}
	return result, len(t.outcomes) == len(seeds), nil
}

func (r *Run) evaluateDraws(ctx context.Context, result Result) (_ Result, whole bool, err error) {
	t, err := r.playPolicy(ctx, r.chance.HeldOut, false)
	if err != nil {
		return result, true, err
	}
	nominal, err := r.playPolicy(ctx, []uint64{r.chance.Nominal}, false)
	if err != nil {
		return result, true, err
	}
	result.MeanReturn, result.Final = t.meanReturn(), meanOutcome(t.outcomes, nominal.outcomes[0].Design)
	result.Best = result.Final
	return result, len(t.outcomes) == len(r.chance.HeldOut), nil
}

// A trial is the episodes by which a policy is evaluated.
type trial struct {
	drawn    bool // each episode has conditions of its own
	outcomes []*Outcome
	seeds    []uint64
	steps    int
	total    float64   // of the returns
	first    []float32 // the first episode's actions
}

func (t *trial) add(episode env.Episode) {
	var outcome *Outcome
	switch {
	case len(t.outcomes) == 0:
		outcome, t.first = newOutcome(episode), slices.Clone(episode.Actions)
	case !t.drawn && estimate(episode) == t.outcomes[0].Estimate && slices.Equal(episode.Actions, t.first):
		outcome = t.outcomes[0] // a repeat takes no memory
	default:
		outcome = newOutcome(episode)
	}
	t.outcomes, t.seeds = append(t.outcomes, outcome), append(t.seeds, episode.Seed)
	t.total += episode.Return
	t.steps += episode.Steps
}

func (t *trial) meanReturn() float64 { return t.total / float64(len(t.outcomes)) }

// repeats reports whether the second episode was the first all over again.
func (t *trial) repeats() bool { return len(t.outcomes) == 2 && t.outcomes[0] == t.outcomes[1] }

// seedsMatter reports whether the first episode's actions design something better or worse under another's seed.
func (t *trial) seedsMatter(e env.Env) bool {
	want := t.outcomes[0].Estimate
	for i, outcome := range t.outcomes {
		if outcome.Estimate == want {
			continue
		}
		if err := replay(e, t.seeds[i], t.first); err != nil || estimate(env.Episode{Env: e}) != want {
			return true
		}
	}
	return false
}

func meanOutcome(outcomes []*Outcome, design env.Design) *Outcome {
	mean := &Outcome{Design: design, parts: outcomes}
	for _, outcome := range outcomes {
		mean.Estimate += outcome.Estimate
	}
	mean.Estimate /= float64(len(outcomes))
	return mean
}

// replay plays a whole episode from its seed and its actions.
func replay(e env.Env, seed uint64, actions []float32) (err error) {
	e.Reset(seed)
	var step env.Step
	for action := range slices.Chunk(actions, e.Spec().Action.Dim()) {
		if step, err = e.Step(action); err != nil {
			return err
		}
	}
	if !step.Done() {
		return errors.New("the episode goes on after its last action")
	}
	return nil
}

// grace is how long evaluation goes on in spite of an interrupt, so that a quick one is whole.
const grace = 500 * time.Millisecond

// evaluationSeeds returns those of so many episodes that training never sees.
func (r *Run) evaluationSeeds(count int) []uint64 {
	if r.chance != nil {
		return r.chance.HeldOut[:min(count, len(r.chance.HeldOut))]
	}
	_, scripted := r.agent.(agents.Starter)
	if _, learns := r.agent.(agents.Learner); scripted && !learns && !r.config.PlugIn() {
		count = 1 // a built-in plan comes out alike under every seed
	}
	source, seeds := rand.NewPCG(stream(r.config.Seed, evaluationStream).Uint64(), 0), make([]uint64, count)
	for i := range seeds {
		seeds[i] = source.Uint64()
	}
	return seeds
}

// playPolicy plays an episode for each seed. In a hurry it stops after two that are alike.
func (r *Run) playPolicy(ctx context.Context, seeds []uint64, hurry bool) (*trial, error) {
	e, err := r.spareEnv()
	if err != nil {
		return nil, err
	}
	t, started := &trial{drawn: r.chance != nil}, time.Now()
	batch := env.NewBatch([]env.Env{e})
	starter, _ := r.agent.(agents.Starter)
	policy, err := r.policy(ctx)
	if err != nil {
		return nil, err
	}
	var action []float32
	var failed error
	greedy := func(obs []float32) []float32 {
		action, failed = policy(obs) // without an action the episode stops
		return action
	}
	for played, seed := range seeds {
		if played > 0 && ctx.Err() != nil && time.Since(started) > grace || hurry && t.repeats() {
			break
		}
		if starter != nil {
			starter.StartEpisode()
		}
		episode, err := batch.Play(0, seed, greedy)
		if err != nil {
			return nil, cmp.Or(failed, blame(err, action))
		}
		t.add(episode)
	}
	return t, nil
}

// spareEnv returns an environment that training does not use, with its normalisers fixed as they stand.
func (r *Run) spareEnv() (_ env.Env, err error) {
	if r.spare == nil {
		if r.spare, err = env.Make(r.config.Env, r.config.section("env.")); err != nil {
			return nil, err
		}
	}
	return r.spare, env.Freeze(r.spare, r.envs.Statistics())
}
