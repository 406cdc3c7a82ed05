package cli

import (
	"errors"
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
	finalText             string
}

// showRun writes the run's report, and prints its result.
func showRun(con *console, folder *train.Folder, dir string, result *train.Result) error {
	config := folder.Run().Config()
	r := runResult{
		Env: config.Env, Agent: config.Agent, Seed: config.Seed, Out: dir, Episodes: result.Episodes,
		Steps: result.Steps, Updates: result.Updates, Seconds: result.Seconds, MeanReturn: number(result.MeanReturn),
	}
	best, err := r.score(result)
	if err != nil {
		return err
	}
	bestTitle := "The best protocol"
	if result.Episodes == 0 {
		r.Best, bestTitle = number(math.NaN()), "The final policy's protocol"
	}
	var first, last []report.Section
	if best != nil {
		first = []report.Section{{Title: bestTitle, Blocks: best.Headline()}}
		if result.Learns {
			first[0].Blocks = append(first[0].Blocks, report.Text(r.finalText))
		}
		last = []report.Section{{Title: "What the best protocol does", Blocks: best.Plots()}}
	}
	if err := folder.WriteReport(result, first, last); err != nil {
		return err
	}
	return con.result(r, func(w io.Writer) {
		fmt.Fprintf(w, "%s on %s, seed %d: %d episodes, %d steps and %d updates in %.1f s\n\n",
			r.Agent, r.Env, r.Seed, r.Episodes, r.Steps, r.Updates, r.Seconds)
		if result.Episodes == 0 && result.Final != nil {
			fmt.Fprintf(w, "%s\n\n", train.NoEpisode)
		}
		if best == nil {
			fmt.Fprintf(w, "Best episode: %v\nFinal policy, without exploration: %v\n\n", r.Best, r.Final)
		} else {
			fmt.Fprintf(w, "%s, %s:\n", bestTitle, filepath.Join(dir, train.BestFile))
			printCaptioned(w, summaryTable(best))
			if result.Learns {
				fmt.Fprintf(w, "%s\n\n", r.finalText)
			}
		}
		fmt.Fprintf(w, "Report: %s\n", filepath.Join(dir, train.ReportFile))
	})
}

// score fills in the converged scores. On a gyroscope it returns the summary of the best protocol.
func (r *runResult) score(result *train.Result) (best *analysis.Summary, err error) {
	if best, err = summarize(result.Best); err != nil {
		return nil, err
	}
	if best == nil {
		var errBest error
		r.Best, errBest = scoreOf(result.Best)
		r.Final, err = scoreOf(result.Final)
		return nil, errors.Join(errBest, err)
	}
	r.SummaryJSON, r.Best = new(best.JSON()), number(best.Fisher)
	final := best
	if result.Final != result.Best {
		if final, err = summarize(result.Final); final == nil {
			r.Final, r.finalText = number(math.NaN()), "There is no final policy: it has diverged."
			return best, err
		}
	}
	r.Final, r.finalText = number(final.Fisher), "The final policy, without exploration, "+train.FinalFile+":"
	for _, reading := range final.Readings {
		r.finalText += fmt.Sprintf("\n  %v (%s)", number(reading.Fisher), reading.Readout)
	}
	return best, nil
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
			return analysis.SummarizeFile(design.File(""))
		}
	}
	return nil, nil
}

func summaryTable(summary *analysis.Summary) report.Table {
	rows := summary.Rows()
	return report.Table{Header: rows[0], Rows: rows[1:], Caption: summary.Caption()}
}
