package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/env"
)

// The episode with the highest estimate is often one that the estimate flatters. So a run keeps a short list, and
// chooses from it by the converged score: among one more for every so many episodes, which keeps the cost small.
const (
	shortlistLength      = 32
	episodesPerCandidate = 50
)

// A candidate is an episode that can be played again. It is stored with gob, which matches fields by name.
type candidate struct {
	Seed     uint64
	Actions  []float32
	Estimate float64
}

// compete lets an episode under the environment's own settings try for the short list, and for its top.
func (r *Run) compete(episode env.Episode, score float64) {
	if r.best == nil || score > r.best.Estimate || math.IsNaN(r.best.Estimate) {
		r.best = newOutcome(episode)
		r.state.BestSeed, r.state.BestActions = episode.Seed, slices.Clone(episode.Actions)
	}
	list := r.state.Shortlist
	if r.best.Design == nil || math.IsNaN(score) {
		return
	}
	place := len(list)
	for place > 0 && list[place-1].Estimate <= score {
		place--
	}
	if place == shortlistLength || place < len(list) && list[place].Estimate == score { // a repeat
		return
	}
	list = slices.Insert(list, place, candidate{episode.Seed, slices.Clone(episode.Actions), score})
	r.state.Shortlist = list[:min(len(list), shortlistLength)]
}

// chooseBest makes the best episode the one on the short list whose converged score is highest, once the budget is
// spent. If ctx ends, it is the best of those that were scored.
func (r *Run) chooseBest(ctx context.Context) error {
	list, episodes := r.state.Shortlist, len(r.state.Episodes)
	list = list[:min(len(list), 1+episodes/episodesPerCandidate)]
	if r.SkipShortlist || len(list) < 2 || r.Progress() < 1 || r.chosenAt == episodes {
		return nil
	}
	highest := math.Inf(-1)
	for _, c := range list {
		if c.Estimate < highest || ctx.Err() != nil {
			break
		}
		outcome, err := r.playAgain(c.Seed, c.Actions)
		if err != nil {
			return err
		}
		// One that cannot be scored loses. If none can, the error comes when the best is reported.
		if score, err := outcome.Score(ctx); err == nil && score > highest {
			highest, r.best = score, outcome
			r.state.BestSeed, r.state.BestActions = c.Seed, c.Actions
		}
	}
	if ctx.Err() == nil {
		r.chosenAt = episodes
	}
	return nil
}

// beatsBest reports whether the final policy's design is as good as the best episode's, by their converged scores.
func (r *Run) beatsBest(ctx context.Context, final *Outcome) bool {
	byEstimate := final.Estimate >= r.best.Estimate
	if r.SkipShortlist || final.Estimate == r.best.Estimate {
		return byEstimate
	}
	best, err := r.best.Score(ctx)
	if err != nil || !byEstimate && final.Estimate < best {
		return byEstimate
	}
	score, err := final.Score(ctx)
	return err == nil && score >= best
}

// playAgain returns the outcome of an earlier episode.
func (r *Run) playAgain(seed uint64, actions []float32) (*Outcome, error) {
	e, err := r.spareEnv()
	if err != nil {
		return nil, err
	}
	if err := replay(e, seed, actions); err != nil {
		return nil, fmt.Errorf("playing one of the best episodes again: %w", err)
	}
	return newOutcome(env.Episode{Env: e}), nil
}
