package agenttest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	_ "github.com/gyrogym/gyrogym/cli" // registers everything that is built in
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// trainOn returns the files of a run on so many cores. If cut is set, it stops there, and resumes on one more.
func trainOn(t *testing.T, cores int, values settings.Values, cut float64) map[string]string {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	dir := t.TempDir()
	config, err := train.Resolve("", values)
	if err != nil {
		t.Fatal(err)
	}
	folder, err := train.Create(dir, config)
	if err == nil && cut > 0 {
		folder, err = interrupt(t, folder, dir, cut)
		runtime.GOMAXPROCS(cores + 1)
	}
	if err != nil {
		t.Fatal(err)
	}
	folder.Run().SkipShortlist = true
	result, err := folder.Train(t.Context(), nil)
	if err = errors.Join(err, folder.Close()); err != nil {
		t.Fatal(err)
	}
	if result.Steps != config.Steps || result.Updates == 0 {
		t.Errorf("%d steps of %d, and %d updates", result.Steps, config.Steps, result.Updates)
	}
	files := map[string]string{"the logs": fmt.Sprint(folder.Run().Scalars())}
	for _, name := range []string{"metrics.csv", "evaluation.csv", "policy.safetensors"} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(content)
	}
	return files
}

func interrupt(t *testing.T, folder *train.Folder, dir string, share float64) (*train.Folder, error) {
	if err := folder.Run().Train(t.Context(), share, nil); err != nil {
		return nil, err
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := folder.Train(ended, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted run ended with %v", err)
	}
	if err := folder.Close(); err != nil {
		return nil, err
	}
	return train.Open(dir, train.Budget{}, func(message string) { t.Error(message) })
}

func TestARunIsTheSameOnAnyCoresAndAfterAResume(t *testing.T) {
	for name, values := range map[string]settings.Values{
		"ddqn":              {"agent.lag": 37, "agent.update_every": 4, "run.curriculum": "depth=9:11"},
		"prioritized":       {"agent.lag": 37, "agent.prioritized": true},
		"ppo":               {"run.agent": "ppo", "agent.envs": 32, "agent.horizon": 20, "run.steps": 6400},
		"sac":               {"run.agent": "sac", "agent.lag": 37, "agent.warmup": 820, "agent.batch_size": 32},
		"sac without a lag": {"run.agent": "sac", "agent.lag": 0, "agent.batch_size": 32},
	} {
		t.Run(name, func(t *testing.T) {
			values = settings.Values{"run.env": "GyroPlaneWave-v0", "run.steps": 2000}.With("", values)
			want := trainOn(t, 1, values, 0)
			for cores, cut := range map[int]float64{1: 0.4, 2: 0, 4: 0.7} {
				for file, got := range trainOn(t, cores, values, cut) {
					if got != want[file] {
						t.Errorf("on %d cores, cut at %v: %s differs", cores, cut, file)
					}
				}
			}
		})
	}
}

func TestProgressIsToldDuringAPlannersRound(t *testing.T) {
	for _, agent := range []string{"beam", "grape"} {
		values := settings.Values{"run.agent": agent, "run.env": "Splitter-v0", "run.steps": 20_000}
		config, err := train.Resolve("", values)
		if err != nil {
			t.Fatal(err)
		}
		folder, err := train.Create(t.TempDir(), config)
		if err != nil {
			t.Fatal(err)
		}
		moved := false
		_, err = folder.Train(t.Context(), func(done float64, _ string) {
			moved = moved || done > 0 && folder.Run().Steps() == 0 // a round's steps count when it is over
		})
		if err = errors.Join(err, folder.Close()); err != nil || !moved {
			t.Errorf("%s: progress moved: %v; error: %v", agent, moved, err)
		}
	}
}

// BenchmarkTrain times short runs with the default tables. With -cpu 1,2 it shows what a second core gives.
func BenchmarkTrain(b *testing.B) {
	for _, c := range []struct {
		agent, env string
		steps      int
	}{
		{"ddqn", "Gyro-v0", 100_000}, {"ppo", "Gyro-v0", 48_000}, {"sac", "Gyro-v0", 20_000},
		{"ddqn", "GyroPlaneWave-v0", 200_000}, {"ppo", "GyroPlaneWave-v0", 400_000},
		{"sac", "GyroPlaneWave-v0", 20_000},
		{"ddqn", "CartPole-v1", 40_000}, {"ppo", "CartPole-v1", 50_000},
		{"ppo", "Pendulum-v1", 50_000}, {"sac", "Pendulum-v1", 12_000},
	} {
		b.Run(c.agent+"/"+c.env, func(b *testing.B) {
			values := settings.Values{"run.agent": c.agent, "run.env": c.env, "run.steps": c.steps}
			config, err := train.Resolve("", values)
			if err != nil {
				b.Fatal(err)
			}
			for range b.N {
				b.StopTimer()
				run, err := train.New(config)
				if err != nil {
					b.Fatal(err)
				}
				run.SkipCurve, run.SkipShortlist = true, true
				b.StartTimer()
				if err := run.Train(b.Context(), 1, nil); err != nil {
					b.Fatal(err)
				}
				_ = run.Close()
			}
			b.ReportMetric(float64(b.N*c.steps)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}
