package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/property"
)

func TestAWideTableWrapsAndThenGoesOn(t *testing.T) {
	const interval = "1.234e-5 [1.001e-5, 1.5e-5]"
	var got strings.Builder
	printTable(&got, [][]string{
		{"agent", "best episode", "ratio to two-path", "final policy", "steps"},
		{"a heading, which does not widen the first column:"},
		{"momentum, ideally resolved (optimised)", interval, "2", interval, "3"},
	})
	want := `agent                                   best episode                 ratio to
                                                                     two-path
a heading, which does not widen the first column:
momentum, ideally resolved (optimised)  1.234e-5 [1.001e-5, 1.5e-5]  2

agent                                   final policy                 steps
a heading, which does not widen the first column:
momentum, ideally resolved (optimised)  1.234e-5 [1.001e-5, 1.5e-5]  3
`
	if got.String() != want {
		t.Errorf("got\n%s", &got)
	}
}

func TestALongNameStaysWholeWhileItCan(t *testing.T) {
	name := "1 " + strings.Repeat("folder/", 7) + "agent.py"
	var got strings.Builder
	printTable(&got, [][]string{{"agent", "score", "final"}, {name, "0.01 [-0.05, 0.07]", "-0.12 [-0.17, 0]"}})
	if strings.Count(got.String(), name) != 2 {
		t.Errorf("got\n%s", &got)
	}
}

func TestAnyTableFitsAndLosesNothing(t *testing.T) {
	cell := rapid.OneOf(rapid.StringMatching(`[a-cΩ語 ]{0,30}`), rapid.StringMatching(`[0-2. ]{0,50}`),
		rapid.StringMatching(`[x/]{70,130}`), rapid.Just(""))
	property.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 9).Draw(t, "columns")
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, n, n), 1, 4).Draw(t, "rows")
		var out strings.Builder
		printTable(&out, rows)
		for line := range strings.Lines(out.String()) {
			if uniseg.StringWidth(line) > pageWidth {
				t.Fatalf("too wide: %s", line)
			}
		}
		all := strings.Join(slices.Concat(rows...), "")
		for letter := range strings.SplitSeq("abcΩ語012.x/", "") {
			if strings.Count(out.String(), letter) < strings.Count(all, letter) {
				t.Fatalf("lost a %s:\n%s", letter, &out)
			}
		}
	})
}

func TestProseKeepsItsSentencesAndPathsWhole(t *testing.T) {
	first, second := strings.Repeat("one ", 12)+"end.", strings.Repeat("two ", 12)+"end."
	path := strings.Repeat("/a", 50)
	var got strings.Builder
	printf(&got, "%s %s\n\nSee %s\n", first, second, path)
	if want := first + "\n" + second + "\n\nSee\n" + path + "\n"; got.String() != want {
		t.Errorf("got\n%s", &got)
	}
}
