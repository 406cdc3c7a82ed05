package classic

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/envtest"
)

func TestFollowsGymnasium(t *testing.T) {
	data, err := os.ReadFile("testdata/trajectories.json")
	if err != nil {
		t.Fatal(err)
	}
	var runs []struct {
		Env   string
		Start []float64
		Steps [][]float64 // action, reward, terminated, truncated, observation…
	}
	if err := json.Unmarshal(data, &runs); err != nil || len(runs) == 0 {
		t.Fatalf("%d trajectories, %v", len(runs), err)
	}
	for _, run := range runs {
		t.Run(run.Env, func(t *testing.T) {
			e, err := env.Make(run.Env, nil)
			if err != nil {
				t.Fatal(err)
			}
			e.Reset(0)
			inner, _ := env.As[*task](e)
			copy(inner.state[:], run.Start)
			for i, want := range run.Steps {
				step, err := e.Step([]float32{float32(want[0])})
				if err != nil {
					t.Fatal(err)
				}
				same := math.Abs(step.Reward-want[1]) < 1e-5 && step.Terminated == (want[2] == 1) &&
					step.Truncated == (want[3] == 1)
				for j, x := range step.Obs {
					same = same && math.Abs(float64(x)-want[4+j]) < 1e-5
				}
				if !same {
					t.Fatalf("step %d is %+v, want %v", i, step, want)
				}
			}
		})
	}
}

func TestStartsFillTheirRange(t *testing.T) {
	task := newTask(&pendulum)
	var low, high, sum float64
	for seed := range uint64(2000) {
		task.Reset(seed)
		low, high, sum = min(low, task.state[0]), max(high, task.state[0]), sum+task.state[0]
	}
	if low < -math.Pi || low > -3.1 || high > math.Pi || high < 3.1 || math.Abs(sum/2000) > 0.15 {
		t.Errorf("angles span [%v, %v] with mean %v", low, high, sum/2000)
	}
}

func BenchmarkStep(b *testing.B) {
	for _, id := range env.IDs() {
		b.Run(id, func(b *testing.B) { envtest.Benchmark(b, id, nil) })
	}
}
