package cli

import (
	"fmt"
	"io"
	"math"
	"path/filepath"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/env/gyro"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/train"
)

// A runResult is what train prints.
type runResult struct {
	Env        string  `json:"env"`
	Agent      string  `json:"agent"`
	Seed       int     `json:"seed"`
	Out        string  `json:"out"`
	Episodes   int     `json:"episodes"`
	Steps      int     `json:"steps"`
	Updates    int     `json:"updates"`
	Seconds    float64 `json:"seconds"`
	MeanReturn number  `json:"mean_return"`
	Best       number  `json:"best_score"`
	Final      number  `json:"final_score"`

	*analysis.SummaryJSON // of a gyroscope's best protocol
}

// showRun writes the run's report, and prints its result.
func showRun(con *console, folder *train.Folder, dir string, result *train.Result) error {
	config := folder.Run().Config()
	r := runResult{
		Env: config.Env, Agent: config.Agent, Seed: config.Seed, Out: dir, Episodes: result.Episodes,
		Steps: result.Steps, Updates: result.Updates, Seconds: result.Seconds, MeanReturn: number(result.MeanReturn),
	}
	var err error
	if r.Final, err = scoreOf(result.Final); err != nil {
		return err
	}
	summary, err := summarize(result.Best)
	if err != nil {
		return err
	}
	var first, last []report.Section
	if summary != nil {
		r.SummaryJSON, r.Best = new(summary.JSON()), number(summary.Fisher)
		first, last = protocolSections(summary, r, result.Learns)
	} else if r.Best, err = scoreOf(result.Best); err != nil {
		return err
	}
	if err := folder.WriteReport(result, first, last); err != nil {
		return err
	}
	return con.result(r, func(w io.Writer) {
		fmt.Fprintf(w, "%s on %s, seed %d: %d episodes, %d steps and %d updates in %.1f s\n\n",
			r.Agent, r.Env, r.Seed, r.Episodes, r.Steps, r.Updates, r.Seconds)
		if summary == nil {
			fmt.Fprintf(w, "Best episode: %v\nFinal policy, without exploration: %v\n", r.Best, r.Final)
		} else {
			fmt.Fprintf(w, "The best protocol, %s:\n", filepath.Join(dir, train.BestFile))
			printTable(w, summary.Rows())
			fmt.Fprintln(w, summary.Caption())
			if result.Learns {
				fmt.Fprintf(w, "\n%s\n", r.finalPolicy())
			}
		}
		fmt.Fprintf(w, "\nReport: %s\n", filepath.Join(dir, train.ReportFile))
	})
}

func (r runResult) finalPolicy() string {
	if r.Final.missing() {
		return "There is no final policy: it has diverged."
	}
	return fmt.Sprintf("The final policy, without exploration, gives %v (%s; %s).", r.Final, r.Readout, train.FinalFile)
}

func protocolSections(summary *analysis.Summary, r runResult, learns bool) (first, last []report.Section) {
	blocks := []report.Block{summaryTable(summary)}
	if learns {
		blocks = append(blocks, report.Text(r.finalPolicy()))
	}
	return []report.Section{{Title: "The best protocol", Blocks: blocks}}, []report.Section{{Title: "What the best protocol does", Blocks: summary.Plots()}}
}

func scoreOf(outcome *train.Outcome) (number, error) {
	if outcome == nil {
		return number(math.NaN()), nil
	}
	score, err := outcome.Score()
	return number(score), err
}

// summarize returns nil unless the outcome is a gyroscope's protocol.
func summarize(outcome *train.Outcome) (*analysis.Summary, error) {
	if outcome != nil {
		if design, ok := outcome.Design.(gyro.Design); ok {
			return analysis.Summarize(design.Protocol, design.Physics)
		}
	}
	return nil, nil
}

func summaryTable(summary *analysis.Summary) report.Table {
	rows := summary.Rows()
	return report.Table{Header: rows[0], Rows: rows[1:], Caption: summary.Caption()}
}
