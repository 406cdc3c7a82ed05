package tune

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/internal/toy"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func toyConfig(assignments ...string) train.Config {
	all := append([]string{"run.env=" + toy.Env, "run.agent=" + toy.Learner}, assignments...)
	return must(train.Resolve("", must(settings.ParseAssignments(all))))
}

func readSpace(t *testing.T, text string) (Space, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "space.toml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return ReadSpace(path, toyConfig())
}

const everyKind = `[agent]
goal = { linear = [-1, 0.5] }
hidden = { choice = [[4, 4], [8]] }
idle = { log = [1, 64] }
rate = "log:1e-3,1"
[env]
observation = { choice = ["paper", "FULL"] }`

func TestReadSpace(t *testing.T) {
	want := Space{
		{Key: "agent.goal", Low: -1, High: 0.5},
		{Key: "agent.hidden", Choices: []string{"4,4", "8"}},
		{Key: "agent.idle", Low: 1, High: 64, Log: true, Whole: true},
		{Key: "agent.rate", Low: 1e-3, High: 1, Log: true},
		{Key: "env.observation", Choices: []string{"paper", "full"}},
	}
	if got, err := readSpace(t, everyKind); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestATagMayChooseAmongLists(t *testing.T) {
	got, err := readSpace(t, `agent.hidden = "choice:[32, 16], [64,8], 4"`)
	if want := (Space{{Key: "agent.hidden", Choices: []string{"32,16", "64,8", "4"}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestABadSpaceIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"agent.gaol.linear = [0, 1]":         `did you mean "agent.goal"`,
		"agent.goal.linear = [1, 0]":         "reversed",
		"agent.goal.log = [-1, 1]":           "above zero",
		"agent.goal.log = [0, 1]":            "above zero",
		"agent.goal.linear = [0, 3]":         "3 is outside",
		"agent.goal.linear = [0, nan]":       "finite",
		"agent.goal.linear = [0, 1, 2]":      "two bounds",
		"agent.goal.int = [0, 1.5]":          "whole numbers",
		"agent.goal.linaer = [0, 1]":         `did you mean "linear"`,
		"agent.hidden.choice = [64, 64]":     "each choice is a list",
		"agent.hidden = 'choice:64,64'":      "each choice is a list",
		"agent.goal = [0, 1]":                "{ linear = [LOW, HIGH] }",
		"agent.colour.choice = []":           "agent.colour",
		"agent.colour.choice = ['blue']":     "unknown choice",
		"agent.colour = 'int:red,green'":     "only a number",
		"env.target.linear = [0, 1]":         "the task itself",
		"agent.luck='linear:-1e308,1e308'":   "too wide",
		"":                                   "no settings",
		"[agent.idle]\nint=[1,2]\nlog=[1,2]": "two ranges",
	} {
		if _, err := readSpace(t, text); !input.Is(err) || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "space.toml") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func init() {
	type untagged struct {
		Rate   float64 `range:"(0,1]"`
		Batch  int
		Offset float64
		Name   string
	}
	agents.Register("untagged", untagged{Rate: 0.25, Batch: 4},
		func(env.Spec, untagged, *rand.Rand) (agents.Agent, error) {
			return nil, agents.ErrUnsupported
		})
}

func TestDefaultSpace(t *testing.T) {
	tagged := must(DefaultSpace(toyConfig())).Without(settings.Values{"agent.idle": 1, "agent.colour": "red"})
	if want := (Space{{Key: "agent.goal", Low: -1, High: 1},
		{Key: "agent.rate", Low: 0.01, High: 1, Log: true}}); !reflect.DeepEqual(tagged, want) {
		t.Errorf("got %v, want %v", tagged, want)
	}
	guessed := must(DefaultSpace(toyConfig("run.agent=untagged")))
	if len(guessed) != 2 || guessed[0].String() != "1 to 40, logarithmic" || guessed[1].Low != 0.025 ||
		guessed[1].High > 1 || guessed[1].High < 0.5 {
		t.Errorf("without tags the space is %v", guessed)
	}
}

func TestValuesRiseWithThePositionWithinTheBounds(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		d := Dimension{Log: rapid.Bool().Draw(t, "log"), Whole: rapid.Bool().Draw(t, "whole")}
		d.Low = rapid.Float64Range(1e-9, 1e9).Draw(t, "low")
		d.High = d.Low + rapid.Float64Range(0, 1e9).Draw(t, "width")
		if d.Whole {
			d.Low, d.High = float64(int(d.Low)+1), float64(int(d.High)+1)
		}
		position := rapid.Float64Range(0, 0.99).Draw(t, "position")
		x, y := must(strconv.ParseFloat(d.at(position), 64)), must(strconv.ParseFloat(d.at(position+0.01), 64))
		if !(d.Low <= x && x <= y && y <= d.High) {
			t.Fatalf("%v gave %v and then %v", d, x, y)
		}
	})
	whole := Dimension{Low: 1, High: 3, Whole: true}
	if got := whole.at(0) + whole.at(0.33) + whole.at(0.34) + whole.at(0.67) + whole.at(0.999); got != "11233" {
		t.Errorf("the whole numbers do not share the range equally: %s", got)
	}
}

func FuzzReadSpace(f *testing.F) {
	f.Add(everyKind)
	f.Fuzz(func(t *testing.T, text string) {
		space, err := readSpace(t, text)
		if err != nil && !input.Is(err) {
			t.Fatalf("%v is no input error", err)
		}
		for _, d := range space {
			for _, position := range []float64{0, 0.5, 0.9999} {
				if _, err := train.ResolveValues(toyConfig().Values(),
					settings.Values{d.Key: d.at(position)}); err != nil {
					t.Errorf("%v at %v: %v", d, position, err)
				}
			}
		}
	})
}
