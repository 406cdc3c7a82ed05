package settings_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/settings"
)

type inner struct {
	Duelling bool
}

type sample struct {
	inner
	LearningRate float64 `range:"(0,1]"`
	Batch        int     `toml:"batch_size" range:"[1,4096]"`
	Optimizer    string  `choices:"adam,sgd"`
	Hidden       []int   `range:"[1,]"`
	Labels       []string
	Note         string
	Skipped      int `toml:"-"`
}

func TestApply(t *testing.T) {
	got, err := settings.Apply(sample{Note: "kept"}, "agent.", settings.Values{
		"duelling": "true", "Learning_Rate": "1e-3", "batch_size": 1e2, "optimizer": "SGD", "hidden": "[64, 32]",
		"labels": []any{"a b", "c"},
	})
	want := sample{inner{true}, 1e-3, 100, "sgd", []int{64, 32}, []string{"a b", "c"}, "kept", 0}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestApplyRefuses(t *testing.T) {
	for assignment, want := range map[string]string{
		"learning_rat=1":      `did you mean "agent.learning_rate"`,
		"skipped=1":           "unknown setting",
		"learning_rate=0":     "agent.learning_rate: 0 is outside (0,1]",
		"learning_rate=NaN":   "not a finite number",
		"learning_rate=0,001": "decimal point",
		"batch_size=1.5":      "not a whole number",
		"batch_size=4097":     "outside [1,4096]",
		"hidden=64,0":         "0 is outside",
		"hidden=1e300":        "usable size",
		"optimizer=adan":      `did you mean "adam"`,
		"duelling=perhaps":    "true or false",
		"duelling":            "KEY=VALUE",
	} {
		values, err := settings.ParseAssignments([]string{assignment})
		if err == nil {
			_, err = settings.Apply(sample{}, "agent.", values)
		}
		if !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an input error with %q", assignment, err, want)
		}
	}
}

const clean = "format = 1\n[agent]\nhidden = [64, 32] # two layers\nnote = 'é'\n\n[env]\ndepth = 9.5\n"

func TestReadAsPeopleSave(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := settings.Values{
		"format": int64(1), "agent.hidden": []any{int64(64), int64(32)}, "agent.note": "é", "env.depth": 9.5,
	}
	for name, text := range map[string]string{
		"clean":           clean,
		"byte-order mark": "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          utf16,
		"tabs":            strings.ReplaceAll(clean, " ", "\t"),
		"capitals":        strings.NewReplacer("agent", "Agent", "depth", "DEPTH").Replace(clean),
		"dotted":          "format = 1\nagent.hidden = [64, 32]\nagent.note = 'é'\n'env.depth' = 9.5",
	} {
		if got, err := settings.Read(strings.NewReader(text), "f.toml"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestReadNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"[env]\ndepth = 9,5":          `line 2, "depth = 9,5": write a number with a decimal point`,
		"[env]\nreward = shaped":      "straight quotes",
		"# mine\r[env]\rdepth = 1":    "CR alone",
		"[env]\ndepth =\u00a01":       "no-break space",
		"My settings\n[env]":          "# comment",
		"[env]\ndepth = 1\nDepth = 2": "env.depth is given twice",
		strings.Repeat("#\n", 40000):  "at most 64 KiB",
	} {
		_, err := settings.Read(strings.NewReader(text), "f.toml")
		if !input.Is(err) || !strings.HasPrefix(err.Error(), "f.toml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want an input error with %q", text, err, want)
		}
	}
}

func TestSettingsSurviveAFileAndACommandLine(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := sample{
			inner:        inner{rapid.Bool().Draw(t, "duelling")},
			LearningRate: rapid.Float64Range(1e-300, 1).Draw(t, "rate"),
			Batch:        rapid.IntRange(1, 4096).Draw(t, "batch"),
			Optimizer:    "adam",
			Hidden:       rapid.SliceOf(rapid.IntRange(1, 1e15)).Draw(t, "hidden"),
			Labels:       []string{},
			Note:         strings.TrimSpace(rapid.String().Draw(t, "note")),
		}
		var file bytes.Buffer
		if err := (settings.Values{}).With("agent.", settings.Of(want)).Write(&file); err != nil {
			t.Fatal(err)
		}
		read, err := settings.Read(&file, "f.toml")
		if err != nil {
			t.Fatal(err)
		}
		var assignments []string
		for key, value := range settings.Of(want) {
			assignments = append(assignments, key+"="+settings.Text(value))
		}
		typed, _ := settings.ParseAssignments(assignments)
		for _, values := range []settings.Values{read.Section("agent."), typed} {
			if got, err := settings.Apply(sample{}, "", values); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, %v; want %+v", got, err, want)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add("hidden = [[1], {a = 2}]\nnote = 1979-05-27\n[[labels]]\n")
	f.Fuzz(func(t *testing.T, text string) {
		values, err := settings.Read(strings.NewReader(text), "f.toml")
		if err == nil {
			_, err = settings.Apply(sample{}, "", values)
		}
		if err != nil && !input.Is(err) {
			t.Errorf("%v is no input error", err)
		}
	})
}

func TestNeedsNameWhatSwitchesASettingOff(t *testing.T) {
	inForce := settings.Values{"a.rule": "adam", "a.on": false, "a.size": 0.0, "a.name": "", "b.width": 2}
	for needed, want := range map[string]string{
		"rule=adam b.width":      "",
		"on|rule!=sgd":           "",
		"on|unknown":             "",
		"rule=sgd":               "a.rule is adam",
		"b.width!=2":             "b.width is 2",
		"rule=adam on|size|name": "a.on is false and a.size is 0 and a.name is not set",
	} {
		err := settings.Needs{"x": needed}.Idle("a.", inForce)["a.x"]
		if (err == nil) != (want == "") || err != nil && err.Error() != "a.x has no effect while "+want {
			t.Errorf("%s: %v", needed, err)
		}
	}
}
