//go:build slow

package main

import (
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Its trials sleep for 0.3 s, so that a kill finds some under way.
const (
	searchLine = "tune --env Toy-v0 --agent toy --set agent.sleep=0.003 --trials 24 " +
		"--finalists 1 --fresh-seeds 2 --json"
	allTrials = 24
)

// finished returns the stored outcome of each trial that has one.
func finished(dir string) map[int]string {
	outcomes := map[int]string{}
	db, err := sql.Open("sqlite", "file:"+filepath.Join(dir, "study.db")+"?mode=rw&_pragma=busy_timeout(10000)")
	if err != nil {
		return outcomes
	}
	defer db.Close()
	rows, err := db.Query("SELECT number, outcome FROM trials WHERE state != 'pending'")
	if err != nil {
		return outcomes // there is no study yet
	}
	defer rows.Close()
	for rows.Next() {
		var number int
		var outcome string
		if rows.Scan(&number, &outcome) == nil {
			outcomes[number] = outcome
		}
	}
	return outcomes
}

// A witness notes the finished trials before each kill.
type witness struct {
	*testing.T
	dir  string
	seen map[int]string
}

func (w witness) awaitTrials(n int) {
	w.Helper()
	await(w.T, fmt.Sprint(n, " trials"), func() bool {
		time.Sleep(50 * time.Millisecond)
		maps.Copy(w.seen, finished(w.dir))
		return len(w.seen) >= n
	})
}

// check waits for the search's end, which must have each trial once, and each as it was first seen.
func (w witness) check(search *process) {
	w.Helper()
	var result struct{ Trials, Pruned, Failed int }
	if err := search.Wait(); err != nil || json.Unmarshal(search.stdout.Bytes(), &result) != nil {
		w.Fatalf("%v\n%s%s", err, &search.stdout, &search.stderr)
	}
	rows, err := csv.NewReader(strings.NewReader(read(w.dir, "trials.csv"))).ReadAll()
	now := finished(w.dir)
	if err != nil || result.Trials != allTrials || len(rows) != 1+allTrials || len(now) != allTrials ||
		result.Pruned == 0 || result.Failed > 0 {
		w.Errorf("%+v, with %d rows and %d stored; %v", result, len(rows)-1, len(now), err)
	}
	for number, outcome := range w.seen {
		if now[number] != outcome {
			w.Errorf("trial %d was %s, and is %s", number, outcome, now[number])
		}
	}
}

func TestALocalSearchSurvivesKills(t *testing.T) {
	w := witness{t, t.TempDir(), map[int]string{}}
	for _, n := range []int{2, 7, 15} {
		search := start(t, searchLine, "--out", w.dir)
		w.awaitTrials(n)
		search.kill()
	}
	w.check(start(t, searchLine, "--out", w.dir))
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func startServer(t *testing.T, address, database string, more ...string) *process {
	t.Helper()
	ip, port, _ := net.SplitHostPort(address)
	args := []string{"server", "start-dev", "--headless", "--ip", ip, "--port", port, "--db-filename", database}
	server := &process{Cmd: exec.CommandContext(t.Context(), "temporal", append(args, more...)...)}
	if err := server.Start(); err != nil {
		t.Fatal("this test needs the Temporal CLI on PATH:", err)
	}
	t.Cleanup(server.kill)
	await(t, "the server", func() bool {
		time.Sleep(500 * time.Millisecond)
		return exec.Command("temporal", "workflow", "count", "--address", address).Run() == nil
	})
	return server
}

func TestASearchThroughTemporalSurvivesKills(t *testing.T) {
	w := witness{t, t.TempDir(), map[int]string{}}
	address, database := freeAddress(t), filepath.Join(t.TempDir(), "temporal.db")
	server := startServer(t, address, database)
	newSearch := func() *process { return start(t, searchLine, "--temporal", address, "--out", w.dir) }
	newWorker := func() *process { return start(t, "worker --parallel 1 --temporal", address) }
	search, worker := newSearch(), newWorker()

	w.awaitTrials(3)
	worker.kill()
	worker = newWorker()
	w.awaitTrials(8)
	search.kill()
	search = newSearch()
	w.awaitTrials(13)
	server.kill()
	startServer(t, address, database)
	w.check(search)

	// A trial gives the same score wherever it runs.
	var found struct {
		Value float64 `json:"best_value"`
	}
	_ = json.Unmarshal(search.stdout.Bytes(), &found) // check has read it
	if again := runJSON(t, "train", "--params", filepath.Join(w.dir, "best.toml"), "--out",
		t.TempDir()); again["final_score"] != found.Value {
		t.Errorf("a worker scored %v, and train %v", found.Value, again["final_score"])
	}
	worker.kill()
	if !strings.Contains(worker.stderr.String(), "pruned") {
		t.Errorf("the worker pruned nothing:\n%s", &worker.stderr)
	}
}

// A talker is a process whose standard error can be read while it runs.
type talker struct {
	*process
	log string
}

// talk starts a program that takes gyrogym's command line.
func talk(t *testing.T, program, line string, more ...string) talker {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	p := &process{Cmd: exec.CommandContext(t.Context(), program, append(strings.Fields(line), more...)...)}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), asProgram+"=1"), &p.stdout, log
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.kill)
	return talker{p, log.Name()}
}

