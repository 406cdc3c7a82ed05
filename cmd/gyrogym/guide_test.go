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
	var result struct {
		Fisher     float64
		Fits       bool
		Laboratory struct {
			Omega     float64 `json:"omega_rad_s"`
			Deviation float64 `json:"standard_deviation_rad_s"`
		}
	}
	fisher := func(line string) float64 {
		if err := json.Unmarshal(run(line+" --json"), &result); err != nil {
			t.Fatal(err)
		}
		return result.Fisher
	}
	var script string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script += string(block[1])
	}
	run(script)

	const export = " --sample-rate 1MHz --out w.csv"
	redesign := regexp.MustCompile(`gyrogym train .*fitted\.toml.*`).FindString(script)
	known := fisher(strings.NewReplacer("fitted.toml", "hidden.toml", "--out second", "--out known").Replace(redesign))
	scored := func(line string) float64 {
		var exported struct{ Fisher float64 }
		if err := json.Unmarshal(run("gyrogym export "+line+export+" --json"), &exported); err != nil {
			t.Fatal(err)
		}
		return exported.Fisher
	}
	believed, kept := scored("first"), scored("first --apparatus hidden.toml")
	regained := scored("second --apparatus hidden.toml")
	t.Logf("the first protocol keeps %.3g of %.3g; the second has %.3g, and with the truth known %.3g",
		kept, believed, regained, known)
	if !(kept < believed/2 && regained >= 0.9*known) {
		t.Fail()
	}
	fisher("gyrogym estimate waveform.csv counts.csv")
	t.Logf("Ω = %.4f ± %.4f rad/s", result.Laboratory.Omega, result.Laboratory.Deviation)
	if !(math.Abs(result.Laboratory.Omega-0.02) < 3.5*result.Laboratory.Deviation) || !result.Fits {
		t.Errorf("%+v", result)
	}
}
