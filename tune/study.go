package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/version"
	"github.com/gyrogym/gyrogym/report"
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
	start  map[string]string // the plan's

	lock   sync.Mutex // guards the trials against their referees
	trials []*Trial
	tried  tried
}

// Open starts a study in dir, or resumes the one that is there if it has the same plan and, with a
// plug-in, is of the same build.
func Open(dir string, plan Plan, limits Limits) (*Study, error) {
	plan, err := settings.Apply(plan, "--", settings.Of(plan))
	if err := errors.Join(err, settings.Check(limits, "--")); err != nil {
		return nil, err
	}
	// An agent that cannot play the environment would fail in every trial.
	if err := train.Check(plan.Config); err != nil {
		return nil, err
	}
	s := &Study{plan: plan, limits: limits, dir: dir, start: plan.start(), tried: tried{}}
	if s.unlock, err = output.Study.Lock(dir); err != nil {
		return nil, err
	}
	if s.store, err = openStore(s.path(storeFile), plan); err != nil {
		return nil, errors.Join(err, s.unlock())
	}
	if s.trials, err = s.store.load(len(plan.Space)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if err := s.adoptBuild(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	for _, t := range s.trials {
		s.tried.add(t.Params)
	}
	return s, nil
}

// Exists reports whether dir holds a study.
func Exists(dir string) bool { return folder.Holds(dir, storeFile) != "" }

// ReadID returns the [Study.ID] of the study in dir, which no search may have open.
func ReadID(dir string) (id string, err error) {
	path := filepath.Join(dir, storeFile)
	if _, err := os.Stat(path); err != nil {
		return "", input.Errorf("%s holds no study: %w", dir, err)
	}
	unlock, err := output.Study.Lock(dir)
	if err != nil {
		return "", err
	}
	id, err = storedID(path)
	return id, errors.Join(err, unlock())
}

// ID tells this study from any other. The IDs of its jobs start with it.
func (s *Study) ID() string { return s.store.id }

// Close lets go of the folder.
func (s *Study) Close() error { return errors.Join(s.store.db.Close(), s.unlock()) }

func (s *Study) path(name string) string { return filepath.Join(s.dir, name) }

// Search runs trials until the study has as many as its limit or the space has no more, and then scores the
// finalists on fresh seeds. Each is stored as it ends. It tells progress after each job.
func (s *Study) Search(ctx context.Context, execute Executor, progress report.Progress) error {
	pool := pool{execute: execute, size: s.limits.Parallel, lock: &s.lock, changed: func() {
		progress.Tell(s.progress())
	}}
	if err := pool.run(ctx, s.trialTasks()); err != nil {
		return err
	}
	if s.counted() == 0 {
		return fmt.Errorf("every setting of the space has failed, the last with: %s", s.trials[len(s.trials)-1].Failure)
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
		if len(pending) > 0 {
			t := s.trialTask(pending[0], &failures)
			t.started = true // a worker elsewhere may have it already
			pending = pending[1:]
			return t, nil
		}
		params, point := propose(s.plan, s.trials, s.tried)
		if params == nil {
			return nil, nil
		}
		trial := &Trial{
			Number: len(s.trials) + 1, State: Pending, Params: params, Fresh: map[int]Outcome{}, point: point,
		}
		if err := s.store.saveTrial(trial); err != nil {
			return nil, err
		}
		s.trials = append(s.trials, trial)
		s.tried.add(params)
		return s.trialTask(trial, &failures), nil
	}
}

// trialTask runs a trial, and keeps count of the failures in a row.
func (s *Study) trialTask(trial *Trial, failures *int) *task {
	job := s.job(trial, fmt.Sprint(trial.Number), s.plan.trialSeeds())
	if !s.coversSpace() {
		job.Rungs = rungs[s.plan.Pruner]
	}
	return &task{
		job:   job,
		prune: func(rung int, value float64) (bool, error) { return s.prune(trial, rung, value) },
		finish: func(outcome Outcome) error {
			trial.finish(outcome)
			*failures++
			if trial.counts() {
				*failures = 0
			}
			if err := s.store.saveTrial(trial); err != nil || *failures < maxFailures {
				return err
			}
			return fmt.Errorf("%d trials in a row have failed, the last with: %s", *failures, trial.Failure)
		},
	}
}

// coversSpace reports whether there are trials enough for every setting. Pruning could then buy no other.
func (s *Study) coversSpace() bool { return s.plan.Space.size() <= float64(s.limits.Trials) }

func (s *Study) isStart(t *Trial) bool { return maps.Equal(t.Params, s.start) }

func (s *Study) prune(trial *Trial, rung int, value float64) (bool, error) {
	if trial.State != Pending || rung < 0 || rung >= len(rungs[s.plan.Pruner]) {
		return false, nil
	}
	for len(trial.Rungs) < rung { // it passed them while no search was running
		trial.Rungs = append(trial.Rungs, value)
	}
	trial.Rungs = append(trial.Rungs[:rung], value)
	if s.isStart(trial) {
		return false, nil
	}
	prune, err := shouldPrune(s.plan.Pruner, trial, s.trials)
	if err != nil {
		return false, fmt.Errorf("pruning trial %d: %w", trial.Number, err)
	}
	return prune, nil
}

func (s *Study) job(trial *Trial, name string, seeds []int) Job {
	job := Job{
		ID: s.ID() + "-" + name, Env: s.plan.Config.Env, Agent: s.plan.Config.Agent,
		Settings: s.plan.settingsWith(trial.Params), Seeds: seeds, Objective: s.plan.Objective,
	}
	if agent, err := s.plan.Config.AgentEntry(); err == nil {
		job.Script = agent.Source
	}
	if s.plan.needsProgram() {
		job.Build = version.Build()
	}
	return job
}

// finalists are the best complete trials that differ, and the starting settings; or if none is complete, the best
// pruned one.
func (s *Study) finalists() []*Trial {
	var finalists []*Trial
	for i, t := range ranked(s.trials) {
		wanted := t.State == Complete && (len(finalists) < s.limits.Finalists || s.isStart(t)) || i == 0 && t.counts()
		if wanted && !slices.ContainsFunc(finalists, func(f *Trial) bool { return maps.Equal(f.Params, t.Params) }) {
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

// progress returns the share of the jobs that are done, those on fresh seeds included, and a note.
func (s *Study) progress() (done float64, note string) {
	counted, best := s.counted(), mean(nil)
	finalists := s.finalists()
	trials := int(min(float64(s.limits.Trials), s.plan.Space.size()))
	jobs := min(counted, trials)
	for i, t := range finalists {
		if i == 0 {
			best = t.Value()
		}
		jobs += min(len(t.Fresh), s.limits.FreshSeeds)
	}
	done = float64(jobs) / float64(trials+max(len(finalists), min(s.limits.Finalists, trials))*s.limits.FreshSeeds)
	return done, fmt.Sprintf("%d/%d trials, best %s", counted, s.limits.Trials, report.Number(best))
}
