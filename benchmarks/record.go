package benchmarks

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/env/gyro"
	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/train"
)

// recordFile marks a run folder as finished.
const (
	recordFile   = "result.json"
	recordFormat = 1
)

// A Record is what one run of a comparison achieved. Its scores are converged.
type Record struct {
	Format   int          `json:"format"`
	Seed     int          `json:"seed"`
	Budget   train.Budget `json:"budget"`
	Steps    int          `json:"steps"`
	Seconds  float64      `json:"seconds"`
	Learns   bool         `json:"learns"`
	Best     *float64     `json:"best"`  // nil if it diverged in its first episode
	Final    *float64     `json:"final"` // nil if it diverged
	Readings []Reading    `json:"readings,omitempty"`
	Curve    []Point      `json:"curve"`
}

// A Reading is the Fisher information of a gyroscope's best protocol under one read-out.
type Reading struct {
	Readout string  `json:"readout"`
	Chosen  bool    `json:"optimised"`
	Fisher  float64 `json:"fisher"`
	TwoPath float64 `json:"two_path"` // 0 if there is no baseline
}

// A Point is a moment at which a run's best estimate rose.
type Point struct {
	Steps    int     `json:"steps"`
	Seconds  float64 `json:"seconds"`
	Estimate float64 `json:"estimate"`
}

// obtain returns the record of a run, which it first starts or finishes if need be.
func obtain(ctx context.Context, dir string, config train.Config, progress func(float64), warn func(string)) (record Record, err error) {
	path := filepath.Join(dir, recordFile)
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &record) == nil &&
		record.Format == recordFormat && record.Budget == config.Budget {
		return record, nil
	}
	var folder *train.Folder
	if train.Exists(dir) {
		folder, err = train.Open(dir, config.Budget, warn)
	} else {
		folder, err = train.Create(dir, config)
	}
	if err != nil {
		return Record{}, err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	result, err := folder.Train(ctx, func() { progress(folder.Run().Progress()) })
	if result == nil || err != nil && !errors.Is(err, agents.ErrDiverged) {
		return Record{}, err
	}
	if record, err = newRecord(folder.Run(), result); err != nil {
		return Record{}, err
	}
	return record, atomicfile.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(record) })
}

func newRecord(run *train.Run, result *train.Result) (record Record, err error) {
	record = Record{
		Format: recordFormat, Seed: run.Config().Seed, Budget: run.Config().Budget,
		Steps: result.Steps, Seconds: result.Seconds, Learns: result.Learns,
	}
	for i, e := range run.Episodes() {
		if i == 0 || e.Best > record.Curve[len(record.Curve)-1].Estimate {
			record.Curve = append(record.Curve, Point{e.Steps, e.Seconds, e.Best})
		}
	}
	if record.Final, err = score(result.Final); err != nil || result.Best == nil {
		return record, err
	}
	design, ok := result.Best.Design.(gyro.Design)
	if !ok {
		record.Best, err = score(result.Best)
		return record, err
	}
	summary, err := analysis.Summarize(design.Protocol, design.Physics)
	if err != nil {
		return record, err
	}
	record.Best = &summary.Fisher
	for _, r := range summary.Readings {
		reading := Reading{Readout: r.Readout, Chosen: r.Chosen, Fisher: r.Fisher}
		if r.TwoPath != nil {
			reading.TwoPath = r.TwoPath.Fisher
		}
		record.Readings = append(record.Readings, reading)
	}
	return record, nil
}

func score(outcome *train.Outcome) (*float64, error) {
	if outcome == nil {
		return nil, nil
	}
	score, err := outcome.Score()
	return &score, err
}
