package apparatus_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/apparatus"
	"github.com/gyrogym/gyrogym/env"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/transfer"
)

const rubidium = "[env]\natom = \"Rb87\"\nwavelength = \"1064nm\"\n"

func init() {
	type own struct {
		Hold float64 `si:"time"`
	}
	task.Register("held", task.Defaults(), own{}, func(own, task.Conditions, float64) (task.Task, error) {
		return transfer.Task{}, nil
	})
	shaken.Register(shaken.Registration{ID: "Held-v0", Task: "held", Duration: 1})
}

func read(t *testing.T, text string) (apparatus.File, error) {
	path := filepath.Join(t.TempDir(), "lab.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return apparatus.Read(path)
}

func TestAFileReadsBackAsItWasWritten(t *testing.T) {
	example, err := apparatus.Read("../examples/apparatus.toml")
	if err != nil {
		t.Fatal(err)
	}
	example.Settings["depth"] = 9.87
	var text strings.Builder
	if err := example.Write(&text); err != nil {
		t.Fatal(err)
	}
	again, err := read(t, text.String())
	if err != nil || len(example.Settings.Without(again.Settings)) > 0 || again.Settings["bandwidth"] != "60kHz" {
		t.Errorf("%v: %s", err, &text)
	}
}

func TestEachEnvironmentTakesTheKeysThatApply(t *testing.T) {
	file, err := read(t, rubidium+"belt_speed = 4\natoms = 100\nreject_tilt = true\nhold = \"1ms\"")
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string][]string{
		"GyroLab-v0": {"hold"},
		"Accel-v0":   {"belt_speed", "hold", "reject_tilt"},
		"Held-v0":    {"atoms", "belt_speed", "reject_tilt"},
	} {
		if used, rest, err := file.ForEnv(id); err != nil || !slices.Equal(rest, want) || len(used)+len(rest) != 6 {
			t.Errorf("%s uses %v, and leaves %v: %v", id, used, rest, err)
		}
	}
	if _, _, err := file.ForEnv("CartPole-v1"); !input.Is(err) {
		t.Errorf("a pole has an apparatus: %v", err)
	}
}

func TestAFaultNamesTheFileAndTheKey(t *testing.T) {
	for text, want := range map[string]string{
		rubidium + "bandwith = 3":                        `did you mean "env.bandwidth"`,
		rubidium + "bandwidth = \"60ms\"":                "env.bandwidth",
		rubidium + "bandwidth = \"60GHz\"":               "env.bandwidth: 60GHz",
		rubidium + "sigma_p = \"1kHz\"":                  "env.sigma_p",
		rubidium + "target = 1.5":                        "env.target",
		rubidium + "cycle = \"20kHz\"":                   "cycle",
		rubidium + "[agent]\ngamma = 1":                  "agent.gamma stands outside",
		"depth = 10":                                     "depth stands outside",
		"[env]\ndepth = -1":                              "env.depth",
		"[env]\natom = \"Rb78\"\nwavelength = \"852nm\"": "unknown atom",
	} {
		_, err := read(t, text)
		if !input.Is(err) || !strings.Contains(err.Error(), "lab.toml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// The expected values are from ω_r = 12741.1 rad/s and k = 5.90525e6 rad/m.
func TestSettingsTakeUnits(t *testing.T) {
	for _, c := range []struct {
		id, key, text string
		want          float64
	}{
		{"Held-v0", "hold", "1 ms", 12.7411},
		{"Gyro-v0", "duration", "10ms", 127.411},
		{"Gyro-v0", "bandwidth", "60kHz", 29.5885},
		{"Gyro-v0", "rate", "200krad/s", 15.6972},
		{"Gyro-v0", "trap", "20Hz", 0.00986284},
		{"Gyro-v0", "mean_field", "200Hz", 0.0986284},
		{"Gyro-v0", "depth", "20kHz", 9.86284},
		{"Gyro-v0", "omega", "-0.1rad/s", -7.84860e-6},
		{"Gyro-v0", "omega_range", "50mrad/s", 3.92430e-6},
		{"Gyro-v0", "acceleration", "0.01m/s²", 3.63766e-4},
		{"Gyro-v0", "acceleration", "1mrad", 3.56733e-4},
		{"Gyro-v0", "belt_speed", "17mm/s", 7.87915},
		{"Gyro-v0", "belt_acceleration", "88m/s^2", 3.20114},
	} {
		entry, _ := env.Lookup(c.id)
		if _, err := entry.Resolve(settings.Values{c.key: c.text}); !input.Is(err) {
			t.Errorf("%s = %s without an atom: %v", c.key, c.text, err)
		}
		resolved, err := entry.Resolve(settings.Values{"atom": "87Rb", "wavelength": "1.064um", c.key: c.text})
		if err != nil {
			t.Fatal(err)
		}
		values := settings.Of(resolved)
		if ratio := values[c.key].(float64) / c.want; ratio < 1-2e-5 || ratio > 1+2e-5 {
			t.Errorf("%s = %s is %v, not %v", c.key, c.text, values[c.key], c.want)
		}
		if values["atom"] != "Rb87" || values["wavelength"] != "1064nm" {
			t.Errorf("the laboratory is spelled %v at %v", values["atom"], values["wavelength"])
		}
	}
}

func TestTheStepsFitADurationInSeconds(t *testing.T) {
	for duration, want := range map[string]int{"2.45ms": 500, "2.4527ms": 500, "10ms": 2040, "62.5625": 1001} {
		spec, err := env.Describe("GyroPlaneWave-v0", settings.Values{
			"atom": "Rb87", "wavelength": "1064nm", "control": "continuous", "duration": duration,
		})
		if err != nil || spec.MaxSteps != want {
			t.Errorf("%s has %d steps, not %d: %v", duration, spec.MaxSteps, want, err)
		}
	}
}
