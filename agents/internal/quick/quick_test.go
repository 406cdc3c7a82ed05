package quick

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/property"
)

func TestErrorsAreAsStated(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		x := rapid.Float64Range(-705, 705).Draw(t, "x")
		if y := math.Exp(x); math.Abs(Exp(x)/y-1) > 1e-9 || math.Abs(Log(y)-x) > 1e-9 {
			t.Fatalf("Exp is %v, not %v, and its Log %v", Exp(x), y, Log(y))
		}
	})
}

func TestSpecialValues(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	if !math.IsNaN(Exp(nan)) || !math.IsNaN(Log(nan)) || !math.IsNaN(Log(-1)) {
		t.Error("a NaN is lost")
	}
	if Exp(0) != 1 || Exp(inf) != inf || Exp(-inf) != 0 || Log(1) != 0 || Log(0) != -inf || Log(inf) != inf {
		t.Error("0, 1 or an infinity is not exact")
	}
}

func BenchmarkLogOfExp(b *testing.B) {
	for name, f := range map[string][2]func(float64) float64{"quick": {Exp, Log}, "math": {math.Exp, math.Log}} {
		b.Run(name, func(b *testing.B) {
			for x := 0.0; b.Loop(); x += 1e-8 {
				f[1](1 + f[0](x))
			}
		})
	}
}
