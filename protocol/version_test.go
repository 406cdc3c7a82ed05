package protocol

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	_ "github.com/gyrogym/gyrogym/task/acceleration"
	_ "github.com/gyrogym/gyrogym/task/transfer"
)

const twoRows = "\ntime,phase\n0,0\n12,1\n"

func TestAFileSaysVersion2OnlyIfItNeedsTo(t *testing.T) {
	for _, c := range []struct {
		task    string
		values  settings.Values
		version int
	}{
		{"rotation", nil, 1},
		{"rotation", settings.Values{"depth": 12, "reject_tilt": true, "bandwidth": 0}, 1},
		{"rotation", settings.Values{"bandwidth": 30}, 2},
		{"rotation", settings.Values{"atoms": 1e4}, 2},
		{"rotation", settings.Values{"acceleration": 0.01}, 2},
		{"rotation", settings.Values{"belt_speed": 0}, 2},
		{"acceleration", nil, 2},
		{"splitter", settings.Values{"target": 4}, 2},
		{"mirror", nil, 2},
	} {
		f := plainFile(t)
		f.Problem = problem(t, c.task, c.values)
		text := saved(t, f.Write)
		if !strings.HasPrefix(text, fmt.Sprintf("# format_version = %d\n", c.version)) ||
			strings.Contains(text, "# task = "+c.task+"\n") != (c.version == 2) ||
			strings.Contains(text, "bandwidth") != (c.version == 2) {
			t.Errorf("%+v:\n%s", c, text)
		}
		w, _ := f.Sample(t.Context(), 1e4, 0)
		for _, write := range []func(io.Writer) error{f.Write, w.Write, w.WriteNPZ} {
			got, err := readText(saved(t, write), Overrides{})
			if err != nil || got.Problem.Name != c.task ||
				!reflect.DeepEqual(got.Problem.Settings(), f.Problem.Settings()) {
				t.Errorf("%+v came back as %+v, %v", c, got.Problem, err)
			}
		}
	}
}

func TestNewKeysAreTheUsersOwnInVersion1(t *testing.T) {
	const notes = "\n# task = acceleration\n# atoms = 20000\n# bandwidth = 60"
	old, err := readText("# format_version = 1\n# depth = 10"+notes+"\n# trap = crossed dipole"+twoRows, Overrides{})
	if err != nil || old.Warnings != nil || !reflect.DeepEqual(old.Problem, problem(t, "rotation", nil)) {
		t.Errorf("version 1 gave %+v, %v", old, err)
	}
	want := problem(t, "acceleration", settings.Values{"atoms": 20000, "bandwidth": 60})
	for _, version := range []string{"# format_version = 2", ""} {
		got, err := readText(version+notes+twoRows, Overrides{})
		if err != nil || !reflect.DeepEqual(got.Problem, want) {
			t.Errorf("%q gave %+v, %v", version, got.Problem, err)
		}
	}
}

func TestAFaultyTaskIsRefused(t *testing.T) {
	for notes, want := range map[string]string{
		"# task = spliter":                   `did you mean "splitter"`,
		"# task = thermometer":               "the program that registers it",
		"# task = mirror\n# task = splitter": "line 2: task is given twice",
	} {
		if _, err := readText(notes+twoRows, Overrides{}); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", notes, err)
		}
	}
}
