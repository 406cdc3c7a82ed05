package shaken_test

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/envtest"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

func Example() {
	e, _ := env.Make("GyroPlaneWave-v0", nil)
	e.Reset(0)
	for i := 0; ; i++ {
		if step, _ := e.Step([]float32{float32(i % 3)}); step.Done() {
			break
		}
	}
	fisher, _ := e.(env.Designer).Design().Score()
	fmt.Printf("%.1f I_Sagnac\n", fisher)
	// Output: 0.2 I_Sagnac
}

func mustMake(t testing.TB, id string, values settings.Values) *shaken.Env {
	t.Helper()
	e, err := env.Make(id, values)
	if err != nil {
		t.Fatal(err)
	}
	return e.(*shaken.Env)
}

func playRandomly(t testing.TB, e env.Env) (rewards []float64, last []float32) {
	rng, action := rand.New(rand.NewPCG(7, 0)), make([]float32, 1)
	e.Reset(0)
	for {
		e.Spec().Action.Sample(action, rng)
		step, err := e.Step(action)
		if err != nil {
			t.Fatal(err)
		}
		if rewards = append(rewards, step.Reward); step.Done() {
			return rewards, step.Obs
		}
	}
}

func TestTheDefaultIsThePapers(t *testing.T) {
	e := mustMake(t, "Gyro-v0", nil)
	want := []float32{0, 0.0026, 0.13456, 0.72566, 0.13456, 0.0026, 0, 0, 0}
	got := e.Reset(0)
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 2e-5 }) {
		t.Errorf("the first observation is %v", got)
	}
	rewards, _ := playRandomly(t, e)
	if len(rewards) != 125 || slices.Max(rewards[:124]) != 0 || slices.Min(rewards[:124]) != 0 ||
		rewards[124] != e.Score() {
		t.Errorf("the rewards are %v", rewards)
	}
}

// beltless yields each environment that has no belt, under both controls, with and without an actuator's lag.
func beltless() iter.Seq2[string, settings.Values] {
	return func(yield func(string, settings.Values) bool) {
		for _, id := range []string{"Accel-v0", "Splitter-v0", "Mirror-v0"} {
			for _, control := range []string{"discrete", "continuous"} {
				for _, bandwidth := range []float64{0, 29.6} {
					if !yield(id, settings.Values{"control": control, "bandwidth": bandwidth}) {
						return
					}
				}
			}
		}
	}
}

func TestEpisodesAgreeWithTheConvergedScore(t *testing.T) {
	type episode struct {
		id        string
		values    settings.Values
		tolerance float64
	}
	episodes := []episode{
		{"GyroPlaneWave-v0", nil, 0.01},
		{"GyroPlaneWave-v0", settings.Values{"control": "continuous"}, 0.01},
		{"GyroPlaneWave-v0", settings.Values{"omega": 2e-4, "depth": 20, "rate": 12}, 0.01},
		{"GyroPlaneWave-v0", settings.Values{"reject_tilt": true}, 0.01},
		{"GyroPlaneWave-v0", settings.Values{"depth_error": 0.005, "omega_range": 1e-5, "over": "worst"}, 0.02},
		{"Gyro-v0", nil, 0.04},
		{"Gyro-v0", settings.Values{"control": "continuous"}, 0.04},
		{"Gyro-v0", settings.Values{"resolution": 0.02, "reject_tilt": true}, 0.02},
		{"GyroLab-v0", nil, 0.02},
	}
	for id, values := range beltless() {
		episodes = append(episodes, episode{id, values, 0.02})
	}
	for _, c := range episodes {
		if testing.Short() && (c.id != "GyroPlaneWave-v0" || len(c.values) > 1) {
			continue
		}
		e := mustMake(t, c.id, c.values.With("", settings.Values{"reward": "shaped", "observation": "full"}))
		rewards, obs := playRandomly(t, e)
		design := e.Design().(shaken.Design)
		want, err := task.Score(t.Context(), design.Protocol, design.Problem)
		if err != nil {
			t.Fatal(err)
		}
		var total float64
		for _, reward := range rewards {
			total += reward
		}
		if math.Abs(total-e.Score()) > 1e-9 || math.Abs(total/want.Value()-1) > c.tolerance {
			t.Errorf("%s %v: return %v, score %v, converged %v", c.id, c.values, total, e.Score(), want.Value())
		}
		for i, population := range want.Wave.Populations()[want.Wave.Reach-6:][:13] {
			if math.Abs(float64(obs[10+i])-population) > 3e-3 {
				t.Errorf("%s %v: order %d holds %v, not %v", c.id, c.values, i-6, obs[10+i], population)
			}
		}
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under emulation")
	}
	check := func(id string, values settings.Values) {
		e, action := mustMake(t, id, values.With("", settings.Values{"reward": "shaped"})), []float32{2}
		allocations := testing.AllocsPerRun(2, func() {
			e.Reset(0)
			for step := (env.Step{}); !step.Done(); {
				step, _ = e.Step(action)
			}
		})
		if allocations > 0 {
			t.Errorf("%s %v: %v allocations in an episode", id, values, allocations)
		}
	}
	for _, values := range []settings.Values{
		nil, {"control": "continuous"}, {"resolution": 0.02, "reject_tilt": true, "depth_error": 0.1, "cases": 3},
	} {
		check("Gyro-v0", values.With("", settings.Values{"duration": 10}))
	}
	for id, values := range beltless() {
		check(id, values)
	}
}

