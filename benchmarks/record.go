package benchmarks

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/version"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/train"
)

// recordFile marks a run folder as finished.
const (
	recordFile   = "result.json"
	recordFormat = 1
)

// A Record is what one run of a comparison achieved. Its scores are converged.
type Record struct {
	Format    int          `json:"format"`
	Build     string       `json:"build"` // that scored it
	Seed      int          `json:"seed"`
	Budget    train.Budget `json:"budget"`
	Steps     int          `json:"steps"`
	Seconds   float64      `json:"seconds"`
	Learns    bool         `json:"learns"`
	Best      *float64     `json:"best"`                // nil if no episode ended
	Final     *float64     `json:"final"`               // nil if it diverged
	Objective string       `json:"objective,omitempty"` // what a lattice task's scores are
	Readings  []Reading    `json:"readings,omitempty"`
	// Where episodes draw their conditions, Best is Final, and there is no Curve. Fixed is the score of
	// the best fixed protocol on the same draws, if one is on record.
	Chance bool    `json:"chance,omitempty"`
	Fixed  float64 `json:"best_fixed,omitempty"`
	Curve  []Point `json:"curve"`
	// Policy is the evaluation curve.
	Policy []Point `json:"policy,omitempty"`

	reused bool // another build has trained it
	bare   bool // it is to have no baselines
}

// A Reading is the Fisher information of a sensor's best protocol under one read-out.
type Reading struct {
	Readout string  `json:"readout"`
	Chosen  bool    `json:"optimised"`
	Fisher  float64 `json:"fisher"`
	TwoPath float64 `json:"two_path"` // 0 if there is no baseline
}

// A Point is a moment at which a run's best estimate rose, or its policy was evaluated.
type Point struct {
	Steps    int     `json:"steps"`
	Seconds  float64 `json:"seconds"`
	Estimate float64 `json:"estimate"`
}

// obtain returns the record of a run, which it first starts, finishes or scores again if need be.
func (c Comparison) obtain(
	ctx context.Context, dir string, config train.Config, progress report.Progress,
) (Record, error) {
	path := filepath.Join(dir, recordFile)
	record, finished := readRecord(path, config.Budget)
	record.bare = c.suiteID != ""
	var err error
	switch {
	case !finished:
		record, err = c.trainRun(ctx, dir, config, progress)
	case record.Build != version.Build():
		err = record.rescore(ctx, dir) // so that all rows have one scorer and one baseline
	}
	if err != nil {
		return Record{}, err
	}
	record.reused = !train.SameBuild(dir, config)
	if record.Build == version.Build() {
		return record, nil
	}
	record.Build = version.Build()
	return record, atomicfile.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(record) })
}

// readRecord reports whether the run has spent this budget.
func readRecord(path string, budget train.Budget) (record Record, finished bool) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	return record, err == nil && record.Format == recordFormat && record.Budget == budget
}

func (c Comparison) trainRun(
	ctx context.Context, dir string, config train.Config, progress report.Progress,
) (_ Record, err error) {
	var folder *train.Folder
	if train.Exists(dir) {
		folder, err = train.Open(dir, config.Budget, c.Warn)
	} else {
		folder, err = train.Create(dir, config)
	}
	if err != nil {
		return Record{}, err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	folder.Warn, folder.Run().SkipRepeats = c.Warn, true
	result, err := folder.Train(ctx, progress)
	if result == nil || err != nil && !errors.Is(err, agents.ErrDiverged) {
		return Record{}, err
	}
	return newRecord(ctx, folder.Run(), result, c.suiteID != "")
}

func newRecord(ctx context.Context, run *train.Run, result *train.Result, bare bool) (record Record, err error) {
	record = Record{
		Format: recordFormat, Seed: run.Config().Seed, Budget: run.Config().Budget,
		Steps: result.Steps, Seconds: result.Seconds, Learns: result.Learns, bare: bare,
	}
	for _, e := range run.Evaluations() {
		if !math.IsNaN(e.Score) {
			record.Policy = append(record.Policy, Point{e.Steps, e.Seconds, e.Score})
		}
	}
	if result.Chance {
		record.Chance = true
		err = record.setDraws(ctx, result)
		return record, err
	}
	best := math.Inf(-1)
	for _, e := range run.Episodes() {
		if e.Best > best {
			record.Curve, best = append(record.Curve, Point{e.Steps, e.Seconds, e.Best}), e.Best
		}
	}
	if record.Final, err = score(ctx, result.Final); err != nil || record.Curve == nil {
		return record, err
	}
	if design, ok := result.Best.Design.(shaken.Design); ok && !bare {
		err = record.setBest(ctx, protocol.File(design))
	} else {
		record.Best, err = score(ctx, result.Best)
	}
	return record, err
}

func (r *Record) setDraws(ctx context.Context, result *train.Result) (err error) {
	if r.Final, err = score(ctx, result.Final); err != nil {
		return err
	}
	r.Best, r.Fixed = r.Final, 0
	if r.bare {
		return nil
	}
	draws, err := ScoreDraws(ctx, result)
	if draws == nil || err != nil {
		return err
	}
	r.Objective = draws.Objective()
	if !math.IsNaN(draws.Fixed) {
		r.Fixed = draws.Fixed
	}
	return nil
}

// rescoreDraws evaluates the policy that the run has saved, if it has.
func (r *Record) rescoreDraws(ctx context.Context, dir string) error {
	result, err := train.EvaluateSaved(ctx, dir, nil, func(string) {})
	if r.Final == nil || errors.Is(err, train.ErrNoPolicy) {
		return nil
	} else if err != nil {
		return err
	}
	return r.setDraws(ctx, &result)
}

func (r *Record) setBest(ctx context.Context, file protocol.File) error {
	if r.bare {
		score, err := shaken.Design(file).ScoreContext(ctx)
		r.Best = &score
		return err
	}
	summary, err := analysis.Summarize(ctx, file)
	if err != nil {
		return err
	}
	r.Best, r.Readings = new(summary.Value()), nil
	r.Objective = page.Objective(summary.Result)
	for _, found := range summary.Readings {
		reading := Reading{Readout: found.String(), Chosen: found.Own, Fisher: found.Fisher}
		if found.TwoPath != nil {
			reading.TwoPath = found.TwoPath.Value()
		}
		r.Readings = append(r.Readings, reading)
	}
	return nil
}

// rescore scores the protocols that a run on a built-in environment has saved, if it has any.
func (r *Record) rescore(ctx context.Context, dir string) error {
	if r.Chance {
		return r.rescoreDraws(ctx, dir)
	}
	final, err := readProtocol(filepath.Join(dir, train.FinalFile))
	if err != nil {
		return err
	}
	if final != nil && r.Final != nil {
		if *r.Final, err = shaken.Design(*final).ScoreContext(ctx); err != nil {
			return err
		}
	}
	if r.Curve == nil {
		r.Best, r.Readings = nil, nil
		return nil
	}
	best, err := readProtocol(filepath.Join(dir, train.BestFile))
	if best == nil {
		return err
	}
	return r.setBest(ctx, *best)
}

// readProtocol returns nil if there is no such file.
func readProtocol(path string) (*protocol.File, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	read, err := protocol.Read(file, path)
	if err != nil {
		return nil, err
	}
	return &read, nil
}

func score(ctx context.Context, outcome *train.Outcome) (*float64, error) {
	if outcome == nil {
		return nil, nil
	}
	score, err := outcome.Score(ctx)
	return &score, err
}
