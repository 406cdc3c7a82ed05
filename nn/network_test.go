package nn

import (
	"bytes"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/internal/property"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func build(t failer, a Architecture, seed uint64) *Network {
	t.Helper()
	n, err := New(DefaultSettings, a, seeded(seed))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return n
}

func saved(t failer, parts Parts) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := Save(&file, parts); err != nil {
		t.Fatalf("%v", err)
	}
	return file.Bytes()
}

func near(t failer, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

func gradient(t *Tensor) []float32 {
	t.settle()
	return (&Tensor{Shape: t.Shape, Value: t.Grad, layout: t.layout}).get()
}

// reference is a network's definition, in float64. It also returns how near a ReLU came to its kink.
func reference(a Architecture, weights map[string][]float64, x []float64, training bool) (y []float64, kink float64) {
	rows, inputs, kink := len(x)/a.Inputs, a.Inputs, 1.0
	for i, l := range a.Layers {
		linear, norm := a.Names(i)
		w, column := weights[linear+".weight"], make([]float64, rows)
		y = make([]float64, rows*l.Size)
		for j := range l.Size {
			var mean, variance float64
			for r := range column {
				column[r] = weights[linear+".bias"][j]
				for k := range inputs {
					column[r] += w[j*inputs+k] * x[r*inputs+k]
				}
				mean += column[r] / float64(rows)
			}
			for _, z := range column {
				variance += (z - mean) * (z - mean) / float64(rows)
			}
			if l.BatchNorm && !training {
				mean, variance = weights[norm+".running_mean"][j], weights[norm+".running_var"][j]
			}
			for r, z := range column {
				if l.BatchNorm {
					z = weights[norm+".weight"][j]*(z-mean)/math.Sqrt(variance+1e-5) + weights[norm+".bias"][j]
				}
				if l.Activation == ReLU || l.Activation == LeakyReLU {
					kink = min(kink, math.Abs(z))
				}
				y[r*l.Size+j] = [...]float64{z, max(z, 0), max(z, 0.2*z), math.Tanh(z)}[l.Activation]
			}
		}
		x, inputs = y, l.Size
	}
	return y, kink
}

// checkGradients compares outputs with the reference, and gradients with its finite differences along random
// directions. The loss covers the first used rows. It reports false if a kink was too near to tell.
func checkGradients(t failer, a Architecture, rows, used int, training bool, seed uint64) bool {
	n, rng := build(t, a, seed), seeded(seed+1)
	weights := map[string][]float64{}
	for _, tensor := range n.tensors() {
		if len(tensor.Shape) == 1 {
			for i, shift := range uniform(tensor.size(), 0.3, rng) {
				tensor.Value[i] += shift
			}
		}
		weights[tensor.Name] = widen(tensor.get())
	}
	x, dy, dx := uniform(rows*a.Inputs, 2, rng), uniform(used*a.Outputs(), 1, rng), make([]float32, used*a.Inputs)
	weights["x"] = widen(x)
	want, kink := reference(a, weights, weights["x"], training)
	if kink < 2e-6 {
		return false
	}
	n.Training = training
	for i, y := range n.Forward(x) {
		near(t, "an output", float64(y), want[i], 1e-3)
	}
	n.Backward(dy, dx)
	gradients := map[string][]float32{"x": dx}
	names := []string{"x"}
	for _, tensor := range n.tensors() {
		if tensor.Grad != nil {
			gradients[tensor.Name], names = gradient(tensor), append(names, tensor.Name)
		}
	}
	for _, name := range names {
		const h = 1e-8
		var slope, difference, length float64
		for i, step := range uniform(len(gradients[name]), 1, rng) {
			slope += float64(step * gradients[name][i])
			length += float64(gradients[name][i] * gradients[name][i])
			weights[name][i] += h * float64(step)
		}
		moved, _ := reference(a, weights, weights["x"], training)
		for i, d := range dy {
			difference += float64(d) * (moved[i] - want[i]) / h
		}
		scale := max(1, math.Sqrt(length))
		near(t, "the slope along "+name, slope/scale, difference/scale, 5e-3)
		want = moved
	}
	return true
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	generator := Architecture{10, []Layer{
		{Size: 260, BatchNorm: true, Activation: ReLU}, {Size: 270, Activation: Tanh},
	}}
	kernel.ForEachLevel(t, func(t *testing.T) {
		for _, c := range []struct {
			Architecture
			rows int
		}{
			{MLP(9, []int{64, 64}, 3, ReLU), 131},
			{MLP(47, []int{100, 37}, 5, ReLU), 33},
			{MLP(4, []int{64}, 1, Tanh), 1},
			{MLP(70, nil, 2, ReLU), 5},
			{generator, 7},
			{MLP(3, []int{250, 270}, 2, LeakyReLU), 17},
		} {
			if !checkGradients(t, c.Architecture, c.rows, c.rows, true, 1) {
				t.Errorf("%v lies on a kink: choose another seed", c)
			}
		}
	})
}

func TestAnyArchitectureHasTheRightGradients(t *testing.T) {
	size := rapid.OneOf(rapid.IntRange(1, 20), rapid.IntRange(60, 70))
	property.Check(t, func(t *rapid.T) {
		a := Architecture{Inputs: size.Draw(t, "inputs")}
		for range rapid.IntRange(1, 3).Draw(t, "layers") {
			activation := Activation(rapid.IntRange(0, 3).Draw(t, "activation"))
			a.Layers = append(a.Layers, Layer{
				Size: size.Draw(t, "size"), BatchNorm: rapid.Bool().Draw(t, "norm"), Activation: activation,
			})
		}
		rows := rapid.IntRange(8, 20).Draw(t, "rows")
		used, training := rapid.IntRange(1, rows).Draw(t, "used"), rapid.Bool().Draw(t, "training")
		checkGradients(t, a, rows, used, training, rapid.Uint64Range(0, 99).Draw(t, "seed"))
	})
}

// large has layers that hold their gradients back, and that are shared among the cores.
var large = Architecture{300, []Layer{
	{Size: 520, BatchNorm: true, Activation: ReLU}, {Size: 300, Activation: LeakyReLU}, {Size: 2, Activation: Tanh},
}}

// train takes steps on batches that depend only on their number.
func train(n *Network, o *Optimizer, from, to int, beforeStep func()) {
	n.Training = true
	for step := from; step < to; step++ {
		rng := seeded(uint64(step))
		y := n.Forward(uniform(70*n.architecture.Inputs, 1, rng))
		n.Backward(uniform(len(y), 1, rng), nil)
		beforeStep()
		o.Step()
	}
}

func TestResultsDoNotDependOnCoresOrOnHoldingGradientsBack(t *testing.T) {
	run := func(cores int, beforeStep func(*Network)) []byte {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		n := build(t, large, 1)
		train(n, NewAdam(1e-3, 0.5, 0.999, 1e-8, n), 0, 3, func() { beforeStep(n) })
		return saved(t, Parts{"": n})
	}
	want := run(1, func(*Network) {})
	if !bytes.Equal(run(3, func(*Network) {}), want) {
		t.Error("three cores differ from one")
	}
	overwrite := func(n *Network) {
		n.Training, n.Frozen = false, true
		n.Forward(make([]float32, 90*large.Inputs))
		n.Backward([]float32{1, 1}, nil)
		n.Training, n.Frozen = true, false
	}
	if !bytes.Equal(run(2, overwrite), want) {
		t.Error("a frozen pass before the step changed it")
	}
}

func TestGradientsAddUp(t *testing.T) {
	x, dy := uniform(5*large.Inputs, 1, seeded(1)), uniform(10, 1, seeded(2))
	once, twice := build(t, large, 1), build(t, large, 1)
	once.Forward(x)
	once.Backward(dy, nil)
	NewSGD(0.2, 0, once).Step()
	twice.Forward(x)
	twice.Backward(dy, nil)
	twice.Backward(dy, nil)
	NewSGD(0.1, 0, twice).Step()
	for i, tensor := range once.tensors() {
		for j, w := range twice.tensors()[i].Value {
			near(t, tensor.Name, float64(w), float64(tensor.Value[j]), 1e-6)
		}
	}
}

func TestARowScoresTheSameAloneAndInABatch(t *testing.T) {
	kernel.ForEachLevel(t, func(t *testing.T) {
		n, x := build(t, large, 1), uniform(21*large.Inputs, 1, seeded(2))
		y := slices.Clone(n.Forward(x))
		hidden := slices.Clone(n.Hidden())
		for row := range 21 {
			alone := n.Forward(x[row*large.Inputs:][:large.Inputs])
			if !slices.Equal(alone, y[2*row:][:2]) || !slices.Equal(n.Hidden(), hidden[300*row:][:300]) {
				t.Fatalf("row %d differs", row)
			}
		}
	})
}

func TestRunningStatisticsAndHidden(t *testing.T) {
	n := build(t, Architecture{1, []Layer{{Size: 1, BatchNorm: true, NormScale: 2, NormShift: 3}, {Size: 1}}}, 1)
	tensors := n.tensors()
	tensors[0].set([]float32{1})
	tensors[1].set([]float32{0})
	n.Training = true
	n.Forward([]float32{1, 5})
	near(t, "a hidden value", float64(n.Hidden()[1]), 2+3, 1e-5)
	near(t, "the running mean", float64(tensors[4].Value[0]), 0.3, 1e-6)
	near(t, "the running variance", float64(tensors[5].Value[0]), 0.9+0.1*8, 1e-6)
}

func TestTheTargetKeepsItsShare(t *testing.T) {
	a := MLP(3, []int{20}, 2, ReLU)
	online, start := build(t, a, 1), build(t, a, 2)
	target := start.Clone()
	target.Follow(online, 0.9985)
	for i, tensor := range target.tensors() {
		for j, w := range widen(tensor.Value) {
			want := 0.9985*float64(start.tensors()[i].Value[j]) + 0.0015*float64(online.tensors()[i].Value[j])
			near(t, tensor.Name, w, want, 1e-7)
		}
	}
}

func TestGainMakesAnOrthogonalMatrix(t *testing.T) {
	n := build(t, Architecture{3, []Layer{{Size: 70, Gain: 2}}}, 1)
	w := n.tensors()[0].get()
	for pair := range 9 {
		var dot float64
		for row := range slices.Chunk(w, 3) {
			dot += float64(row[pair/3] * row[pair%3])
		}
		near(t, "a product of columns", dot, []float64{4, 0, 0, 0}[pair%4], 1e-5)
	}
	near(t, "the bias", kernel.SumSquares(n.tensors()[1].Value), 0, 0)
}

func TestImpossibleNetworksAreRefused(t *testing.T) {
	small := MLP(2, nil, 2, ReLU)
	for _, c := range []struct {
		Settings
		Architecture
		want string
	}{
		{Settings{}, MLP(2, []int{0}, 2, ReLU), "wide"},
		{Settings{}, MLP(2, []int{60_000, 60_000}, 2, ReLU), "weights"},
		{Settings{}, Architecture{Inputs: 2}, "layers"},
		{Settings{Backend: "torhc"}, small, `"torch"`},
		{Settings{Backend: "torch"}, small, "scripts/with-libtorch"},
		{Settings{Device: "cuda"}, small, "torch back end"},
		{Settings{Network: "mine"}, small, "torch back end"},
	} {
		_, err := New(c.Settings, c.Architecture, seeded(1))
		if !input.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a fault of input about %s", err, c.want)
		}
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	n := build(t, MLP(47, []int{100, 37}, 5, Tanh), 1)
	target, o := n.Clone(), NewAdam(1e-3, 0.9, 0.999, 1e-8, n)
	o.MaxNorm = 0.5
	x, dx := uniform(33*47, 1, seeded(1)), make([]float32, 33*47)
	if count := testing.AllocsPerRun(3, func() {
		n.Backward(n.Forward(x), dx)
		o.Step()
		target.Follow(n, 0.99)
	}); count > 0 {
		t.Errorf("%v allocations", count)
	}
}

func TestFreezingChangesNoInputGradientWhereRowsHaveNone(t *testing.T) {
	const rows = 131
	n, rng := build(t, MLP(4, []int{64, 128}, 2, ReLU), 1), seeded(2)
	dy, want, got := uniform(2*rows, 1, rng), make([]float32, 4*rows), make([]float32, 4*rows)
	for i := range dy {
		dy[i] *= float32(rng.IntN(3) / 2)
	}
	n.Forward(uniform(4*rows, 1, rng))
	n.Backward(dy, want)
	n.Frozen = true
	n.Backward(dy, got)
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
