package tune

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// The files of a study's folder.
const (
	BestFile   = "best.toml"
	DesignFile = "best.csv"
	ReportFile = "report.html"
	trialsFile = "trials.csv"
	storeFile  = "study.db"
)

// maxFailures in a row end a search: its space or its agent is at fault.
const maxFailures = 10

// A Study is a search in a folder. No other process can open it until it is closed.
type Study struct {
	plan   Plan
	limits Limits
	dir    string
	store  *store
	unlock func() error

	lock   sync.Mutex // guards the trials against their referees
	trials []*Trial
}

// Open starts a study in dir, or resumes the one that is there if it has the same plan.
func Open(dir string, plan Plan, limits Limits) (*Study, error) {
	plan, err := settings.Apply(plan, "--", settings.Of(plan))
	if err := errors.Join(err, settings.Check(limits, "--")); err != nil {
		return nil, err
	}
	// An agent that cannot play the environment would fail in every trial.
	if err := train.Check(plan.Config); err != nil {
		return nil, err
	}
	s := &Study{plan: plan, limits: limits, dir: dir}
	if s.unlock, err = output.Study.Lock(dir); err != nil {
		return nil, err
	}
	if s.store, err = openStore(s.path(storeFile), plan); err != nil {
		return nil, errors.Join(err, s.unlock())
	}
	if s.trials, err = s.store.load(len(plan.Space)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// ID tells this study from any other. The IDs of its jobs start with it.
func (s *Study) ID() string { return s.store.id }

// Close lets go of the folder.
func (s *Study) Close() error { return errors.Join(s.store.db.Close(), s.unlock()) }

func (s *Study) path(name string) string { return filepath.Join(s.dir, name) }

// Progress is where a search stands.
type Progress struct {
	Trials int     // finished or pruned
	Best   float64 // NaN until a trial is complete
	Share  float64 // of the jobs, those on fresh seeds included
}

// Search runs trials until the study has as many as its limit, and then scores the finalists on fresh seeds.
// Each is stored as it ends. If progress is not nil, it is called after each job.
func (s *Study) Search(ctx context.Context, execute Executor, progress func(Progress)) error {
	pool := pool{execute: execute, size: s.limits.Parallel, lock: &s.lock, changed: func() {
		if progress != nil {
			progress(s.progress())
		}
	}}
	if err := pool.run(ctx, s.trialTasks()); err != nil {
		return err
	}
	return pool.run(ctx, s.freshTasks())
}

func (s *Study) counted() (n int) {
	for _, t := range s.trials {
		if t.counts() {
			n++
		}
	}
	return n
}

// trialTasks gives the trials that an earlier search left pending, and then new ones.
func (s *Study) trialTasks() func(running int) (*task, error) {
	pending := slices.DeleteFunc(slices.Clone(s.trials), func(t *Trial) bool { return t.State != Pending })
	failures := 0
	return func(running int) (*task, error) {
		if s.counted()+running >= s.limits.Trials {
			return nil, nil
		}
		var trial *Trial
		resumed := len(pending) > 0
		if resumed {
			trial, pending = pending[0], pending[1:]
		} else {
			point := propose(s.plan, s.trials)
			trial = &Trial{Number: len(s.trials) + 1, State: Pending, Params: s.plan.Space.at(point), Fresh: map[int]Outcome{}, point: point}
			if err := s.store.saveTrial(trial); err != nil {
				return nil, err
			}
			s.trials = append(s.trials, trial)
		}
		job := s.job(trial, fmt.Sprint(trial.Number), s.plan.trialSeeds())
		job.Rungs = rungs[s.plan.Pruner]
		return &task{
			job: job, started: resumed, // a worker elsewhere may have it already
			prune: func(rung int, value float64) bool { return s.prune(trial, rung, value) },
			finish: func(outcome Outcome) error {
				trial.finish(outcome)
				if failures++; trial.counts() {
					failures = 0
				}
				if err := s.store.saveTrial(trial); err != nil || failures < maxFailures {
					return err
				}
				return fmt.Errorf("%d trials in a row have failed, the last with: %s", failures, trial.Failure)
			},
		}, nil
	}
}

func (s *Study) prune(trial *Trial, rung int, value float64) bool {
	if trial.State != Pending || rung < 0 || rung >= len(rungs[s.plan.Pruner]) {
		return false
	}
	for len(trial.Rungs) < rung { // it passed them while no search was running
		trial.Rungs = append(trial.Rungs, value)
	}
	trial.Rungs = append(trial.Rungs[:rung], value)
	prune, err := shouldPrune(s.plan.Pruner, trial, s.trials)
	return prune && err == nil
}

func (s *Study) job(trial *Trial, name string, seeds []int) Job {
	return Job{
		ID: s.ID() + "-" + name, Env: s.plan.Config.Env, Agent: s.plan.Config.Agent,
		Settings: s.plan.settingsWith(trial.Params), Seeds: seeds, Objective: s.plan.Objective,
	}
}

// finalists are the best complete trials, or if there is none the best pruned one.
func (s *Study) finalists() []*Trial {
	var finalists []*Trial
	for i, t := range ranked(s.trials) {
		if i < s.limits.Finalists && t.State == Complete || i == 0 && t.counts() {
			finalists = append(finalists, t)
		}
	}
	return finalists
}

func (s *Study) freshTasks() func(int) (*task, error) {
	var tasks []*task
	for _, trial := range s.finalists() {
		for _, seed := range s.plan.freshSeeds(s.limits.FreshSeeds) {
			if _, done := trial.Fresh[seed]; done {
				continue
			}
			job := s.job(trial, fmt.Sprintf("%d-seed-%d", trial.Number, seed), []int{seed})
			job.KeepDesign = true
			tasks = append(tasks, &task{
				job: job, started: true,
				finish: func(outcome Outcome) error {
					trial.Fresh[seed] = outcome
					return s.store.saveFresh(trial, seed)
				},
			})
		}
	}
	return func(int) (next *task, _ error) {
		if len(tasks) > 0 {
			next, tasks = tasks[0], tasks[1:]
		}
		return next, nil
	}
}

func (s *Study) progress() Progress {
	p := Progress{Trials: s.counted(), Best: mean(nil)}
	jobs := min(p.Trials, s.limits.Trials)
	for i, t := range s.finalists() {
		if i == 0 {
			p.Best = t.Value()
		}
		jobs += min(len(t.Fresh), s.limits.FreshSeeds)
	}
	p.Share = float64(jobs) / float64(s.limits.Trials+min(s.limits.Finalists, s.limits.Trials)*s.limits.FreshSeeds)
	return p
}
