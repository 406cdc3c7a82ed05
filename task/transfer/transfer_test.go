package transfer_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/gyrogym/gyrogym/internal/exact"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/transfer"
)

// Shaking at the gap between the Bloch states 0 and 1 takes most atoms from one to the other.
func Example() {
	rates := make([]float64, 64)
	for i := range rates {
		rates[i] = 2 * math.Sin(5.65*float64(i)*0.0625)
	}
	problem, err := task.New(transfer.Splitter, 4, settings.Values{"target": 1})
	if err != nil {
		log.Fatal(err)
	}
	result, err := task.Score(context.Background(), lattice.FromRates(rates, 0.0625), problem)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("fidelity %.2f\n", result.Value())
	// Output: fidelity 0.69
}

var times = lattice.TimeGrid{Steps: 30, Step: 0.0625, Rate: 16}

func TestBlochStatesAtRest(t *testing.T) {
	grid := task.Grid{Points: 16, Span: 3, Reach: 8, Step: 0.0625}
	stay := func(band int) transfer.Move {
		ket := func(_ lattice.Bloch, q float64, order int) complex128 {
			_, states := lattice.Bands(10, q, grid.Reach)
			return complex(states[band][grid.Reach+order], 0)
		}
		return transfer.Move{From: ket, To: ket}
	}
	beat := math.Cos((3.4924743667 + 2.1530783420) * times.Duration() / 2)
	for _, c := range []struct {
		moves       transfer.Task
		sigma, want float64
	}{{transfer.Task{stay(1)}, 0.1, 1}, {transfer.Task{stay(0), stay(1)}, 0, beat * beat}} {
		problem := task.Problem{Task: c.moves, Conditions: task.Defaults(), Duration: times.Duration()}
		problem.SigmaP = c.sigma
		got := task.NewObjective(problem, times, grid).Value(make([]float64, times.Steps))
		if math.Abs(got-c.want) > 1e-4 {
			t.Errorf("the fidelity of %d is %v, not %v", len(c.moves), got, c.want)
		}
	}
}

func TestFidelitiesMatchExactExponentials(t *testing.T) {
	rng, rates := rand.New(rand.NewPCG(1, 0)), make([]float64, times.Steps)
	for range 3 {
		for i := range rates {
			rates[i] = times.Rate * (2*rng.Float64() - 1)
		}
		element := func(to, from int) complex128 { return exact.Element(rates, to, from) }
		for name, amplitude := range map[string]complex128{
			transfer.Splitter: element(3, 0), transfer.Mirror: (element(3, 3) - element(4, 4)) / 2,
		} {
			problem, err := task.New(name, times.Duration(), nil)
			if err != nil {
				t.Fatal(err)
			}
			result, err := task.Score(t.Context(), lattice.FromRates(rates, times.Step), problem)
			if err != nil {
				t.Fatal(err)
			}
			want := math.Pow(cmplx.Abs(amplitude), 2)
			searched := task.NewObjective(problem, times, problem.SearchGrid(times)).Value(rates)
			if math.Abs(result.Value()-want) > 2e-6 || math.Abs(searched-want) > 1e-4 {
				t.Errorf("the %s scores %v, and %v in a search, not %v", name, result.Value(), searched, want)
			}
		}
	}
}
