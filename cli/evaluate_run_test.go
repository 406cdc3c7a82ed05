package cli_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/cli"
	"github.com/gyrogym/gyrogym/env"
)

// An ownEnv is a user's environment, whose designs write a gyroscope's protocol file and have a score of their own.
type ownEnv struct {
	env.Env
	bonus float64
}

type ownDesign struct {
	env.Design
	score float64
}

// interrupt, if set, is Ctrl-C: it comes as soon as an ownDesign is being scored.
var interrupt context.CancelFunc

func init() {
	env.Register("Own-v0", struct{ Bonus float64 }{7}, func(s struct{ Bonus float64 }) (env.Env, error) {
		inner, err := env.Make("GyroPlaneWave-v0", nil)
		return ownEnv{inner, s.Bonus}, err
	})
}

func (e ownEnv) Spec() env.Spec {
	spec := e.Env.Spec()
	spec.Model = nil
	return spec
}

func (e ownEnv) Score() float64     { return e.bonus }
func (e ownEnv) Design() env.Design { return ownDesign{e.Env.(env.Designer).Design(), e.bonus} }

func (d ownDesign) ScoreContext(ctx context.Context) (float64, error) {
	if interrupt == nil {
		return d.score, nil
	}
	interrupt()
	<-ctx.Done()
	return 0, ctx.Err()
}

func TestASettingChangesARunsProtocolAndItsPolicyAlike(t *testing.T) {
	run := inLaboratory(t)
	run(0, trainTo+"run")
	before, _ := run(0, "evaluate run --json")
	out, _ := run(0, "evaluate run --set env.depth=5 --json")

	// The same files, as if they had been made at that depth.
	for path, content := range allFiles(t) {
		if path == "run/config.toml" || path == "run/best.csv" {
			putFiles(t, strings.Replace(content, "depth = 10", "depth = 5", 1), path)
		}
	}
	want, _ := run(0, "evaluate run --json")
	for _, key := range []string{"fisher", "mean_return", "policy_score"} {
		if got := figureAt(t, out, key); got != figureAt(t, want, key) || got == figureAt(t, before, key) {
			t.Errorf("%s is %v, not %v", key, got, figureAt(t, want, key))
		}
	}
}

func TestARunIsScoredByItsOwnEnvironment(t *testing.T) {
	run := inLaboratory(t)
	run(0, "train --env Own-v0 --agent ddqn --episodes 1 --out run")
	for flags, want := range map[string]float64{"": 7, "--set env.bonus=3": 3} {
		out, _ := run(0, "evaluate run --json "+flags)
		if figureAt(t, out, "best_score") != want || figureAt(t, out, "policy_score") != want ||
			strings.Contains(out, "fisher") {
			t.Errorf("%s: %s", flags, out)
		}
	}
	run(2, "evaluate run --report r.html")

	putFiles(t, strings.ReplaceAll(allFiles(t)["run/config.toml"], "Own-v0", "Other-v0"), "run/config.toml")
	if _, message := run(2, "evaluate run"); !strings.Contains(message, "Other-v0, which this program lacks") {
		t.Error(message)
	}
	if out, _ := run(0, "evaluate run/best.csv --json"); figureAt(t, out, "fisher") == 7 {
		t.Error(out)
	}
}

func TestCtrlCStopsScoring(t *testing.T) {
	run := inLaboratory(t)
	const own = " --env Own-v0 --episodes 1"
	run(0, "train --agent random --out run"+own)
	stopped := func(ctx context.Context, line string) {
		var out strings.Builder
		status := cli.Run(ctx, strings.Fields(line), nil, &out, io.Discard)
		if status != 130 || out.Len() > 0 && !strings.Contains(out.String(), ": 0 trials") {
			t.Errorf("%s: status %d, and %q", line, status, &out)
		}
	}
	defer func() { interrupt = nil }()
	for _, line := range []string{
		"evaluate run", "train --agent random --out again" + own,
		"compare --agents random --seeds 1 --out versus" + own,
		"tune --agent ddqn --trials 1 --parallel 1 --out study" + own,
	} {
		var ctx context.Context
		ctx, interrupt = context.WithCancel(t.Context())
		stopped(ctx, line)
	}

	// Scoring this protocol would take many seconds, and then print its result.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	putFiles(t, "# depth = 10\ntime,phase\n0,0\n150,900\n300,0\n", "long.csv")
	putFiles(t, someCounts, "counts.csv")
	for _, line := range []string{
		"evaluate long.csv", "export long.csv --sample-rate 10kHz --out w.csv" + inRubidium,
		"estimate long.csv counts.csv",
	} {
		stopped(ctx, line)
	}
}
