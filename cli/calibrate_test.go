package cli_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
)

func TestCalibrateWritesAnApparatus(t *testing.T) {
	run := inLaboratory(t)
	described := "[env]\natom = 'Rb87'\nwavelength = '1064nm'\nsigma_p = 0.02\natoms = 40000\nreject_tilt = true\n"
	putFiles(t, described, "lab.toml")
	pairs := ""
	for range 2 {
		run(0, "calibrate --apparatus lab.toml --plan probes --fit depth")
	}
	for i := 1; i <= 4; i++ {
		const line = "evaluate probes/probe-%d.csv --set env.depth=11 --shots 2 --seed %[1]d --simulate %[1]d.csv"
		run(0, fmt.Sprintf(line, i))
		pairs += fmt.Sprintf(" probes/probe-%d.csv=%[1]d.csv", i)
	}
	for range 2 {
		out, _ := run(0, "calibrate --apparatus lab.toml --fit depth --out fitted.toml --json"+pairs)
		if miss := figureAt(t, out, "fitted", "depth", "value") - 11; math.Abs(miss) > 0.03 {
			t.Error(out)
		}
	}
	_, said := run(0, "export probes/probe-1.csv --apparatus fitted.toml --out w.csv")
	if !strings.Contains(said, "using env.depth = 1") || !strings.Contains(said, "reject_tilt") {
		t.Error(said)
	}
	for line, want := range map[string]string{
		"":                                  "PROTOCOL=COUNTS",
		"1.csv":                             "PROTOCOL=COUNTS",
		"--plan probes --out x.toml":        "takes no counts",
		"--plan x --fit detph":              `did you mean "depth"`,
		"--plan x --set env.depth_error=.1": "no bearing",
		"--out lab.toml" + pairs:            "does not say",
		"--out lab.toml --apparatus lab.toml --overwrite" + pairs: "destroy",
	} {
		if _, message := run(2, "calibrate "+line); !strings.Contains(message, want) {
			t.Errorf("%s: %s", line, message)
		}
	}
}

func TestEstimateTakesFilesAndAReference(t *testing.T) {
	run := inLaboratory(t)
	const shots = " --shots 8 --jitter atoms=10% --set env.count_noise=5 --set env.atoms=1e4"
	run(0, "evaluate p.csv --omega 3e-5 --simulate a.csv --seed 1"+shots)
	run(0, "evaluate p.csv --omega 3e-5 --simulate b.csv --seed 2"+shots)
	run(0, "evaluate p.csv --omega 1e-5 --simulate zero.csv --seed 3"+shots)
	for range 2 {
		out, warnings := run(0,
			"estimate p.csv a.csv b.csv --reference zero.csv --series s.csv --report e.html --cycle 2s --json"+
				inRubidium)
		miss := figureAt(t, out, "omega") - 2e-5
		if math.Abs(miss) > 3.5*figureAt(t, out, "standard_deviation") || figureAt(t, out, "shots") != 16 ||
			warnings != "" {
			t.Error(out, warnings)
		}
	}
	if series, _ := os.ReadFile("s.csv"); !strings.Contains(string(series), "\nb.csv,7,30,") {
		t.Errorf("%s", series)
	}
	for line, want := range map[string]string{
		"estimate p.csv a.csv a.csv":                                       "twice",
		"estimate p.csv a.csv --series b.csv":                              "does not say",
		"estimate p.csv a.csv --set env.count_noise=3 --set env.atoms=100": "no bearing",
		"evaluate p.csv --shots 3":                                         "needs --simulate",
		"evaluate p.csv --simulate c.csv --shots 0":                        "from 1 to",
		"evaluate p.csv --simulate c.csv --jitter depth=3":                 "is a share",
		"evaluate p.csv --simulate c.csv --jitter tlit=0":                  `did you mean "tilt"`,
		"evaluate p.csv --simulate c.csv --frames":                         "names a folder",
	} {
		if _, message := run(2, line); !strings.Contains(message, want) {
			t.Errorf("%s: %s", line, message)
		}
	}
}
