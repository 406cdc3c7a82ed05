//go:build slow && unix

package main

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// The guide's commands run as they are printed, and never read the hidden apparatus but to simulate it.
func TestTheGuideRecoversAHiddenApparatus(t *testing.T) {
	page, err := os.ReadFile("../../docs/laboratory.md")
	if err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	run := func(script string) []byte {
		t.Helper()
		var said strings.Builder
		shell := exec.CommandContext(t.Context(), "bash", "-ec", `gyrogym() { "$0" "$@"; }; `+script, self)
		shell.Dir, shell.Env, shell.Stderr = dir, append(os.Environ(), asProgram+"=1"), &said
		out, err := shell.Output()
		if err != nil {
			t.Fatalf("%v: %s", err, &said)
		}
		return out
	}
	read := func(line string, into any) {
		t.Helper()
		if err := json.Unmarshal(run(line+" --json"), into); err != nil {
			t.Fatal(err)
		}
	}
	var script string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script += string(block[1])
	}
	simulates := regexp.MustCompile(`^(sed|laboratory=| *gyrogym evaluate)`)
	for line := range strings.Lines(script) {
		if strings.Contains(line, "hidden.toml") && !simulates.MatchString(line) {
			t.Errorf("this line reads the hidden apparatus: %s", line)
		}
	}
	run(script)

	redesign := regexp.MustCompile(`gyrogym train .*fitted\.toml.*`).FindString(script)
	run(strings.NewReplacer("fitted.toml", "hidden.toml", "--out second", "--out known").Replace(redesign))
	fisher := func(protocol string) float64 {
		var exported struct{ Fisher float64 }
		read("gyrogym export "+protocol+" --sample-rate 1MHz --out w.csv", &exported)
		return exported.Fisher
	}
	believed, kept := fisher("first"), fisher("first --apparatus hidden.toml")
	regained, known := fisher("second --apparatus hidden.toml"), fisher("known")
	t.Logf("the first protocol keeps %.3g of %.3g; the second has %.3g, and with the truth known %.3g",
		kept, believed, regained, known)
	if !(kept < believed/2 && regained >= 0.9*known) {
		t.Fail()
	}

	var estimate struct {
		Fits       bool
		Laboratory struct {
			Omega     float64 `json:"omega_rad_s"`
			Deviation float64 `json:"standard_deviation_rad_s"`
		}
	}
	read("gyrogym estimate waveform.csv counts.csv", &estimate)
	rate := estimate.Laboratory
	t.Logf("Ω = %.4f ± %.4f rad/s", rate.Omega, rate.Deviation)
	if !(math.Abs(rate.Omega-0.02) < 3.5*rate.Deviation) || !estimate.Fits {
		t.Errorf("%+v", estimate)
	}
}
