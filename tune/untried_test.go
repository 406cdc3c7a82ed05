package tune

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/property"
)

// The toy does best when its goal is 0.5.
func TestASpaceOfAFewChoicesIsTriedOnceAndTheBestWins(t *testing.T) {
	for _, c := range []struct {
		start, winner, name string
		trials              int
	}{
		{"-1", "0.4", "", 6},
		{"0.4", "0.4", "1 (starting settings)", 6},
		{"0.5", "0.5", "1 (starting settings, outside the space)", 7},
	} {
		dir, plan := t.TempDir(), toyPlan("agent.goal="+c.start)
		plan.Space = Space{
			{Key: "agent.goal", Choices: []string{"-1", "0", "0.4"}},
			{Key: "agent.idle", Low: 1, High: 2, Whole: true},
		}
		search(t, dir, plan, trials(30))
		r, err := searchWith(t.Context(), dir, plan, trials(30), runNothing)
		if err != nil {
			t.Fatal(err)
		}
		different, starts := tried{}, 0
		for _, f := range r.Finalists {
			different.add(f.Params)
			if f.Start && len(f.FreshScores) == 2 {
				starts++
			}
		}
		winner := r.Finalists[0]
		if len(r.Trials) != c.trials || r.Complete != c.trials || !r.Exhausted || starts != 1 ||
			len(different) != len(r.Finalists) || len(different) < 3 ||
			winner.Params["agent.goal"] != c.winner || c.name != "" && winner.Name() != c.name {
			t.Errorf("from %s, trial %s won, of\n%s", c.start, winner.Name(), text(dir, trialsFile))
		}
	}
}

func TestNoSettingsAreProposedTwiceAndNoneAreMissed(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		plan := toyPlan()
		plan.Seed = rapid.IntRange(0, 99).Draw(t, "seed")
		high, choices := rapid.IntRange(1, 9).Draw(t, "high"), rapid.IntRange(1, 3).Draw(t, "choices")
		plan.Space = Space{
			{Key: "agent.idle", Low: 1, High: float64(high), Whole: true, Log: rapid.Bool().Draw(t, "log")},
			{Key: "agent.goal", Choices: append([]string{"0.25"}, []string{"0.25", "0", "1"}[:choices]...)},
			{Key: "agent.rate", Low: 0.2, High: 0.2},
		}
		if got := len(proposals(t, plan, 100)); got != high*choices {
			t.Fatalf("%d trials of %v", got, plan.Space)
		}
	})
}

func TestARangeOfRealNumbersIsNeverUsedUp(t *testing.T) {
	plan := toyPlan()
	plan.Sampler, plan.Space = SamplerRandom, Space{{Key: "agent.goal", Low: 0, High: 1}}
	if got := len(proposals(t, plan, 1100)); got != 1100 {
		t.Errorf("%d trials", got)
	}
}

// proposals returns up to n trials, and checks that they differ and lie at their points.
func proposals(t interface{ Fatalf(string, ...any) }, plan Plan, n int) (history []*Trial) {
	seen := tried{}
	for number := range n {
		params, point := propose(plan, history, seen)
		if params == nil {
			break
		}
		misplaced := point == nil || plan.Space.size() < continuum && !maps.Equal(plan.Space.at(point), params)
		if seen.has(params) || misplaced {
			t.Fatalf("trial %d is %v, at %v", number, params, point)
		}
		seen.add(params)
		trial := &Trial{Number: number, State: Complete, Scores: point, point: point}
		history = append(history, trial)
	}
	return history
}

func TestRepeatedTrialsOfAnEarlierStudyAreOneFinalist(t *testing.T) {
	s := &Study{limits: trials(5), start: map[string]string{"agent.goal": "d"}}
	for i, goal := range strings.Split("aabcd", "") {
		s.trials = append(s.trials, &Trial{
			Number: i + 1, State: Complete, Params: map[string]string{"agent.goal": goal},
			Scores: []float64{float64(-i)},
		})
	}
	got := ""
	for _, f := range s.finalists() {
		got += fmt.Sprint(f.Number)
	}
	if got != "1345" {
		t.Errorf("the finalists are the trials %s", got)
	}
}

func TestASpaceThatFailsThroughoutIsAnError(t *testing.T) {
	plan := toyPlan("agent.fault=panic")
	plan.Space = nil
	r, err := searchWith(t.Context(), t.TempDir(), plan, trials(5), Local)
	if err == nil || !strings.Contains(err.Error(), "the toy was told to") || r.Failed != 1 {
		t.Errorf("%d failed, and the error is %v", r.Failed, err)
	}
}
