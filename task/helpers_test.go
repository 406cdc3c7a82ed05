package task_test

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/rotation"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func reference(name string) lattice.Protocol {
	text := must(os.ReadFile(filepath.Join("testdata", name)))
	return must(protocol.Read(strings.NewReader(string(text)), name)).Protocol
}

// table returns the cells of a file of tab-separated values.
func table(name string) (rows [][]string) {
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join("testdata", name))))) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return rows
}

func numbers(cells []string) (values []float64) {
	for _, cell := range cells {
		values = append(values, must(strconv.ParseFloat(cell, 64)))
	}
	return values
}

// parse reads settings such as "depth=5 sigma_p=0".
func parse(assignments string) settings.Values {
	return must(settings.ParseAssignments(strings.Fields(assignments)))
}

// gyroscope is the paper's, but for the assignments.
func gyroscope(duration float64, assignments string) task.Problem {
	return must(task.New(rotation.Name, duration, parse(assignments)))
}

func planeWave(duration float64) task.Problem { return gyroscope(duration, "sigma_p=0") }

func mustScore(t interface{ Fatal(...any) }, p lattice.Protocol, problem task.Problem) *task.Result {
	result, err := task.Score(context.Background(), p, problem)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// onGrid returns the objective of the nominal case, on a grid that is not refined.
func onGrid(p lattice.Protocol, problem task.Problem, grid lattice.Grid) float64 {
	return must(task.Experiment{Problem: problem, Protocol: p, Grid: grid}.Value(context.Background()))
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under emulation")
	}
}

func near(t interface {
	Helper()
	Errorf(string, ...any)
}, what string, got, want, tolerance float64,
) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.8g, want %.8g ± %.2g", what, got, want, tolerance)
	}
}

func randomRates(seed uint64, n int, rate float64) []float64 {
	rng, rates := rand.New(rand.NewPCG(seed, 0)), make([]float64, n)
	for i := range rates {
		rates[i] = rate * (2*rng.Float64() - 1)
	}
	return rates
}
