package replay

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/spaces"
)

var line = env.Spec{Observation: spaces.NewBox(1, 0, 1e6), Action: spaces.Discrete{N: 2}}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func newBuffer(t interface{ Fatal(...any) }, s Settings) *Buffer {
	b, err := New(line, s)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// step goes from the observation i to i + ½, so that a true next observation is no other step's first.
func step(i int, reward float64, terminated, truncated bool) env.Transition {
	return env.Transition{
		Obs: []float32{float32(i)}, Action: []float32{float32(i % 2)},
		Reward: reward, Next: []float32{float32(i) + 0.5},
		Terminated: terminated, Truncated: truncated,
	}
}

type stored struct{ action, reward, discount, next float32 }

// contents draws often enough to see every transition, and returns them by observation.
func contents(b *Buffer) map[int]stored {
	all := map[int]stored{}
	if b.Len() > 0 {
		batch := b.Sample(40*b.Len(), seeded())
		for i, obs := range batch.Obs {
			all[int(obs)] = stored{batch.Action[i], batch.Reward[i], batch.Discount[i], batch.Next[i]}
		}
	}
	return all
}

func TestReturnsStopAtATruncation(t *testing.T) {
	b := newBuffer(t, Settings{Capacity: 10, Gamma: 0.5, Steps: 3})
	b.Add(step(0, 1, false, false))
	b.Add(step(1, 1, false, true))
	b.Add(step(2, 100, true, false))
	want := map[int]stored{0: {0, 1.5, 0.25, 1.5}, 1: {1, 1, 0.5, 1.5}, 2: {0, 100, 0, 2.5}}
	if got := contents(b); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAddCopies(t *testing.T) {
	b, reused := newBuffer(t, Settings{Capacity: 10, Gamma: 1, Steps: 2}), step(1, 0, false, false)
	b.Add(reused)
	reused.Obs[0], reused.Action[0], reused.Next[0] = 2, 0, 3
	b.Add(reused)
	reused.Obs[0], reused.Next[0] = 9, 9
	if got, want := contents(b), (map[int]stored{1: {1, 0, 1, 3}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The buffer is saved and loaded at a random moment, and its ring wraps around.
func TestTheBufferHoldsTheNewestReturns(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		s := Settings{
			Capacity: rapid.IntRange(1, 70).Draw(t, "capacity"), Gamma: 0.5, Steps: rapid.IntRange(1, 5).Draw(t, "n"),
			Alpha: float64(rapid.IntRange(0, 1).Draw(t, "alpha")),
		}
		ends := rapid.SliceOfN(rapid.IntRange(0, 15), 1, 100).Draw(t, "ends")
		b, pause := newBuffer(t, s), rapid.IntRange(0, len(ends)).Draw(t, "pause")
		var steps []env.Transition
		for i, end := range ends {
			if i == pause {
				b = reloaded(t, b)
			}
			steps = append(steps, step(i, float64(i), end == 13 || end == 15, end >= 14))
			b.Add(steps[i])
		}
		want := map[int]stored{}
		for i := len(steps) - 1; i >= 0 && len(want) < s.Capacity; i-- {
			sum := stored{action: steps[i].Action[0], discount: 1}
			for k, later := range steps[i:] {
				reward := sum.reward + sum.discount*float32(later.Reward)
				sum = stored{sum.action, reward, sum.discount / 2, later.Next[0]}
				if later.Terminated {
					sum.discount = 0
				}
				if later.Terminated || later.Truncated || k+1 == s.Steps {
					want[i] = sum
					break
				}
			}
		}
		if got := contents(b); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func reloaded(t interface{ Fatal(...any) }, b *Buffer) *Buffer {
	var state bytes.Buffer
	if err := b.SaveState(&state); err != nil {
		t.Fatal(err)
	}
	state.WriteString("more")
	b = newBuffer(t, b.settings)
	if err := b.LoadState(&state); err != nil || state.String() != "more" {
		t.Fatal(err, state.Len())
	}
	return b
}

func TestPrioritiesDecideDrawsAndWeights(t *testing.T) {
	b := newBuffer(t, Settings{Capacity: 100, Gamma: 1, Alpha: 1, Beta: 1})
	for i := range 3 {
		b.Add(step(i, 0, false, false))
	}
	b.Sample(3, seeded()) // one of each
	b.Prioritize([]float32{1, -2, 4})
	b.Sample(3, seeded())
	b.Prioritize([]float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.NaN())})
	for _, b := range []*Buffer{b, reloaded(t, b)} {
		batch, draws := b.Sample(700, seeded()), [4]int{}
		for i, obs := range batch.Obs {
			draws[int(obs)]++
			if want := []float64{1, 0.5, 0.25}[int(obs)]; math.Abs(float64(batch.Weight[i])-want) > 1e-5 {
				t.Fatalf("transition %v has the weight %v, want %v", obs, batch.Weight[i], want)
			}
		}
		b.Add(step(3, 0, false, false)) // with the highest priority so far
		for _, obs := range b.Sample(1100, seeded()).Obs {
			draws[int(obs)]++
		}
		for i, want := range []int{200, 400, 800, 400} {
			if draws[i] < want-2 || draws[i] > want+2 {
				t.Fatalf("draws = %v", draws)
			}
		}
	}
}

func TestABufferGrowsAsItFillsAndDrawsAsAWholeOneDoes(t *testing.T) {
	for _, alpha := range []float64{0, 0.6} {
		s := Settings{Capacity: 5003, Gamma: 0.5, Steps: 2, Alpha: alpha, Beta: 0.5}
		growing, whole := newBuffer(t, s), newBuffer(t, s)
		whole.grow(s.Capacity)
		ownRNG, wholeRNG := seeded(), seeded()
		for i := range 6000 {
			growing.Add(step(i, 1, i%7 == 0, false))
			whole.Add(step(i, 1, i%7 == 0, false))
			if i == 1000 {
				growing = reloaded(t, growing)
			}
			got, want := growing.Sample(8, ownRNG), whole.Sample(8, wholeRNG)
			if !slices.Equal(got.Obs, want.Obs) || !slices.Equal(got.Weight, want.Weight) {
				t.Fatalf("alpha %v, step %d: drew %v, want %v", alpha, i, got, want)
			}
			growing.Prioritize(got.Next)
			whole.Prioritize(want.Next)
			rows := len(growing.rows) / growing.width
			if rows > growth*(max(i, firstRoom)+1) || int64(4*len(growing.rows)) > growing.Memory(i+1) {
				t.Fatalf("%d rows after %d steps, in %d bytes", rows, i+1, growing.Memory(i+1))
			}
		}
		var got, want bytes.Buffer
		if growing.SaveState(&got) != nil || whole.SaveState(&want) != nil || got.String() != want.String() {
			t.Errorf("alpha %v: the saved states differ", alpha)
		}
	}
}

func TestImpossibleSizesAndStatesAreRefused(t *testing.T) {
	for _, capacity := range []int{0, math.MaxInt} {
		if _, err := New(line, Settings{Capacity: capacity}); !input.Is(err) {
			t.Errorf("the capacity %d gave %v", capacity, err)
		}
	}
	var state bytes.Buffer
	if err := newBuffer(t, Settings{Capacity: 5}).SaveState(&state); err != nil {
		t.Fatal(err)
	}
	if newBuffer(t, Settings{Capacity: 6}).LoadState(&state) == nil {
		t.Error("a buffer of another size was loaded")
	}
}

func FuzzLoadState(f *testing.F) {
	s := Settings{Capacity: 9, Gamma: 0.5, Steps: 2, Alpha: 1, Beta: 1}
	b, state := newBuffer(f, s), new(bytes.Buffer)
	for i := range 3 {
		b.Add(step(i, 1, false, false))
	}
	if err := b.SaveState(state); err != nil {
		f.Fatal(err)
	}
	f.Add(state.Bytes())
	f.Fuzz(func(t *testing.T, state []byte) {
		if b := newBuffer(t, s); b.LoadState(bytes.NewReader(state)) == nil {
			b.Add(step(0, 1, true, false))
			if batch := b.Sample(4, seeded()); len(batch.Obs) != 4 || b.Len() > s.Capacity {
				t.Errorf("%d of %d transitions", len(batch.Obs), b.Len())
			}
		}
	})
}

func BenchmarkAddAndSample(b *testing.B) {
	spec := env.Spec{Observation: spaces.NewBox(9, 0, 1), Action: spaces.Discrete{N: 3}}
	for _, s := range []Settings{
		{Capacity: 1e5}, {Capacity: 1e6}, {Capacity: 1e5, Alpha: 0.6}, {Capacity: 1e6, Alpha: 0.6},
	} {
		b.Run(fmt.Sprintf("capacity=%d/alpha=%v", s.Capacity, s.Alpha), func(b *testing.B) {
			s.Steps, s.Beta = 3, 0.5
			buffer, err := New(spec, s)
			if err != nil {
				b.Fatal(err)
			}
			t := env.Transition{Obs: make([]float32, 9), Next: make([]float32, 9), Action: []float32{0}}
			for buffer.Len() < s.Capacity {
				buffer.Add(t)
			}
			rng, errors := seeded(), make([]float32, 128)
			spaces.NewBox(128, 0, 1).Sample(errors, rng)
			for b.Loop() {
				buffer.Add(t)
				buffer.Sample(128, rng)
				buffer.Prioritize(errors)
			}
		})
	}
}
