package analysis

import (
	"context"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/task"
)

// A Study is what a protocol does, and the baseline beside it.
type Study struct {
	*Summary
	Subjects []*Subject // the protocol, and then the baseline if there is one
}

// A Subject is one protocol of a study, at its working point.
type Subject struct {
	Name string
	task.Experiment
	Wave       *lattice.Wave
	Film       *Film
	Robustness Robustness

	// The rest are a sensor's, and empty if it senses nothing.
	Range          *Range
	Reconstruction *Reconstruction
	Systematics    []Systematic
	// LeftByTilt is the Fisher information that is left if the acceleration must be estimated too.
	LeftByTilt float64
}

// The names of a study's subjects.
const (
	ProtocolName = "protocol"
	BaselineName = "two-path"
)

// A Curve is a value at each of some points.
type Curve struct{ X, Y []float64 }

// Study takes some hundreds of simulations. It tells progress from any goroutine.
func (s *Summary) Study(ctx context.Context, progress report.Progress) (*Study, error) {
	st := &Study{s, []*Subject{{Name: ProtocolName, Experiment: s.Experiment}}}
	if s.TwoPath != nil {
		st.Subjects = append(st.Subjects, &Subject{Name: BaselineName, Experiment: s.TwoPath.Experiment})
	}
	parts := []func(*Subject, context.Context) error{(*Subject).findFilm, (*Subject).findRobustness}
	if s.senses() {
		parts = append(parts, (*Subject).findRange, (*Subject).findSystematics)
	}
	var done atomic.Int32
	_, err := parallel.Map(ctx, st.Subjects, func(subject *Subject) ([]bool, error) {
		if err := subject.coarsen(ctx); err != nil {
			return nil, err
		}
		return parallel.Map(ctx, parts, func(find func(*Subject, context.Context) error) (bool, error) {
			defer func() { progress.Tell(float64(done.Add(1))/float64(len(parts)*len(st.Subjects)), "") }()
			return true, find(subject, ctx)
		})
	})
	return st, err
}

func (s *Subject) coarsen(ctx context.Context) (err error) {
	if s.Experiment, err = s.Experiment.Halved().Coarsened(ctx); err != nil {
		return err
	}
	s.Wave, err = s.Final(ctx)
	return err
}

// curve returns f at each of the values, computed on all cores.
func curve(ctx context.Context, values []float64, f func(value float64) (float64, error)) (Curve, error) {
	y, err := parallel.Map(ctx, values, f)
	return Curve{values, y}, err
}

func evenly(n int, low, high float64) []float64 { return floats.Span(make([]float64, n), low, high) }

func geometrically(n int, low, high float64) []float64 {
	return floats.LogSpan(make([]float64, n), low, high)
}
