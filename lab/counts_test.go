package lab

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
)

func TestReadCounts(t *testing.T) {
	counts := func(first, width float64, atoms ...float64) Counts {
		return Counts{First: first, Width: width, Count: len(atoms), Shots: []Shot{{Atoms: atoms}}}
	}
	for text, want := range map[string]Counts{
		"order,count\n-1,3\n1,5\norder,count\n1,2\n":    counts(-2, 2, 3, 0, 7),
		"Count;Order\n5;1\n3;-1\n2;1\n":                 counts(-2, 2, 3, 0, 7),
		"momentum,count\n0.5,1\n0.75,2\n1.5,1e3\n":      counts(0.5, 0.25, 1, 2, 0, 0, 1000),
		"order,momentum,count\n0,-0.25,1\n0,0.25,2.0\n": counts(-0.25, 0.5, 1, 2),
	} {
		got := read(t, text)
		if got.Bins != want.Bins || len(got.Shots) != 1 || !slices.Equal(got.Shots[0].Atoms, want.Shots[0].Atoms) {
			t.Errorf("%q: %+v", text, got)
		}
	}
	for text, want := range map[string]string{
		"order,count,sigma\n0,1,1\n1,1,-1":   "line 3: sigma is -1",
		"order,count,shot\n0,1,a\n1,1":       "line 3: shot: the cell is empty",
		"order,count\n0.5,1":                 "line 2: the order 0.5",
		"order,count\n0,0\n1,0":              "counts 0 atoms",
		"order,count\n0,1e13":                "limit of 1e+12",
		"order,count\n1e18,1\n0,1":           "limit of ±1000",
		"momentum,count\n0.3,1":              "list the empty bins",
		"momentum,count\n0,1\n1,1\n2.4,1":    "even grid",
		"momentum,count\n0,1\n1e-300,1\n1,1": "limit of 1000000 bins",
	} {
		if _, err := ReadCounts(strings.NewReader(text), "f"); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func read(t *testing.T, text string) *Counts {
	return must(ReadCounts(strings.NewReader(text), "f"))(t)
}

func TestShotsUnderAnotherHeadingAreNotPooledSilently(t *testing.T) {
	for heading, want := range map[string]int{"shot": 0, "run": 1} {
		text := heading + ",order,count\n1,0,5\n1,1,6\n2,0,7\n2,1,8\n"
		_, warnings := must(ReadCounts(strings.NewReader(text), "c.csv"))(t).withVariances(robust(t).Problem)
		if len(warnings) != want {
			t.Errorf("%s: %q", heading, warnings)
		}
	}
}

func TestShotsAreNumberedOrNamed(t *testing.T) {
	numbered := read(t, "shot,order,count,sigma\n7,0,1.5,3\n4,1,-2,2\n7,0,9,4\n4,2,8,1\n")
	named := read(t, "order,count,shot\n-1,5,b.png\n0,6,b.png\n1,7,a.png\n")
	if err := Align(numbered, named); err != nil {
		t.Fatal(err)
	}
	want := []Shot{
		{File: "f", Name: "4", Cycle: 0, Atoms: []float64{0, -2}, Variance: []float64{0, 4}},
		{File: "f", Name: "7", Cycle: 3, Atoms: []float64{10.5, 0}, Variance: []float64{25, 0}},
		{File: "f", Name: "b.png", Cycle: 4, Atoms: []float64{6, 0}},
		{File: "f", Name: "a.png", Cycle: 5, Atoms: []float64{0, 7}},
	}
	if got := Join(numbered, named); !reflect.DeepEqual(got.Shots, want) || got.First != 0 || got.Count != 2 {
		t.Errorf("%+v", got)
	}
	if err := Align(named, read(t, "momentum,count\n0,1\n0.5,1\n1,1\n")); !input.Is(err) {
		t.Errorf("orders and momenta were aligned: %v", err)
	}
}

func TestBinsAreFoundFromRoundedCentres(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		first, width := rapid.Float64Range(-9, 0).Draw(t, "first"), rapid.Float64Range(0.002, 1).Draw(t, "width")
		text, bins := "momentum,count\n", rapid.IntRange(2, 300).Draw(t, "bins")
		for bin := range bins {
			if bin < 2 || bin == bins-1 || bin%7 != 3 {
				text += fmt.Sprintf("%.4f,1\n", first+float64(bin)*width)
			}
		}
		got, err := ReadCounts(strings.NewReader(text), "f")
		if err != nil || got.Count != bins || math.Abs(got.Width-width) > 1.01e-4/float64(bins-1) {
			t.Fatalf("%+v, %v", got, err)
		}
	})
}

func FuzzReadCounts(f *testing.F) {
	f.Add("order,count\n-1,3\n1,4\n")
	f.Add("momentum,count\n0.5,1\n0.75,2\n1.5,1e3\n")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := ReadCounts(strings.NewReader(text), "f")
		if err != nil && !input.Is(err) || err == nil && !(len(c.Shots) > 0 && c.Width > 0) {
			t.Fatalf("%+v, %v", c, err)
		}
	})
}
