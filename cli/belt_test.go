package cli_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheExportedBeltKeepsTheRecordsInformation(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	record, _ := filepath.Abs("../benchmarks/records/GyroLab-v0-continuous.csv")
	run := inLaboratory(t)
	out, _ := run(0, "export "+record+" --sample-rate 1MHz --bits 14 --out w.csv --json"+inRubidium)
	if figureAt(t, out, "belt", "least_kept") < 0.99 {
		t.Error(out)
	}
	out, _ = run(0, "evaluate w.csv --full-2d --json")
	if math.Abs(figureAt(t, out, "full_2d", "fisher")/figureAt(t, out, "fisher")-1) > 0.03 ||
		figureAt(t, out, "false_omega_per", "mean_field") > 0 {
		t.Error(out)
	}
}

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
