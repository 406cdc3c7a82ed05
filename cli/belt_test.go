package cli_test

import (
	"math"
	"strings"
	"testing"
)

func TestAWaveformKeepsItsBeltAndItsBias(t *testing.T) {
	run := inLaboratory(t)
	out, _ := run(0, "export p.csv --belt plain --bias 2.54822rad/s --sample-rate 2MHz --out w.npz --json"+inRubidium)
	if math.Abs(figureAt(t, out, "omega")/2e-4-1) > 1e-5 {
		t.Error(out)
	}
	exported := figureAt(t, out, "exported_fisher")
	out, warnings := run(0, "evaluate w.npz --json")
	if !strings.Contains(warnings, "it loses 25.0%") || math.Abs(figureAt(t, out, "fisher")/exported-1) > 1e-6 ||
		math.Abs(exported/53.7944-1) > 0.02 {
		t.Error(out, warnings)
	}
	out, warnings = run(0, "evaluate w.npz --belt designed")
	if !strings.Contains(warnings, "in place of the waveform's plain one") || !strings.Contains(out, "keeps 99.") {
		t.Error(out, warnings)
	}
}

func TestASearchSaysThatItLeavesOutTheMeanField(t *testing.T) {
	run := inLaboratory(t)
	const flags = " --env Splitter-v0 --set env.sigma_p=0.1 --set env.trap=0.1 --set env.mean_field=0.1 --steps 300"
	for _, line := range []string{"train --agent random", "compare --agents random,beam --seeds 2"} {
		if _, warnings := run(0, line+flags); strings.Count(warnings, "leaves out env.mean_field") != 1 {
			t.Errorf("%s: %s", line, warnings)
		}
	}
}
