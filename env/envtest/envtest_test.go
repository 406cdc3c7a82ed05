package envtest_test

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	_ "github.com/gyrogym/gyrogym/cli" // registers everything that is built in
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/envtest"
	"github.com/gyrogym/gyrogym/spaces"
)

func TestRegistry(t *testing.T) {
	for _, id := range env.IDs() {
		t.Run(id, func(t *testing.T) { envtest.Check(t, id) })
	}
}

// A counter adds up its actions, and is sound but for the named fault.
type counter struct {
	fault string
	sum   *float32
}

func (c *counter) Spec() env.Spec {
	spec := env.Spec{Observation: spaces.NewBox(1, 0, 100), Action: spaces.Discrete{N: 3}}
	switch c.fault {
	case "narrow space":
		spec.Observation.High[0] = 1
	case "reversed space":
		spec.Observation.Low[0] = 200
	}
	return spec
}

func (c *counter) Reset(uint64) []float32 {
	if c.fault != "stale state" {
		*c.sum = 0
	}
	return []float32{*c.sum}
}

func (c *counter) Step(action []float32) (env.Step, error) {
	if c.fault != "no check" && !c.Spec().Action.Contains(action) {
		switch c.fault {
		case "repair":
			return c.Step([]float32{0})
		case "late check":
			*c.sum += 0.125
		}
		return env.Step{}, env.ErrAction
	}
	*c.sum += action[0]
	step := env.Step{Obs: []float32{*c.sum}}
	if c.fault == "NaN" {
		step.Reward = math.NaN()
	}
	return step, nil
}

func (c *counter) Score() float64 { return 0 }

func (c *counter) Design() env.Design {
	if c.fault == "live design" {
		return total{c.sum}
	}
	return total{new(*c.sum)}
}

type total struct{ sum *float32 }

func (total) Score() (float64, error) { return 0, nil }

func (t total) Write(w io.Writer, _ string) error {
	_, err := fmt.Fprint(w, *t.sum)
	return err
}

func TestVerifyNamesEachFault(t *testing.T) {
	for fault, want := range map[string]string{
		"none": "<nil>", "normalised": "<nil>", "narrow space": "within its space", "reversed space": "bounds",
		"stale state": "Reset leaves",
		"no check":    "panic", "repair": "not env.ErrAction", "late check": "refused action changed",
		"NaN":         "reward is NaN",
		"live design": "must return a copy", "global": "share state", "no limit": "MaxSteps",
	} {
		var global float32
		err := envtest.Verify(func() (env.Env, error) {
			c := &counter{fault, new(float32)}
			switch fault {
			case "global":
				c.sum = &global
			case "no limit":
				return c, nil
			case "normalised":
				return env.NormalizeReward(env.NormalizeObservation(env.TimeLimit(c, 20)), 0.9), nil
			}
			return env.TimeLimit(c, 20), nil
		})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", fault, err, want)
		}
	}
}

func ExampleVerify() {
	fmt.Println(envtest.Verify(func() (env.Env, error) { return env.Make("CartPole-v1", nil) }))
	// Output: <nil>
}

type device struct {
	env.Env
	open *int
}

func (d device) Close() error {
	*d.open--
	return nil
}

func TestVerifyClosesWhatItBuilds(t *testing.T) {
	for fault, most := range map[string]int{"none": 3, "NaN": 3, "too few devices": 2} {
		open := 0
		err := envtest.Verify(func() (env.Env, error) {
			if open == most {
				return nil, io.ErrClosedPipe
			}
			open++
			return device{env.TimeLimit(&counter{fault, new(float32)}, 20), &open}, nil
		})
		if open != 0 || (err == nil) != (fault == "none") {
			t.Errorf("%s: %d are left open; %v", fault, open, err)
		}
	}
}
