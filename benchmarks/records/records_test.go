// Package records_test scores the record protocols again.
package records_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/gyrogym/gyrogym/cli" // registers the agents and the environments
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/train"
)

var records = map[string]float64{
	"Accel-v0-continuous.csv":                  0.7435,
	"Accel-v0-discrete.csv":                    0.1346,
	"Gyro-v0-continuous.csv":                   73.87,
	"Gyro-v0-discrete.csv":                     22.76,
	"GyroDrawn-v0-continuous.csv":              147.3,
	"GyroDrawn-v0-discrete.csv":                57.55,
	"GyroLab-v0-continuous-any-depth.csv":      3.956,
	"GyroLab-v0-continuous-apparatus-10ms.csv": 2269,
	"GyroLab-v0-continuous-apparatus-trap.csv": 7.236,
	"GyroLab-v0-continuous-apparatus.csv":      7.761,
	"GyroLab-v0-continuous.csv":                6.568,
	"GyroLab-v0-discrete.csv":                  0.2272,
	"GyroPlaneWave-v0-continuous-any-tilt.csv": 30.23,
	"GyroPlaneWave-v0-continuous.csv":          156.8,
	"GyroPlaneWave-v0-discrete.csv":            61.72,
	"Mirror-v0-continuous.csv":                 0.9999996,
	"Splitter-v0-continuous.csv":               0.999986,
	"Splitter-v0-discrete.csv":                 0.9925,
}

func TestRecords(t *testing.T) {
	if files, _ := filepath.Glob("*.csv"); len(files) != len(records) {
		t.Errorf("the files are %v", files)
	}
	for name, want := range records {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			file, err := protocol.Read(bytes.NewReader(text), name)
			if err != nil {
				t.Fatal(err)
			}
			result, err := task.Score(t.Context(), file.Protocol, file.Problem)
			if err != nil {
				t.Fatal(err)
			}
			got, searched := result.Value(), onSearchGrid(t, name, file)
			t.Logf("converged %.7g, on the search grid %.7g (%+.2f%%)", got, searched, 100*(searched/got-1))
			if math.Abs(got/want-1) > 1e-3 || math.Abs(searched/got-1) > 0.03 {
				t.Errorf("the record is %v", want)
			}
		})
	}
}

// onSearchGrid returns a record's objective on the grid of the environment that its command makes.
func onSearchGrid(t *testing.T, name string, file protocol.File) float64 {
	t.Helper()
	var assignments []string
	for words := strings.Fields(file.Command)[2:]; len(words) > 1; words = words[2:] {
		assignments = append(assignments, strings.TrimPrefix("run."+words[0][2:]+"="+words[1], "run.set="))
	}
	overrides, err := settings.ParseAssignments(assignments)
	if err != nil {
		t.Fatal(err)
	}
	config, err := train.Resolve("", overrides)
	if err != nil {
		t.Fatal(err)
	}
	spec, err := env.Describe(config.Env, config.EnvSettings)
	if err != nil {
		t.Fatal(err)
	}
	model := spec.Model.(shaken.Model)
	differences := settings.Of(model.Problem.Settings()).Without(settings.Of(file.Problem.Settings()))
	if !strings.HasPrefix(name, config.Env+"-"+model.Control) || len(differences) > 0 {
		t.Fatalf("the command makes %s with %s control and %v", config.Env, model.Control, differences)
	}
	times := model.TimeGrid()
	return task.NewObjective(model.Problem, times, model.Grid()).Value(file.Protocol.Rates(times.Steps))
}
