package page_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

// zigzag summarizes a gyroscope's protocol that repeats some rates.
func zigzag(t *testing.T, control string, values settings.Values, repeats int, rates ...float64) *analysis.Summary {
	f := protocol.File{Protocol: lattice.FromRates(slices.Repeat(rates, repeats), 0.25), Control: control}
	var err error
	if f.Problem, err = task.New("rotation", f.Protocol.Duration(), values); err != nil {
		t.Fatal(err)
	}
	s, err := analysis.Summarize(t.Context(), f)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAPacketIsShownThreeWays(t *testing.T) {
	s := zigzag(t, protocol.Discrete, settings.Values{"readout": "orders"}, 16, 16, 0, -16)
	rows := page.Summary(s).Rows
	for i, want := range []string{
		"momentum, ideally resolved", "camera of resolution 0.02", "order populations (optimised)",
	} {
		if rows[i][0] != want {
			t.Errorf("row %d is %q", i, rows[i])
		}
	}
	object := s.JSON()
	at := func(key string) float64 { return object[key].(float64) }
	orders, camera := at("orders_fisher"), at("camera_fisher")
	if at("fisher") != orders || at("resolved_fisher") < camera || camera < orders ||
		at("fisher_ratio") != orders/at("two_path_fisher") || object["control"] != "three actions" {
		t.Errorf("got %+v", object)
	}
	for _, r := range s.Readings {
		if r.TwoPath.Sensor().Readout != r.Readout {
			t.Errorf("the baseline beside %v has %v", r.Readout, r.TwoPath.Sensor().Readout)
		}
	}
}

func TestAShortProtocolHasNoBaseline(t *testing.T) {
	s := zigzag(t, protocol.Continuous, settings.Values{"sigma_p": 0}, 20, 16, -7)
	text, _ := json.Marshal(s.JSON())
	table := page.Summary(s)
	if !strings.Contains(string(text), `"two_path_fisher":null`) || len(table.Rows) != 1 ||
		!strings.Contains(table.Caption, "continuous control") {
		t.Errorf("got %s, %+v", text, table)
	}
}
