package agenttest_test

import (
	"testing"

	_ "github.com/gyrogym/gyrogym/cli" // registers everything that is built in
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// BenchmarkTrain times short runs with the default tables. With -cpu 1,2 it shows what a second core gives.
func BenchmarkTrain(b *testing.B) {
	for _, c := range []struct {
		agent, env string
		steps      int
	}{
		{"ddqn", "Gyro-v0", 40_000}, {"ppo", "Gyro-v0", 48_000}, {"sac", "Gyro-v0", 20_000},
		{"ddqn", "GyroPlaneWave-v0", 200_000}, {"ppo", "GyroPlaneWave-v0", 400_000}, {"sac", "GyroPlaneWave-v0", 20_000},
		{"ddqn", "CartPole-v1", 40_000}, {"ppo", "CartPole-v1", 50_000},
		{"ppo", "Pendulum-v1", 50_000}, {"sac", "Pendulum-v1", 12_000},
	} {
		b.Run(c.agent+"/"+c.env, func(b *testing.B) {
			config, err := train.Resolve("", settings.Values{"run.agent": c.agent, "run.env": c.env, "run.steps": c.steps})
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
