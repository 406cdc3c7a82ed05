package table

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
)

func read(text string) (*Table, error) {
	return Read(strings.NewReader(text), "f.csv", []string{"time", "phase"}, []string{"time_s", "phase"})
}

var sameTable = map[string]string{
	"clean":           "time,phase\n0,0\n0.25,-4.5\n",
	"mark and CRLF":   "\ufefftime,phase\r\n0,0\r\n0.25,-4.5",
	"CR":              "time,phase\r0,0\r0.25,-4.5\r",
	"UTF-16":          "\xff\xfe" + strings.Join(strings.Split("time\tphase\n0\t0\n0.25\t-4.5\n", ""), "\x00") + "\x00",
	"decimal commas":  "sep=;\nTime;PHASE\n0;0\n0,25;−4,5\n;\n",
	"quoted commas":   "\"time\",\"phase\"\n\"0\",\"0\"\n\"0,25\", \"-4,5\"\n\"\",\"\"\n",
	"spaces":          "  time   phase\n  0   0\n  0,25  -4,5\n",
	"NumPy":           "# time phase\n0.0e+00 0.0e+00\n2.5e-01 -4.5e+00\n",
	"NumPy, as typed": "# time,phase\n0.0e+00 0.0e+00\n2.5e-01 -4.5e+00\n",
	"pandas":          ",time,phase\n0,0,0\n1,0.25,-4.5\n",
	"more columns":    "phase, note, time,\n0,\"a, b\",0,\n\n-4.5,,0.25,\n",
	"joined":          "\ufefftime,phase\n0,0\n\ufeff# shot = 2\nPhase;Time\n-4.5;0.25\n",
	"joined by NumPy": "# time,phase\n0 0\n# phase,time\n-4.5 0.25\n",
	"typeset":         "time,\u00a0phase\n0,0\u200b\n2.5e−1,–4.5\n",
	"title": "The time and phase of a run\nExported,today\n\ntime,phase\n" +
		"# time in recoils, phase in radians\n0,0 # start\n0.25,-4.5\n",
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range sameTable {
		got, err := read(text)
		if err != nil || !reflect.DeepEqual(got.Columns, [][]float64{{0, 0.25}, {0, -4.5}}) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                `no header with the columns "time,phase" or "time_s,phase"`,
		"time (s),phase\n0,0\n":           "no header",
		"time,phase\n":                    "line 1: there are no rows",
		"time,phase\ns,rad\n0,0\n":        `line 2: time: "s" is not a finite number`,
		"time,phase\n0,0\n\n1,NaN\n":      `line 4: phase: "NaN"`,
		"time,phase\n0,0\n1,\n":           "line 3: phase: the cell is empty",
		"time,phase\n0,0\n#DIV/0!,1\n":    `line 3: time: "#DIV/0!"`,
		"time,phase\n0,0\n0,25,4\n":       "line 3: the row has 3 cells",
		"time note phase\n0 a 0\n1 4\n":   "line 3: the row has 2 cells",
		"time;phase\n0;1,234\n":           "thousands separator",
		"time;phase\n0;1.234\n":           "thousands separator",
		"time\tphase\n0\t1,234,567\n":     "thousands separators",
		"time;phase\n0,5;1\n1.5;2\n":      "one decimal mark",
		"time,phase\n0,0\ntime_s,phase\n": "line 3: this header has other columns",
		"time,phase\n0,0\n1,-":            "may be cut off",
		"time,phase,phase\n0,0,1\n1,1,2":  `two columns are called "phase"`,
	} {
		_, err := read(text)
		if !input.Is(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "f.csv") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestNotesSurviveASpreadsheet(t *testing.T) {
	got, err := read("# Depth = 10,\n\"# command = a --x 1,2\",\n# a remark\ntime_s,phase\n0,0\n# late = 1\n\n1,2\n")
	if err != nil {
		t.Fatal(err)
	}
	if want := []Note{
		{"depth", "10", 1, false}, {"command", "a --x 1,2", 2, false},
		{"a", "remark", 3, true}, {"late", "1", 6, false},
	}; !reflect.DeepEqual(got.Notes, want) || got.Layout != 1 {
		t.Errorf("got %+v", got)
	}
	if message := got.Errorf(1, "no").Error(); message != "f.csv, line 8: no" {
		t.Error(message)
	}
}

func TestTextStaysText(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	w.Note("command", "a,=1+1\nb")
	w.Row("=SUM(A1)", "-x", " @y", "-1.5", -2, 0.1, nil, "a,b")
	if err := w.Flush(); err != nil ||
		out.String() != "# command = a,'=1+1 b\n'=SUM(A1),'-x,' @y,-1.5,-2,0.1,,\"a,b\"\n" {
		t.Errorf("%q, %v", out.String(), err)
	}
}

func TestRoundTrip(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64(), 1, 20).Draw(t, "values")
		var out strings.Builder
		w := NewWriter(&out)
		w.Note("title", rapid.String().Draw(t, "title"))
		w.Row("time", "phase")
		for i, x := range values {
			w.Row(i, x)
		}
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		if got, err := read(out.String()); err != nil || !reflect.DeepEqual(got.Columns[1], values) {
			t.Fatalf("%+v, %v", got, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, text := range sameTable {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := read(text)
		if err != nil {
			if !input.Is(err) {
				t.Fatal(err)
			}
			return
		}
		for i, x := range got.Columns[0] {
			if y := got.Columns[1][i]; math.IsNaN(0*x + 0*y) {
				t.Fatalf("row %d: %v, %v", i, x, y)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{25_000, 250_000} {
		text := "time,phase\n" + strings.Repeat("0.0012345678,-12.3456789012\n", rows)
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := read(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