func (p talker) said(text string) int { return strings.Count(read(p.log), text) }

func (p talker) awaitWord(t *testing.T, text string) {
	t.Helper()
	await(t, fmt.Sprintf("%q from %v", text, p.Args[1:]), func() bool { return p.said(text) > 0 })
}

func (p talker) interrupt(t *testing.T) {
	t.Helper()
	if err := p.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	_ = p.Wait() // its status is checked
	if p.ProcessState.ExitCode() != 130 {
		t.Errorf("%v: %v\n%s", p.Args[1:], p.ProcessState, read(p.log))
	}
}

// awaitStarted waits until workers hold so many trials.
func awaitStarted(t *testing.T, address string, n int) {
	t.Helper()
	temporal := func(args ...string) string {
		out, _ := exec.Command("temporal", append(args, "--address", address, "-o", "json")...).Output() // tried again
		return string(out)
	}
	await(t, fmt.Sprint(n, " started trials"), func() bool {
		var open []struct{ Execution struct{ WorkflowID string } }
		_ = json.Unmarshal([]byte(temporal("workflow", "list", "-q", "ExecutionStatus='Running'")), &open)
		started := 0
		for _, w := range open {
			description := temporal("workflow", "describe", "-w", w.Execution.WorkflowID)
			started += strings.Count(description, "PENDING_ACTIVITY_STATE_STARTED")
		}
		return started == n
	})
}

func TestStoppingWorkersAndSearches(t *testing.T) {
	const endless = "tune --env Toy-v0 --agent toy --set agent.sleep=0.01 --steps 1e9 --temporal"
	address, dir := freeAddress(t), t.TempDir()
	server := startServer(t, address, filepath.Join(t.TempDir(), "temporal.db"))
	newWorker := func() talker { return talk(t, os.Args[0], "worker --parallel 1 --json --temporal", address) }
	search := talk(t, os.Args[0], endless, address, "--parallel", "2", "--out", dir)

	// Each stop would cost one of the two trials an attempt, of which they have five each.
	for range 10 {
		worker := newWorker()
		awaitStarted(t, address, 1)
		worker.interrupt(t)
		if worker.said("is left to another worker") != 1 || !strings.Contains(worker.stdout.String(), `"trials": 0`) {
			t.Fatalf("a stopped worker said\n%s%s", read(worker.log), &worker.stdout)
		}
	}
	worker := newWorker()
	awaitStarted(t, address, 1)
	cancel := []string{"--temporal", address, "--cancel", dir}
	if status, _, stderr := run(t, "worker", cancel...); status != 2 || !strings.Contains(stderr, "in use") {
		t.Errorf("cancelling a search that runs: status %d, %s", status, stderr)
	}
	search.interrupt(t)
	if search.said("--cancel") != 1 || len(finished(dir)) > 0 {
		t.Errorf("the search has ended %v, and said\n%s", finished(dir), read(search.log))
	}

	if got := runJSON(t, "worker", cancel...); got["cancelled"] != 2.0 {
		t.Errorf("--cancel gave %v", got)
	}
	worker.awaitWord(t, "was cancelled")
	runJSON(t, "tune --env Toy-v0 --agent toy --trials 1 --fresh-seeds 1", "--temporal", address, "--out", t.TempDir())

	search = talk(t, os.Args[0], endless, address, "--parallel", "2", "--out", dir)
	awaitStarted(t, address, 1)
	server.kill()
	for _, p := range []talker{worker, search} {
		p.awaitWord(t, "waiting for the Temporal server")
		p.interrupt(t)
	}
	if len(finished(dir)) > 0 {
		t.Errorf("the cancelled trials should have started again, and are %v", finished(dir))
	}
}

