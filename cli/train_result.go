package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"time"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/benchmarks"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/train"
)

// A runScores is a run's converged scores.
type runScores struct {
	best, final number
	summary     *analysis.Summary    // of the best design, if that is a shaking protocol
	finalText   string               // likewise
	laboratory  *analysis.Laboratory // likewise, if it has units
	draws       *benchmarks.Draws    // in their place, under env.draw
}

// graceful returns a context that ends a little after ctx, so that an interrupted run still shows a quick result.
func graceful(ctx context.Context) (context.Context, func()) {
	const grace = 700 * time.Millisecond
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}

// showRun writes the run's report, and prints its result.
func showRun(ctx context.Context, con *console, folder *train.Folder, dir string, result *train.Result) error {
	s, err := scoreRun(ctx, result)
	if err != nil {
		return err
	}
	bestTitle, unranked := "The best protocol", !result.Competed && !result.Chance
	if unranked {
		s.best, bestTitle = number(math.NaN()), "The final policy's protocol"
	}
	config := folder.Run().Config()
	object := map[string]any{
		"env": config.Env, "agent": config.Agent, "seed": config.Seed, "out": dir, "episodes": result.Episodes,
		"steps": result.Steps, "updates": result.Updates, "seconds": result.Seconds,
		"mean_return": number(result.MeanReturn), "best_score": s.best, "final_score": s.final,
	}
	var first, last []report.Section
	var next advice
	if s.draws != nil {
		object["best_fixed_score"], first = number(s.draws.Fixed), []report.Section{s.draws.Section()}
	}
	if s.summary != nil {
		maps.Copy(object, s.summary.JSON())
		first = []report.Section{{Title: bestTitle, Blocks: page.Headline(s.summary)}}
		if s.laboratory != nil {
			object["laboratory"] = s.laboratory.JSON()
			first[0].Blocks = append(first[0].Blocks, page.Laboratory(s.laboratory))
		}
		best, _ := protocolOf(result.Best)
		next = advise(s.summary, best.Units, config.EnvSettings["rate"])
		next.addTo(object)
		if result.Learns {
			first[0].Blocks = append(first[0].Blocks, report.Text(s.finalText))
		}
		last = []report.Section{{Title: "What the best protocol does", Blocks: page.Plots(s.summary)}}
	}
	if err := folder.WriteReport(result, first, last); err != nil {
		return err
	}
	return con.result(object, func(w io.Writer) {
		printf(w, "%s on %s, seed %d: %d episodes, %d steps and %d updates in %.1f s\n\n",
			config.Agent, config.Env, config.Seed, result.Episodes, result.Steps, result.Updates, result.Seconds)
		if unranked && result.Final != nil {
			printf(w, "%s\n\n", train.NoEpisode)
		}
		switch {
		case s.draws != nil:
			printf(w, "%v\n\nIts protocol at the nominal conditions: %s\n", s.draws,
				filepath.Join(dir, train.FinalFile))
		case result.Chance:
			fmt.Fprintf(w, "Final policy, without exploration, over the held-out draws: %v\n\n", s.final)
		case s.summary == nil:
			fmt.Fprintf(w, "Best episode: %v\nFinal policy, without exploration: %v\n\n", s.best, s.final)
		default:
			fmt.Fprintf(w, "%s, %s:\n", bestTitle, filepath.Join(dir, train.BestFile))
			printCaptioned(w, page.Summary(s.summary))
			if s.laboratory != nil {
				printf(w, "%s\n\n", page.Laboratory(s.laboratory).Caption)
			}
			if result.Learns {
				printf(w, "%s\n\n", s.finalText)
			}
			next.print(w)
		}
		fmt.Fprintf(w, "Report: %s\n", filepath.Join(dir, train.ReportFile))
	})
}

func scoreRun(ctx context.Context, result *train.Result) (s runScores, err error) {
	best, isProtocol := protocolOf(result.Best)
	if !isProtocol || result.Chance {
		if s.draws, err = benchmarks.ScoreDraws(ctx, result); err != nil {
			return s, err
		}
		if s.best, err = scoreOf(ctx, result.Best); err != nil {
			return s, err
		}
		s.final, err = scoreOf(ctx, result.Final)
		return s, err
	}
	if s.summary, err = analysis.Summarize(ctx, best); err != nil {
		return s, err
	}
	s.best = number(s.summary.Value())
	if best.Units != nil {
		if s.laboratory, err = s.summary.In(best.Units, lab.AtomsOf(best.Problem), best.Units.Cycle); err != nil {
			return s, err
		}
	}

	file, sound := protocolOf(result.Final)
	final := s.summary
	switch {
	case result.Unsaid:
		s.final, s.finalText = number(math.NaN()), train.NoPolicy
		return s, nil
	case !sound:
		s.final, s.finalText = number(math.NaN()), "There is no final policy: it has diverged."
		return s, nil
	case result.Final.IsMean():
		s.final, err = scoreOf(ctx, result.Final)
		s.finalText = fmt.Sprintf("The final policy, without exploration, has a mean of %v.", s.final)
		return s, err
	case result.Final != result.Best:
		if final, err = analysis.Score(ctx, file); err != nil {
			return s, err
		}
	}
	s.final, s.finalText = number(final.Value()), "The final policy, without exploration, "+train.FinalFile+":"
	for _, reading := range final.Readings {
		s.finalText += fmt.Sprintf("\n  %v (%s)", number(reading.Fisher), reading.String())
	}
	if final.Readings == nil {
		s.finalText += " " + s.final.String()
	}
	return s, nil
}
