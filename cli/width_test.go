package cli_test

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestResultsFitEightyColumns(t *testing.T) {
	run := inLaboratory(t)
	const plane = " --env GyroPlaneWave-v0 --steps 250"
	for _, command := range []string{
		"list", "list GyroLab-v0", "list ddqn", "train" + plane, "compare --suite quick",
		"compare --agents ddqn,beam,two-path --seeds 3" + plane, "tune --trials 2 --fresh-seeds 1" + plane,
		"evaluate p.csv --atom Rb87 --wavelength 1064nm", exportTo + "w.csv",
	} {
		out, _ := run(0, command)
		for line := range strings.SplitSeq(out, "\n") {
			toCopy := strings.HasPrefix(line, "  gyrogym ") || strings.HasPrefix(line, "To train it: ")
			if utf8.RuneCountInString(line) > 80 && !toCopy {
				t.Errorf("%s prints: %s", command, line)
			}
		}
	}
}
