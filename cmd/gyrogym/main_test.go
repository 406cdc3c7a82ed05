package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gyrogym/gyrogym/cli"
	_ "github.com/gyrogym/gyrogym/internal/toy"
)

// With this variable the test binary is gyrogym, with the toys beside the built-in agents.
const asProgram = "GYROGYM_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

// A process is gyrogym, running apart.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func start(t *testing.T, line string, more ...string) *process {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p := &process{Cmd: exec.CommandContext(t.Context(), self, append(strings.Fields(line), more...)...)}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), asProgram+"=1"), &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Wait() }) // the test's context has killed it by then
	return p
}

// run runs a command line in this process.
func run(t *testing.T, line string, more ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, err strings.Builder
	status = cli.Run(t.Context(), append(strings.Fields(line), more...), strings.NewReader(""), &out, &err)
	return status, out.String(), err.String()
}

func runJSON(t *testing.T, line string, more ...string) (object map[string]any) {
	t.Helper()
	status, stdout, stderr := run(t, line+" --json", more...)
	if err := json.Unmarshal([]byte(stdout), &object); status != 0 || err != nil || stderr != "" {
		t.Fatalf("%s: status %d, %v\n%s%s", line, status, err, stdout, stderr)
	}
	return object
}

func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for", what)
		}
	}
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	_, root, _ := run(t, "--help")
	commands := regexp.MustCompile(`(?m)^  ([a-z]+(?: [a-z]+)?)  `).FindAllStringSubmatch(root, -1)
	example := regexp.MustCompile(`(?m)^    \w.*gyrogym|^    gyrogym `)
	if len(commands) < 6 {
		t.Fatalf("found the commands %v in\n%s", commands, root)
	}
	for _, command := range commands {
		if status, help, _ := run(t, command[1]+" --help"); status != 0 || !example.MatchString(help) {
			t.Errorf("status %d, and no example in\n%s", status, help)
		}
	}
	if status, version, _ := run(t, "--version"); status != 0 || !strings.HasPrefix(version, "gyrogym ") {
		t.Errorf("--version gave %d, %q", status, version)
	}
}

func TestBadInputIsRefusedBeforeAnyWork(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"trainn":                                    `"train"`,
		"list ddq":                                  `did you mean "ddqn"`,
		"list --params paper":                       "name the agent",
		"list Gyro-v0 --env GyroLab-v0":             "name the agent",
		"train --seed 2 --set run.seed=3":           "give one",
		"train --checkpoint-every -1s":              "negative",
		"train --env Gyro":                          `did you mean "Gyro-v0"`,
		"train --set env.depth=-1":                  "env.depth",
		"train --set env.sigmap=0":                  `did you mean "env.sigma_p"`,
		"train --set env.duration=1":                "belt",
		"train --steps -5":                          "run.steps",
		"train --steps 5 --episodes 5":              "together",
		"train --agent sac --env CartPole-v1":       "cannot play",
		"train --resume nowhere":                    "holds no run",
		"train --resume nowhere --seed 2":           "only the budget",
		"compare --suite quick --seeds 3":           "leave out --seeds",
		"compare --suite quick --env Gyro-v0":       "leave out --env",
		"compare --suite quik":                      "quick",
		"compare --agents ddqn --retrain":           "needs --suite",
		"compare --agents ddqn --seeds 0":           "--seeds",
		"tune --trials 100000000":                   "--trials",
		"tune --set run.seed=2":                     "--seed",
		"tune --sampler tep":                        `did you mean "tpe"`,
		"tune --space missing.toml":                 "missing.toml",
		"worker --temporal no-port":                 "HOST:PORT",
		"train --set agent.replay_size=99999999999": "agent.replay_size",
	} {
		if status, stdout, stderr := run(t, line); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %q, %q; want 2 and %q", line, status, stdout, stderr, want)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) > 0 {
		t.Errorf("they left %v", entries)
	}
}

func TestListShowsEveryRegisteredThing(t *testing.T) {
	all := runJSON(t, "list")
	for key, name := range map[string]string{"environments": "id", "agents": "name"} {
		for _, entry := range all[key].([]any) {
			runJSON(t, "list", entry.(map[string]any)[name].(string))
		}
	}
	if _, text, _ := run(t, "list ddqn --params paper"); !regexp.MustCompile(`agent.tau +0.9985`).MatchString(text) {
		t.Errorf("the paper's table is not in\n%s", text)
	}
}

func TestTheSameSeedGivesTheSameFilesWhateverTheThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, agent := range []string{"ddqn", "ppo --set agent.envs=8", "sac"} {
		var files []string
		for _, threads := range []int{1, 4} {
			runtime.GOMAXPROCS(threads)
			dir := t.TempDir()
			result := runJSON(t, "train --env GyroPlaneWave-v0 --steps 2100 --set env.steps=50 --agent "+agent, "--out",
				dir)
			if result["fisher"] != result["best_score"] || result["two_path_fisher"] == nil ||
				result["mean_return"] == nil {
				t.Errorf("%s gave %v", agent, result)
			}
			files = append(files, read(dir, "metrics.csv")+read(dir, "best.csv")+read(dir, "policy.safetensors"))
		}
		if files[0] != files[1] || !strings.Contains(files[0], "time,phase") {
			t.Errorf("%s: the files differ, or lack a protocol", agent)
		}
	}
}

func TestTrainRepeatsTunesWinner(t *testing.T) {
	dir := t.TempDir()
	found := runJSON(t, "tune --env GyroPlaneWave-v0 --agent ddqn --episodes 2 --trials 2 --fresh-seeds 1", "--out",
		dir)
	again := runJSON(t, "train", "--params", filepath.Join(dir, "best.toml"), "--out", filepath.Join(dir, "again"))
	if found["trials"] != 2.0 || found["best_value"] != again["final_score"] ||
		len(found["best_params"].(map[string]any)) == 0 {
		t.Errorf("tune gave %v, and train %v", found, again)
	}
}

func TestDivergenceIsAFailureThatKeepsTheBest(t *testing.T) {
	dir := t.TempDir()
	status, stdout, stderr := run(t, "train --env GyroPlaneWave-v0 --params paper --episodes 50 "+
		"--set agent.learning_rate=1000 --out", dir)
	if status != 1 || !strings.Contains(stderr, "diverged") || !strings.Contains(stdout, "best.csv") ||
		read(dir, "best.csv") == "" {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
}

func TestCtrlCKeepsTheBestAndTheFolderTakesOneRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	dir := t.TempDir()
	p := start(t, "train --env Toy-v0 --agent toy --set agent.sleep=0.001 --steps 1e9 --checkpoint-every 10ms --out",
		dir)
	await(t, "a design", func() bool { return read(dir, "best.csv") != "" })
	if status, _, stderr := run(t, "train --resume", dir); status != 2 || !strings.Contains(stderr, "in use") {
		t.Errorf("a second run: status %d, %s", status, stderr)
	}
	if err := p.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	_ = p.Wait() // the status is checked
	if p.ProcessState.ExitCode() != 130 || !strings.Contains(p.stderr.String(), "--resume") ||
		read(dir, "report.html") == "" {
		t.Errorf("%v\n%s%s", p.ProcessState, &p.stdout, &p.stderr)
	}
}
