package grape

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

func build(t *testing.T, envValues, values settings.Values) (*agent, error) {
	t.Helper()
	envValues = settings.Values{"control": "continuous", "duration": 12}.With("", envValues)
	e, err := env.Make("GyroPlaneWave-v0", envValues)
	if err != nil {
		t.Fatal(err)
	}
	entry, _ := agents.Lookup("grape")
	a, err := entry.New(e.Spec(), values, rand.New(rand.NewPCG(5, 0)))
	built, _ := a.(*agent)
	return built, err
}

// spend plans until the budget is gone, and returns the converged objective.
func spend(t *testing.T, a *agent, budget int) float64 {
	t.Helper()
	for last := false; !last; {
		round, err := a.Plan(t.Context(), nil, budget)
		budget, last = budget-round.Steps, round.Last
		if err != nil || budget < 0 {
			t.Fatal(budget, err)
		}
	}
	result, err := task.Score(t.Context(), lattice.FromRates(a.Rates, a.Times.Step), a.model.Problem)
	if err != nil || math.Abs(a.Best/result.Value()-1) > 0.03 {
		t.Fatalf("it found %v, converged %+v, %v", a.Best, result, err)
	}
	return result.Value()
}

func TestItClimbsEveryObjective(t *testing.T) {
	for name, values := range map[string]settings.Values{
		"plain":     nil,
		"tilt":      {"reject_tilt": true},
		"worst":     {"depth_error": 0.02, "over": "worst", "cases": 5},
		"range":     {"omega_range": 1e-4, "cases": 5},
		"camera":    {"sigma_p": 0.05, "resolution": 0.05},
		"one stage": {"omega": 1e-3},
	} {
		if testing.Short() && name != "plain" {
			continue
		}
		stages := 3
		if name == "one stage" {
			stages = 1
		}
		a, err := build(t, values, settings.Values{"iterations": 30, "stages": stages})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := a.Plan(t.Context(), nil, 5*a.Times.Steps); err != nil {
			t.Fatal(err)
		}
		before := a.Best
		if after := spend(t, a, 60_000); after < 4*before {
			t.Errorf("%s: from %v to %v", name, before, after)
		}
	}
}

func TestItNeverEndsBelowAGivenStart(t *testing.T) {
	first, _ := build(t, nil, settings.Values{"iterations": 30})
	reached := spend(t, first, 60_000)
	var text bytes.Buffer
	path := filepath.Join(t.TempDir(), "start.csv")
	file := protocol.File{Protocol: lattice.FromRates(first.Rates, first.Times.Step), Problem: first.model.Problem}
	if err := errors.Join(file.Write(&text), os.WriteFile(path, text.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	second, err := build(t, nil, settings.Values{"start": path})
	if err != nil {
		t.Fatal(err)
	}
	if got := spend(t, second, 5*second.Times.Steps); got < 0.999*reached {
		t.Errorf("from %v to %v", reached, got)
	}
	_, err = build(t, settings.Values{"duration": 20}, settings.Values{"start": path})
	if !input.Is(err) || !strings.Contains(err.Error(), "env.duration") {
		t.Errorf("a start of another length gave %v", err)
	}
}

func TestWhatItRefuses(t *testing.T) {
	if _, err := build(t, settings.Values{"control": "discrete"}, nil); !errors.Is(err, agents.ErrUnsupported) {
		t.Errorf("three actions gave %v", err)
	}
	_, err := build(t, nil, settings.Values{"start": "twopath"})
	if !input.Is(err) || !strings.Contains(err.Error(), `"two-path"`) {
		t.Errorf("a mistyped start gave %v", err)
	}
}
