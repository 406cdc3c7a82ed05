package table

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
)

func readMatrix(text string) (Matrix, error) {
	return ReadMatrix(context.Background(), strings.NewReader(text), "f.csv")
}

func TestMatrix(t *testing.T) {
	for _, text := range []string{
		"1,2.5,3\n4,5,6\n", "\ufeff1;2,5;3;\r\n4;5;6;\r\n", "# shot\n1 2,5 3\n\n4 5 6",
		"Exposure,10\na\tb\tc\n1\t2.5\t3\n4\t5\t6\n", "1,2.5,3\n4,5,6\nGain,2\n",
	} {
		m, err := readMatrix(text)
		if err != nil || !reflect.DeepEqual(m, Matrix{1, 2, 3, []float64{1, 2.5, 3, 4, 5, 6}}) {
			t.Errorf("%q: %v, %v", text, m, err)
		}
	}
}

// numbered has a row for each label.
func numbered(labels ...any) (text string) {
	for _, label := range labels {
		text += fmt.Sprint(label, ",5,9,2\n")
	}
	return text
}

func TestADamagedMatrixIsRefused(t *testing.T) {
	eight := strings.Repeat("5,9,2\n", 8)
	for text, want := range map[string]string{
		"1,x,3\n4,5,6\n":              "line 1: column 2",
		"1,2,3\n4,5":                  "line 2: the row has 2",
		"1,2\nnan,3":                  "line 2: column 1",
		"words":                       "no rows",
		eight + "NA,NA,NA\n":          "line 9: the row holds words",
		eight + "NA,NA,NA\n5,9,2\n":   "line 10: a frame of 1 rows",
		eight + "\n5,9,2\n":           "line 10: a frame of 1 rows",
		eight + "Total,72,16\n":       "line 9: column 1",
		numbered("NA", "NA", "NA", 1): "line 1: column 1",

		numbered(1, 2, 3, 4, 5, 6, 7, 8, 10):                "is a row missing",
		numbered(1, 2, 3, 4, 5, 6, 7, 8, "Total"):           "should number the rows",
		"5,9,1\n5,9,2\n5,9,3\n5,9,4\n5,9,5\n5,9,6\n5,9,7\n": "column 3 counts the rows",
		numbered(1, 2, 3, 4, 5, 6, 7, 8, 1, 2):              "line 9: a frame of 2 rows",
	} {
		if _, err := readMatrix(text); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAGradientIsNoLabel(t *testing.T) {
	var plain, labelled string
	for i := range 9 {
		row := strings.Trim(fmt.Sprint([]int{i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7}), "[]") + "\n"
		plain, labelled = plain+row, fmt.Sprint(labelled, i, " ", row)
	}
	for _, text := range []string{plain, "y/x 0 1 2 3 4 5 6 7\n" + labelled} {
		if m, err := readMatrix(text); err != nil || m.Rows != 9 || m.Cols != 8 {
			t.Errorf("%q: %v, %v", text, m, err)
		}
	}
}

func TestLabelsAndFramesLeaveThePixelsAsTheyAre(t *testing.T) {
	styles := []func(i int) string{
		nil,
		func(i int) string { return fmt.Sprint(i) },
		func(i int) string { return fmt.Sprintf(`"%d"`, i+1) },
		func(i int) string { return fmt.Sprint(300 - 2*i) },
		func(i int) string { return fmt.Sprintf("%.2f", float64(i)/3-2) },
		func(i int) string { return fmt.Sprint("V", i+1) },
	}
	property.Check(t, func(t *rapid.T) {
		pick := func(name string, from ...string) string { return rapid.SampledFrom(from).Draw(t, name) }
		side := rapid.IntRange(8, 20)
		frames := rapid.IntRange(1, 3).Draw(t, "frames")
		want := Matrix{Frames: frames, Rows: side.Draw(t, "rows"), Cols: side.Draw(t, "cols")}
		down, across := rapid.SampledFrom(styles).Draw(t, "down"), rapid.SampledFrom(styles).Draw(t, "across")
		separator, end := pick("separator", ",", ";", "\t", " "), pick("line end", "\n", "\r\n", "\r\r\n")
		repeated, twice := rapid.Bool().Draw(t, "header repeated"), rapid.Bool().Draw(t, "frames labelled")
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))

		var header []string
		if corner := pick("corner", "", "y/x", "NaN", "none"); down != nil && corner != "none" {
			header = append(header, corner)
			if twice {
				header = append(header, corner)
			}
		}
		for i := 0; across != nil && i < want.Cols; i++ {
			header = append(header, across(i))
		}
		between := []string{end, "# next" + end, "Next frame" + end}
		if down != nil || across != nil && repeated {
			between = append(between, "")
		}
		text, parting := pick("title", "", "Exposure: 1e-4"+end), pick("between frames", between...)
		for frame := range want.Frames {
			if frame > 0 {
				text += parting
			}
			if across != nil && (frame == 0 || repeated) {
				text += strings.Join(header, separator) + end
			}
			for row := range want.Rows {
				var cells []string
				if down != nil && twice {
					cells = append(cells, fmt.Sprint(frame))
				}
				if down != nil {
					cells = append(cells, down(row))
				}
				for range want.Cols {
					x := float64(rng.IntN(1000)) / 4
					want.Values, cells = append(want.Values, x), append(cells, fmt.Sprint(x))
				}
				text += strings.Join(cells, separator) + end
			}
		}
		text += pick("notes below", "", end+"Temperature (C):  -60"+end)
		if got, err := readMatrix(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\ngave %d of %d×%d, %v", text, got.Frames, got.Rows, got.Cols, err)
		}
	})
}

func TestReadingAMatrixStops(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if _, err := ReadMatrix(ctx, strings.NewReader("1,2\n3,4\n"), "f.csv"); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestTextStaysTextUnderAnySeparator(t *testing.T) {
	if got := Text("a;=1+1.npy"); got != "a;'=1+1.npy" {
		t.Error(got)
	}
	property.Check(t, func(t *rapid.T) {
		name := rapid.StringOf(rapid.RuneFrom([]rune("a=+-@,;\t\n\r\" "))).Draw(t, "name")
		var out strings.Builder
		w := NewWriter(&out)
		w.Note("name", name)
		w.Row(name, 1, name)
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		cells := strings.FieldsFunc(out.String(), func(r rune) bool { return strings.ContainsRune(",;\t\n\r", r) })
		formula := func(cell string) bool { return strings.IndexAny(strings.TrimLeft(cell, `"`), "=+-@") == 0 }
		if slices.ContainsFunc(cells, formula) {
			t.Fatalf("%q", out.String())
		}
	})
}

func FuzzMatrix(f *testing.F) {
	f.Add(",0,1,2\n" + numbered(1, 2, 3, 4, 5, 6, 7, 8))
	f.Add("1;2,5;3;\r\n4;5;6;\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := readMatrix(text)
		if err != nil && !input.Is(err) || len(m.Values) != m.Frames*m.Rows*m.Cols || err == nil && len(m.Values) == 0 {
			t.Fatalf("%d values in %d of %d×%d, %v", len(m.Values), m.Frames, m.Rows, m.Cols, err)
		}
	})
}