func TestAWorkerGetsOnlyWhatItCanRun(t *testing.T) {
	stockProgram, address := filepath.Join(t.TempDir(), "gyrogym"), freeAddress(t)
	build := exec.Command("go", "build", "-buildvcs=false", "-o", stockProgram, ".")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	startServer(t, address, filepath.Join(t.TempDir(), "temporal.db"))
	const work, search = "worker --parallel 1 --temporal", "tune --steps 50 --trials 6 --fresh-seeds 1 --parallel 2 "
	stock := talk(t, stockProgram, work, address)
	runJSON(t, search+"--env CartPole-v1 --agent ddqn", "--temporal", address, "--out", t.TempDir())
	custom := talk(t, os.Args[0], work, address)
	found := runJSON(t, search+"--env Toy-v0 --agent sac", "--temporal", address, "--out", t.TempDir())
	if found["failed"] != 0.0 || stock.said("Toy-v0") > 0 || custom.said("Toy-v0") < 6 {
		t.Errorf("%v\nThe stock worker:\n%s\nThe other:\n%s", found, read(stock.log), read(custom.log))
	}
}

func TestAWorkerHoldsTwoPollsAndSaysWhenTheServerIsAtItsLimit(t *testing.T) {
	const limit = 40 // long polls, of which the server's own workers hold a few
	address := freeAddress(t)
	startServer(t, address, filepath.Join(t.TempDir(), "temporal.db"),
		"--dynamic-config-value", fmt.Sprint("frontend.namespaceCount=", limit))
	var workers []talker
	add := func(n int) {
		for range n {
			workers = append(workers, talk(t, os.Args[0], "worker --temporal", address))
			workers[len(workers)-1].awaitWord(t, "takes trials")
		}
	}
	refused := func() bool {
		return slices.ContainsFunc(workers, func(w talker) bool { return w.said("limit exceeded") > 0 })
	}
	add(limit/3 + 1)
	runJSON(t, "tune --env Toy-v0 --agent toy --trials 4 --fresh-seeds 1", "--temporal", address, "--out", t.TempDir())
	if refused() {
		t.Errorf("%d workers passed the limit of %d polls", len(workers), limit)
	}
	add(limit/2 + 1 - len(workers))
	await(t, "a word of the limit", refused)
}

func TestAnUnreachableServerIsAClearError(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0") // it takes connections, and never answers
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	var all []*process
	for _, address := range []string{freeAddress(t), silent.Addr().String()} {
		all = append(all, start(t, searchLine, "--temporal", address, "--out", t.TempDir()),
			start(t, "worker --temporal", address))
	}
	for _, p := range all {
		if _ = p.Wait(); p.ProcessState.ExitCode() != 1 ||
			!strings.Contains(p.stderr.String(), "cannot reach the Temporal server at 127.0.0.1:") {
			t.Errorf("%v: %v, %s", p.Args[1:], p.ProcessState, &p.stderr)
		}
	}
}
