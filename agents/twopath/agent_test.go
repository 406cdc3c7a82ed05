package twopath_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	_ "github.com/gyrogym/gyrogym/agents/twopath"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task/twopath"
	"github.com/gyrogym/gyrogym/train"
)

// play returns the agent's score on the search grid.
func play(ctx context.Context, id string, values settings.Values) (float64, error) {
	config, err := train.Resolve("", values.With("", settings.Values{"run.agent": "two-path", "run.env": id}))
	if err != nil {
		return 0, err
	}
	run, err := train.New(config)
	if err != nil {
		return 0, err
	}
	defer run.Close()
	if err := run.Train(ctx, 1, nil); err != nil {
		return 0, err
	}
	return run.Episodes()[0].Score, nil
}

func Example() {
	fisher, err := play(context.Background(), "Accel-v0", nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("above 0.4 I_MZ:", fisher > 0.4)
	// Output: above 0.4 I_MZ: true
}

func TestTheAgentPlaysTheBaseline(t *testing.T) {
	for id, key := range map[string]string{"GyroPlaneWave-v0": "env.omega", "Accel-v0": "env.acceleration"} {
		spec, err := env.Describe(id, nil)
		if err != nil {
			t.Fatal(err)
		}
		baseline, err := twopath.Baseline(t.Context(), spec.Model.(shaken.Model).Problem)
		if err != nil {
			t.Fatal(err)
		}
		got, err := play(t.Context(), id, settings.Values{key: baseline.WorkingPoint()})
		if err != nil || math.Abs(got/baseline.Value()-1) > 0.01 {
			t.Errorf("%s: the agent scores %v, and the baseline %v; %v", id, got, baseline.Value(), err)
		}
	}
}

func TestItPlaysOnlySensors(t *testing.T) {
	if _, err := play(t.Context(), "Mirror-v0", nil); !errors.Is(err, agents.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
