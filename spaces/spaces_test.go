package spaces_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/spaces"
)

var inf, nan = float32(math.Inf(1)), float32(math.NaN())

func TestRefusesWhatIsOutside(t *testing.T) {
	for _, c := range []struct {
		space   spaces.Space
		outside [][]float32
	}{
		{spaces.Discrete{N: 3}, [][]float32{nil, {0, 0}, {-1}, {3}, {0.5}, {nan}, {inf}}},
		{spaces.NewBox(2, -1, 1), [][]float32{nil, {0}, {0, 0, 0}, {0, 1.0001}, {-1.0001, 0}, {0, nan}}},
		{spaces.NewBox(1, -inf, inf), [][]float32{{nan}}},
	} {
		for _, x := range c.outside {
			if c.space.Contains(x) {
				t.Errorf("%v contains %v", c.space, x)
			}
		}
	}
}

func TestContainsItsSamples(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		a, b := rapid.Float32().Draw(t, "a"), rapid.Float32().Draw(t, "b")
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for _, space := range []spaces.Space{
			spaces.Discrete{N: rapid.IntRange(1, 1000).Draw(t, "n")},
			spaces.Box{Low: []float32{min(a, b), a, -inf, -inf}, High: []float32{max(a, b), inf, b, inf}},
		} {
			x := make([]float32, space.Dim())
			space.Sample(x, rng)
			if !space.Contains(x) {
				t.Fatalf("%#v does not contain its sample %v", space, x)
			}
		}
	})
}

func TestSamplesHaveTheRightMean(t *testing.T) {
	rng, x := rand.New(rand.NewPCG(1, 2)), make([]float32, 1)
	for want, space := range map[float64]spaces.Space{
		1: spaces.Discrete{N: 3}, 3: spaces.NewBox(1, 2, 4),
		6: spaces.NewBox(1, 5, inf), 0: spaces.NewBox(1, -inf, inf),
	} {
		mean := 0.0
		for range 10000 {
			space.Sample(x, rng)
			mean += float64(x[0]) / 10000
		}
		if math.Abs(mean-want) > 0.04 {
			t.Errorf("%#v: mean %v, want %v", space, mean, want)
		}
	}
}

func TestUnitMaps(t *testing.T) {
	box := spaces.Box{Low: []float32{2, 2, 0, -inf, 7}, High: []float32{6, 6, inf, inf, 7}}
	x := []float32{0.5, -3, -3, 9, 0.5}
	box.FromUnit(x, x)
	if fmt.Sprint(x) != "[5 2 0 9 7]" {
		t.Errorf("FromUnit gave %v", x)
	}
	box.ToUnit(x, x)
	if fmt.Sprint(x[:4]) != "[0.5 -1 0 9]" {
		t.Errorf("ToUnit gave %v", x)
	}
}

func Example() {
	torque := spaces.NewBox(1, -2, 2)
	fmt.Println(torque, torque.Contains([]float32{1.5}), torque.Contains([]float32{2.5}))
	// Output: Box(1) true false
}
