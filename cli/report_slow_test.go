//go:build slow

package cli_test

import (
	"image/png"
	"strings"
	"testing"
)

func TestEveryTaskHasAReportAndAPicture(t *testing.T) {
	for _, environment := range []string{
		"Accel-v0", "Splitter-v0", "Mirror-v0",
		"GyroPlaneWave-v0 --set env.belt_speed=0", "GyroPlaneWave-v0 --set env.depth=0",
	} {
		t.Run(environment, func(t *testing.T) {
			run := inLaboratory(t)
			run(0, "train --agent grape --steps 2000 --out run --env "+environment)
			run(0, "evaluate run --report r.html --picture r.png --json"+inRubidium)
			files := allFiles(t)
			page, isGyroscope := files["r.html"], strings.HasPrefix(environment, "Gyro")
			if _, err := png.Decode(strings.NewReader(files["r.png"])); err != nil {
				t.Error(err)
			}
			if plots := strings.Count(page, "<svg"); plots < 7 || strings.Contains(page, "NaN") ||
				strings.Contains(page, "I_Sagnac") != isGyroscope {
				t.Errorf("the report has only %d plots, or a NaN, or the wrong unit", plots)
			}
			// A second report may replace each file of the first: it gets as far as its missing input.
			if _, message := run(2, "evaluate none.csv --report r.html"); !strings.Contains(message, "none.csv") {
				t.Error(message)
			}
		})
	}
}