func TestTheContractHoldsBehindAnActuatorToo(t *testing.T) {
	for id, values := range beltless() {
		if err := envtest.Verify(func() (env.Env, error) { return env.Make(id, values) }); err != nil {
			t.Errorf("%s %v: %v", id, values, err)
		}
	}
}

func TestImpossibleSettingsAreRefused(t *testing.T) {
	for cause, values := range map[string]settings.Values{
		`"env.sigma_p"`:  {"sigmap": 0.1},
		"env.depth":      {"depth": -1},
		"env.omega":      {"omega": "NaN"},
		"too short":      {"duration": 9},
		"env.orders":     {"orders": 5},
		"past the limit": {"q_points": 16384, "depth_error": 0.1, "cases": 65},
	} {
		if _, err := env.Make("Gyro-v0", values); !input.Is(err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: want an input error with %s, got %v", values, cause, err)
		}
	}
}

func TestAWideRangeOfRotationGetsMoreCases(t *testing.T) {
	model := mustMake(t, "Gyro-v0", nil).Spec().Model.(shaken.Model)
	narrow := model.Grid().Cases
	model.Problem.OmegaRange = 1e-3
	if wide := model.Grid().Cases; narrow != 9 || wide < 40 {
		t.Errorf("%d and %d cases", narrow, wide)
	}
}

func TestAHugeVectorIsRefused(t *testing.T) {
	values := settings.Values{"q_points": 2048, "control": "continuous"}
	if _, err := env.Replicate(mustMake(t, "Gyro-v0", values), 4096, "Gyro-v0", values); !input.Is(err) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkStep(b *testing.B) {
	for _, c := range []struct {
		name, id string
		values   settings.Values
	}{
		{"plane-wave", "GyroPlaneWave-v0", nil},
		{"plane-wave-full-shaped", "GyroPlaneWave-v0", settings.Values{"observation": "full", "reward": "shaped"}},
		{"plane-wave-continuous", "GyroPlaneWave-v0", settings.Values{"control": "continuous"}},
		{"plane-wave-drawn", "GyroDrawn-v0", nil},
		{"packet", "Gyro-v0", nil},
		{"packet-full-shaped", "Gyro-v0", settings.Values{"observation": "full", "reward": "shaped"}},
		{"packet-continuous", "Gyro-v0", settings.Values{"control": "continuous"}},
		{"packet-camera-shaped", "Gyro-v0", settings.Values{"resolution": 0.02, "reward": "shaped"}},
		{"packet-1280-points", "Gyro-v0", settings.Values{"q_points": 1280}},
	} {
		b.Run(c.name, func(b *testing.B) { envtest.Benchmark(b, c.id, c.values) })
	}
}
