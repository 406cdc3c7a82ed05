package benchmarks

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"sort"

	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/train"
)

// results has a folder for each suite, and there a file for each built-in agent. scripts/leaderboard makes them.
//
//go:embed results
var results embed.FS

// curvePoints is the number of equal shares of the budget at whose ends a suite keeps a run's curves.
const curvePoints = 20

// A SuiteRun is all that a leaderboard needs of one run. Its scores are not scaled.
type SuiteRun struct {
	Agent string `json:"agent"` // its label
	Env   string `json:"env"`
	Seed  int    `json:"seed"`
	Group
	// Score is the best episode's, or the final policy's where episodes draw their conditions. One that a run lacks,
	// as it has diverged, is 0: no protocol scores less.
	Score float64 `json:"score"`
	Final float64 `json:"final"`
	// The curves end with the budget. One with fewer than curvePoints starts later.
	BestSoFar []float64 `json:"best_so_far"`
	Policy    []float64 `json:"policy"`

	Departures []string `json:"departures,omitempty"` // from what other model-free agents meet
	Command    string   `json:"command"`

	shipped bool
}

func (s Suite) newRun(c Contestant, config train.Config, r Record) SuiteRun {
	rounded := func(score *float64) float64 {
		if score == nil {
			return 0
		}
		return report.Round(*score, 6)
	}
	interval := s.Steps / curvePoints
	run := SuiteRun{
		Agent: c.Label, Env: config.Env, Seed: config.Seed, Group: c.Group,
		Score: rounded(r.Best), Final: rounded(r.Final), Departures: c.departures, Command: config.Command(),
		// A policy is evaluated at the first pause after a share of the budget is spent.
		BestSoFar: sample(r.Curve, interval, 0), Policy: sample(r.Policy, interval, interval/2),
	}
	if r.Chance {
		run.BestSoFar = run.Policy
	}
	return run
}

// sample returns where a curve stood after each interval of steps, and so many more, from when it has a point.
func sample(curve []Point, interval, more int) (values []float64) {
	for i := 1; i <= curvePoints; i++ {
		if n := sort.Search(len(curve), func(k int) bool { return curve[k].Steps > i*interval+more }); n > 0 {
			values = append(values, report.Round(curve[n-1].Estimate, 4))
		}
	}
	return values
}

// resultsWriter writes a line of JSON for each run.
func resultsWriter(runs []SuiteRun) writer {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		for _, run := range runs {
			if err := encoder.Encode(run); err != nil {
				return err
			}
		}
		return nil
	}
}

// shipped returns the built-in agents' runs.
func (s Suite) shipped() (runs []SuiteRun, err error) {
	names, _ := fs.Glob(results, "results/"+s.ID()+"/*.jsonl") // the pattern is valid
	for _, name := range names {
		data, err := results.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			run := SuiteRun{shipped: true}
			if err := json.Unmarshal(line, &run); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}
