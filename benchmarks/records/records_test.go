// Package records_test scores the record protocols again.
package records_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/gyrogym/gyrogym/agents/beam"
	_ "github.com/gyrogym/gyrogym/agents/grape"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/gyro"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

var records = map[string]float64{
	"Gyro-v0-continuous.csv":                   73.87,
	"Gyro-v0-discrete.csv":                     22.76,
	"GyroDrawn-v0-discrete.csv":                57.55,
	"GyroLab-v0-continuous-any-depth.csv":      3.956,
	"GyroLab-v0-continuous.csv":                6.568,
	"GyroPlaneWave-v0-continuous-any-tilt.csv": 30.23,
	"GyroPlaneWave-v0-continuous.csv":          156.8,
	"GyroPlaneWave-v0-discrete.csv":            61.72,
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
			file, err := lattice.Read(bytes.NewReader(text), name)
			if err != nil {
				t.Fatal(err)
			}
			result, err := lattice.Score(file.Protocol, file.Physics)
			if err != nil {
				t.Fatal(err)
			}
			steered := replay(t, name, file)
			t.Logf("converged %.4g, steered by %.4g (%+.2f%%)", result.Fisher, steered, 100*(steered/result.Fisher-1))
			if math.Abs(result.Fisher/want-1) > 1e-3 || math.Abs(steered/result.Fisher-1) > 0.03 {
				t.Errorf("the record is %v", want)
			}
		})
	}
}

// replay plays a record in the environment that its command makes, and returns the score there.
func replay(t *testing.T, name string, file lattice.File) float64 {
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
	e, err := env.Make(config.Env, config.EnvSettings)
	if err != nil {
		t.Fatal(err)
	}
	model := e.Spec().Model.(gyro.Settings)
	if !strings.HasPrefix(name, config.Env+"-"+model.Control) || model.Physics != file.Physics {
		t.Fatalf("the command makes %s with %+v", config.Env, model)
	}
	e.Reset(0)
	for _, rate := range file.Protocol.Rates(e.Spec().MaxSteps) {
		if model.Clock().Discrete {
			rate = rate/model.Rate + 1
		}
		if _, err := e.Step([]float32{float32(rate)}); err != nil {
			t.Fatal(err)
		}
	}
	return e.(env.Designer).Score()
}
