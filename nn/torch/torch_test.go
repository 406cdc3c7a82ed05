//go:build torch

package torch

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sugarme/gotch"
	gotchnn "github.com/sugarme/gotch/nn"
	"github.com/sugarme/gotch/ts"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/nn"
)

var (
	onTorch     = nn.Settings{Backend: "torch", Device: device()}
	usersModule = nn.Settings{Backend: "torch", Device: device(), Network: "test"}
)

// device is a GPU, if libtorch sees one.
func device() string {
	if gotch.CUDA.DeviceCount() > 0 {
		return "cuda"
	}
	return "cpu"
}

func init() {
	// The same function as a built-in network of one hidden tanh layer, under the same names.
	Register("test", func(root *gotchnn.Path, a nn.Architecture) ts.ModuleT {
		hidden := int64(a.Layers[0].Size)
		first := gotchnn.NewLinear(root.Sub("0"), int64(a.Inputs), hidden, gotchnn.DefaultLinearConfig())
		last := gotchnn.NewLinear(root.Sub("2"), hidden, 3, gotchnn.DefaultLinearConfig())
		return gotchnn.NewFuncT(func(x *ts.Tensor, _ bool) *ts.Tensor {
			return last.Forward(first.Forward(x).MustTanh(true))
		})
	})
}

func build(t *testing.T, s nn.Settings, a nn.Architecture, seed uint64) *nn.Network {
	t.Helper()
	n, err := nn.New(s, a, rand.New(rand.NewPCG(seed, 0)))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func normal(n int, seed uint64) []float32 {
	rng, x := rand.New(rand.NewPCG(seed, 1)), make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	return x
}

func agree(t *testing.T, what string, got, want []float32) {
	t.Helper()
	worst := 0.0
	for i := range want {
		worst = max(worst, math.Abs(float64(got[i]-want[i])))
	}
	t.Logf("%s: within %.1e", what, worst)
	if !(worst <= 1e-4) || len(got) != len(want) {
		t.Errorf("%s differ", what)
	}
}

// move copies weights through a safetensors file.
func move(t *testing.T, to, from nn.Parts) {
	t.Helper()
	var file bytes.Buffer
	if err := nn.Save(&file, from); err != nil {
		t.Fatal(err)
	}
	if err := nn.Load(&file, to); err != nil {
		t.Fatal(err)
	}
}

// weights returns every number in a network's file, in the file's order.
func weights(t *testing.T, n *nn.Network) []float32 {
	t.Helper()
	var file bytes.Buffer
	if err := nn.Save(&file, nn.Parts{"": n}); err != nil {
		t.Fatal(err)
	}
	data := file.Bytes()[8+binary.LittleEndian.Uint64(file.Bytes()):]
	values := make([]float32, len(data)/4)
	if _, err := binary.Decode(data, binary.LittleEndian, values); err != nil {
		t.Fatal(err)
	}
	return values
}

// fit takes steps of least squares toward random targets.
func fit(n *nn.Network, o *nn.Optimizer, a nn.Architecture, from, to uint64) {
	const rows = 33
	n.Training = true
	for step := from; step < to; step++ {
		dy := normal(rows*a.Outputs(), 2*step)
		for i, y := range n.Forward(normal(rows*a.Inputs, 2*step+1)) {
			dy[i] = (y - dy[i]) / rows
		}
		n.Backward(dy, nil)
		o.Step()
	}
	n.Training = false
}

func TestBackEndsAgreeAfter100Updates(t *testing.T) {
	t.Log("on", onTorch.Device)
	sgd := func(n *nn.Network) *nn.Optimizer { return nn.NewSGD(0.01, 0.5, n) }
	adam := func(n *nn.Network) *nn.Optimizer { return nn.NewAdam(1e-3, 0.9, 0.999, 1e-8, n) }
	normalised := nn.Architecture{Inputs: 10, Layers: []nn.Layer{
		{Size: 70, BatchNorm: true, Activation: nn.ReLU},
		{Size: 30, Activation: nn.LeakyReLU, Gain: 1},
		{Size: 20, Activation: nn.Tanh},
	}}
	for _, c := range []struct {
		name string
		nn.Architecture
		optimizer func(*nn.Network) *nn.Optimizer
		mirror    bool
	}{
		{"sgd", nn.MLP(9, []int{64, 64}, 3, nn.ReLU), sgd, false},
		{"adam", nn.MLP(9, []int{64, 64}, 3, nn.ReLU), adam, false},
		{"odd sizes", nn.MLP(47, []int{100, 37}, 5, nn.Tanh), adam, false},
		// Adam would magnify the rounding noise that is the gradient of a bias before batch normalisation.
		{"batch normalisation", normalised, sgd, false},
		{"mirrored weights", normalised, sgd, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			alwaysMirror = c.mirror
			defer func() { alwaysMirror = false }()
			var results [2]map[string][]float32
			for i, s := range []nn.Settings{nn.DefaultSettings, onTorch} {
				n := build(t, s, c.Architecture, 1)
				fit(n, c.optimizer(n), c.Architecture, 0, 100)
				n = n.Clone()
				y, dx := n.Forward(normal(5*c.Inputs, 9)), make([]float32, 2*c.Inputs)
				n.Frozen = true
				n.Backward(normal(2*c.Outputs(), 9), dx)
				c.optimizer(n).Step()
				results[i] = map[string][]float32{
					"outputs": y, "hidden values": n.Hidden(), "input gradients": dx, "weights": weights(t, n),
				}
			}
			for what, want := range results[0] {
				agree(t, what, results[1][what], want)
			}
		})
	}
}

func TestTrainingMovesBetweenBackEndsAndToAUsersModule(t *testing.T) {
	a := nn.MLP(4, []int{20}, 3, nn.Tanh)
	start := func(s nn.Settings, seed uint64) (*nn.Network, *nn.Optimizer, nn.Parts) {
		n := build(t, s, a, seed)
		o := nn.NewAdam(1e-2, 0.9, 0.999, 1e-8, n)
		return n, o, nn.Parts{"net": n, "adam": o}
	}
	unbroken, o, _ := start(nn.DefaultSettings, 1)
	fit(unbroken, o, a, 0, 40)

	n, o, parts := start(nn.DefaultSettings, 1)
	for leg, s := range []nn.Settings{onTorch, usersModule, onTorch, nn.DefaultSettings} {
		fit(n, o, a, uint64(10*leg), uint64(10*leg+10))
		before := parts
		n, o, parts = start(s, 2)
		move(t, parts, before)
	}
	agree(t, "weights", weights(t, n), weights(t, unbroken))
}

func TestTheSeedDecidesAUsersModule(t *testing.T) {
	draw := func(seed uint64) []float32 {
		return weights(t, build(t, usersModule, nn.MLP(4, []int{20}, 3, nn.Tanh), seed))
	}
	if !slices.Equal(draw(1), draw(1)) || slices.Equal(draw(1), draw(2)) {
		t.Error("the first weights do not follow the seed")
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for want, s := range map[string]nn.Settings{
		"not cpu, cuda":        {Device: "gpu"},
		"no device":            {Device: "cuda:999"},
		`did you mean "test"?`: {Network: "tset"},
		"not [2 5]":            {Network: "test"},
	} {
		s.Backend = "torch"
		_, err := nn.New(s, nn.MLP(4, []int{20}, 5, nn.Tanh), rand.New(rand.NewPCG(1, 2)))
		if !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a fault of input with %q", err, want)
		}
	}
}
