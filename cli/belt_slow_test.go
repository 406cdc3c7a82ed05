//go:build slow

package cli_test

import (
	"math"
	"path/filepath"
	"testing"
)

func TestTheExportedBeltKeepsTheRecordsInformation(t *testing.T) {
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
