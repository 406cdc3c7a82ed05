package agenttest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/agenttest"
	"github.com/gyrogym/gyrogym/agents/random"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

// A tabular is Q-learning on one-hot observations, sound but for the named fault.
type tabular struct {
	Q     [4][2]float64
	Steps int

	fault string
	rng   *rand.Rand
	kept  env.Transition
}

func (a *tabular) Act(obs []float32, explore bool) []float32 {
	if a.fault == "global seed" && explore {
		return []float32{float32(rand.IntN(2))}
	}
	if a.fault == "evaluation draws" {
		a.rng.Uint64()
	}
	if a.fault == "outside" {
		return []float32{2}
	}
	if explore && a.rng.IntN(2) == 0 {
		return []float32{float32(a.rng.IntN(2))}
	}
	if q := a.Q[slices.Index(obs, 1)]; q[1] > q[0] {
		return []float32{1}
	}
	return []float32{0}
}

func (a *tabular) Observe(t env.Transition) error {
	a.Steps++
	if a.fault == "kept slice" && a.Steps > 1 {
		t, a.kept = a.kept, t
	} else {
		a.kept = t
	}
	ends, next := t.Terminated, a.Q[slices.Index(t.Next, 1)]
	switch a.fault {
	case "limit is the end":
		ends = t.Terminated || t.Truncated
	case "limit outranks the end":
		ends = t.Terminated && !t.Truncated
	case "myopic":
		ends = true
	case "ascent":
		t.Reward = -t.Reward
	}
	if !ends {
		t.Reward += 0.9 * max(next[0], next[1])
	}
	q := &a.Q[slices.Index(t.Obs, 1)][int(t.Action[0])]
	*q += 0.1 * (t.Reward - *q)
	return nil
}

func (a *tabular) Updates() int                 { return a.Steps }
func (a *tabular) SaveState(w io.Writer) error  { return json.NewEncoder(w).Encode(a) }
func (a *tabular) SavePolicy(w io.Writer) error { return a.SaveState(w) }

func (a *tabular) LoadState(r io.Reader) error {
	err := json.NewDecoder(r).Decode(a)
	if a.fault == "lost state" {
		a.Q[0][0] = 0
	}
	return err
}

func (a *tabular) LoadPolicy(r io.Reader) error {
	if a.fault == "lost policy" {
		return nil
	}
	return a.LoadState(r)
}

func TestEachFaultIsNamed(t *testing.T) {
	for fault, want := range map[string]string{
		"none": "<nil>", "global seed": "randomness other", "evaluation draws": "changes its training",
		"outside":    "outside the action space",
		"kept slice": "keeps a slice", "lost state": "misses something", "lost policy": "reloaded policy",
		"ascent": `"reward"`,
		"myopic": `"delay"`, "limit is the end": `"truncation"`, "limit outranks the end": `"termination"`,
	} {
		build := func(_ env.Spec, rng *rand.Rand) (agents.Agent, error) { return &tabular{fault: fault, rng: rng}, nil }
		space := spaces.Discrete{N: 2}
		err := errors.Join(agenttest.Verify(build, space), agenttest.VerifyLearning(build, space))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", fault, err, want)
		}
	}
}

func Example() {
	build := func(spec env.Spec, rng *rand.Rand) (agents.Agent, error) { return random.New(spec, rng), nil }
	fmt.Println(agenttest.Verify(build, spaces.Discrete{N: 2}))
	// Output: <nil>
}
