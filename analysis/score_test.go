package analysis_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/lattice"
)

func zigzag(steps int, rates ...float64) lattice.Protocol {
	all := make([]float64, steps)
	for i := range all {
		all[i] = rates[i%len(rates)]
	}
	return lattice.FromRates(all, 0.25)
}

func TestAPacketIsShownThreeWays(t *testing.T) {
	ph := lattice.Paper()
	ph.Readout = lattice.Orders
	s, err := analysis.Summarize(zigzag(48, 16, 0, -16), ph)
	if err != nil {
		t.Fatal(err)
	}
	rows := s.Rows()
	for i, want := range []string{"momentum, ideally resolved", "camera of resolution 0.02", "order populations (optimised)"} {
		if rows[i+1][0] != want {
			t.Errorf("row %d is %q", i+1, rows[i+1])
		}
	}
	j := s.JSON()
	if j.Fisher != j.Orders || j.Resolved < j.Camera || j.Camera < j.Orders || *j.FisherRatio != j.Orders / *j.TwoPath || j.Control != "three actions" {
		t.Errorf("got %+v", j)
	}
	if resolved := s.Readings[0].TwoPath; resolved.Fisher != resolved.Resolved || s.TwoPath.Fisher != s.TwoPath.Orders {
		t.Error("a baseline has another read-out than its row")
	}
}

func TestAShortClockHasNoBaseline(t *testing.T) {
	ph := lattice.Paper()
	ph.SigmaP = 0
	s, err := analysis.Summarize(zigzag(40, 16, -7), ph)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(s.JSON())
	if !strings.Contains(string(text), `"two_path_fisher":null`) || len(s.Rows()) != 2 || !strings.Contains(s.Caption(), "continuous control") {
		t.Errorf("got %s, %q, %q", text, s.Rows(), s.Caption())
	}
}
