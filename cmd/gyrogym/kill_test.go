//go:build slow

package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended by itself
	_ = p.Wait()
}

func TestARunThatIsKilledTwentyTimesEndsAsAnUnbrokenOne(t *testing.T) {
	const kills = 20
	for agent, flags := range map[string]string{
		"ddqn": "--steps 30000 --set agent.prioritized=true --set agent.n_step=3 " +
			"--set agent.replay_size=3000 --set agent.update_every=1",
		"ppo": "--steps 500000",
		"sac": "--steps 15000",
	} {
		t.Run(agent, func(t *testing.T) {
			line := "train --env GyroPlaneWave-v0 --agent " + agent + " " + flags
			whole, broken := t.TempDir(), t.TempDir()
			unbroken := start(t, line, "--out", whole)
			if err := unbroken.Wait(); err != nil {
				t.Fatalf("%v\n%s", err, &unbroken.stderr)
			}
			// The lives add up to about half of the run.
			life := unbroken.ProcessState.UserTime() / kills
			rng := rand.New(rand.NewPCG(1, 2))
			p := start(t, line+" --checkpoint-every 1ms --out", broken)
			resumedAt := map[time.Time]bool{}
			for i := range kills {
				if before := checkpointTime(broken); i%4 != 3 { // else the kill may well find it starting or loading
					await(t, "a checkpoint", func() bool { return checkpointTime(broken).After(before) })
				}
				time.Sleep(time.Duration(rng.Float64() * float64(life)))
				if p.kill(); p.ProcessState.Success() {
					t.Logf("the run ended before kill %d", i+1)
				}
				resumedAt[checkpointTime(broken)] = true
				p = start(t, "train --checkpoint-every 1ms --resume", broken)
			}
			if err := p.Wait(); err != nil {
				t.Fatalf("%v\n%s", err, &p.stderr)
			}
			t.Logf("killed %d times, at %d different checkpoints", kills, len(resumedAt))
			for _, name := range []string{"metrics.csv", "best.csv", "final.csv", "policy.safetensors"} {
				if read(whole, name) == "" || read(whole, name) != read(broken, name) {
					t.Errorf("%s differs", name)
				}
			}
			if left, _ := filepath.Glob(filepath.Join(broken, ".*tmp*")); left != nil {
				t.Errorf("unfinished files are left: %v", left)
			}
		})
	}
}

func checkpointTime(dir string) time.Time {
	if info, err := os.Stat(filepath.Join(dir, "checkpoint.bin")); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}
