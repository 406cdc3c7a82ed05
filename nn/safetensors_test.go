package nn

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/kernel"
)

func load(t *testing.T, file []byte, parts Parts) {
	t.Helper()
	if err := Load(bytes.NewReader(file), parts); err != nil {
		t.Fatal(err)
	}
}

func TestNamesLayoutAndTrainingArePyTorchs(t *testing.T) {
	file, err := os.ReadFile("testdata/pytorch.safetensors")
	if err != nil {
		t.Fatal(err)
	}
	a := Architecture{3, []Layer{
		{Size: 7, Activation: LeakyReLU}, {Size: 66, BatchNorm: true, Activation: ReLU}, {Size: 2, Activation: Tanh},
	}}
	kernel.ForEachLevel(t, func(t *testing.T) {
		n, want, x, y := build(t, a, 1), build(t, a, 2), NewVector(6*3), NewVector(6*2)
		for _, name := range []string{"sgd", "adam"} {
			load(t, file, Parts{"start": n, name: want, "x": x, "y": y})
			o := NewSGD(0.05, 0.5, n)
			if name == "adam" {
				o = NewAdam(0.01, 0.5, 0.99, 1e-3, n)
			}
			o.MaxNorm, n.Training = 1.5, true
			for range 5 {
				n.Backward(n.Forward(x.Value), nil)
				o.Step()
			}
			for i, tensor := range want.tensors() {
				got := n.tensors()[i].get()
				for j, w := range widen(tensor.get()) {
					near(t, name+"'s "+tensor.Name, float64(got[j]), w, 1e-5)
				}
			}
		}
		n.Training = false
		for i, got := range n.Forward(x.Value) {
			near(t, "an output", float64(got), float64(y.Value[i]), 1e-5)
		}
	})
}

func TestALoadedOptimizerGoesOnExactly(t *testing.T) {
	start := func(seed uint64) (*Network, *Optimizer, Parts) {
		n, free := build(t, large, seed), NewVector(3)
		o := NewAdam(1e-3, 0.9, 0.999, 1e-8, n, free)
		return n, o, Parts{"net": n, "free": free, "adam": o}
	}
	n, o, unbroken := start(1)
	train(n, o, 0, 2, func() {})
	stream := bytes.NewBuffer(append(saved(t, unbroken), "more"...))
	train(n, o, 2, 4, func() {})

	n, o, resumed := start(2)
	if err := Load(stream, resumed); err != nil || stream.String() != "more" {
		t.Fatalf("Load gave %v, and left %d bytes", err, stream.Len())
	}
	train(n, o, 2, 4, func() {})
	if !bytes.Equal(saved(t, resumed), saved(t, unbroken)) {
		t.Error("the resumed run differs")
	}
}

func TestAWrongFileIsRefusedAndChangesNothing(t *testing.T) {
	fileOf := func(hidden ...int) []byte { return saved(t, Parts{"": build(t, MLP(2, hidden, 3, ReLU), 1)}) }
	sound, spoilt := fileOf(3), build(t, MLP(2, []int{3}, 3, ReLU), 1)
	spoilt.tensors()[3].Value[0] = float32(math.NaN())
	for want, file := range map[string][]byte{
		`"0.bias" has the shape [4], not [3]`: fileOf(4),
		`"2.bias" is missing`:                 fileOf(),
		`"4.bias" has no place`:               fileOf(3, 3),
		`"2.bias" holds NaN`:                  saved(t, Parts{"": spoilt}),
		"is I32, not F32":                     bytes.ReplaceAll(sound, []byte("F32"), []byte("I32")),
		"unexpected EOF":                      sound[:len(sound)-1],
		"no header":                           []byte("time,phase\n0,0\n"),
		"a later release": bytes.Replace(sound,
			[]byte(`"gyrogym":"1"`), []byte(`"gyrogym":"2"`), 1),
	} {
		parts := Parts{"": build(t, MLP(2, []int{3}, 3, ReLU), 2)}
		before := saved(t, parts)
		if err := Load(bytes.NewReader(file), parts); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a fault of input with %s", err, want)
		}
		if !bytes.Equal(saved(t, parts), before) {
			t.Errorf("%s: the weights changed", want)
		}
	}
}

// FuzzLoad varies the header, in front of data enough for a vector of two.
func FuzzLoad(f *testing.F) {
	f.Add(`{"v":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}}`)
	f.Add(`{"v":{"dtype":"F32","shape":[4611686018427387904],"data_offsets":[0,18446744073709551615]}}`)
	f.Add(`{"v":{"dtype":"F32","shape":[2],"data_offsets":[8,0]},"__metadata__":{"gyrogym":"1"}}`)
	f.Add(`{"v":null}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, header string) {
		file := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
		file, _ = binary.Append(file, binary.LittleEndian, []float32{1, 1, 1, 1})
		v := NewVector(2)
		err := Load(bytes.NewReader(file), Parts{"v": v})
		if changed := !slices.Equal(v.Value, []float32{0, 0}); changed != (err == nil) || err != nil && !input.Is(err) {
			t.Errorf("got %v and the error %v", v.Value, err)
		}
	})
}
