//go:build slow

package main

import (
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Its trials sleep for 0.3 s, so that a kill finds some under way.
const (
	searchLine = "tune --env Toy-v0 --agent toy --set agent.sleep=0.003 --trials 24 --finalists 1 --fresh-seeds 2 --json"
	allTrials  = 24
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
	if err != nil || result.Trials != allTrials || len(rows) != 1+allTrials || len(now) != allTrials || result.Pruned == 0 || result.Failed > 0 {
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

func startServer(t *testing.T, address, database string) *process {
	t.Helper()
	ip, port, _ := net.SplitHostPort(address)
	server := &process{Cmd: exec.CommandContext(t.Context(), "temporal", "server", "start-dev", "--headless",
		"--ip", ip, "--port", port, "--db-filename", database)}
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
	if again := runJSON(t, "train", "--params", filepath.Join(w.dir, "best.toml"), "--out", t.TempDir()); again["final_score"] != found.Value {
		t.Errorf("a worker scored %v, and train %v", found.Value, again["final_score"])
	}
	worker.kill()
	if !strings.Contains(worker.stderr.String(), "pruned") {
		t.Errorf("the worker pruned nothing:\n%s", &worker.stderr)
	}
}

func TestAnUnreachableServerIsAClearError(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0") // it takes connections, and never answers
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	var all []*process
	for _, address := range []string{freeAddress(t), silent.Addr().String()} {
		all = append(all, start(t, searchLine, "--temporal", address, "--out", t.TempDir()), start(t, "worker --temporal", address))
	}
	for _, p := range all {
		if _ = p.Wait(); p.ProcessState.ExitCode() != 1 || !strings.Contains(p.stderr.String(), "cannot reach the Temporal server at 127.0.0.1:") {
			t.Errorf("%v: %v, %s", p.Args[1:], p.ProcessState, &p.stderr)
		}
	}
}
