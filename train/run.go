package train

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/settings"
)

// An Episode is the record of one episode of training.
type Episode struct {
	Steps, Updates int     // since the run began
	Seconds        float64 // likewise
	Length         int
	Return         float64
	// Score is an [env.Designer]'s cheap estimate, and otherwise the return. Best is the highest so far
	// under the environment's own settings: NaN if there is none, or if episodes draw their conditions.
	Score, Best float64
	Stage       int // of the curriculum, from 1; 0 stands for the environment's own settings
}

// A Run is an agent in training on an environment. It is not safe for concurrent use.
type Run struct {
	// A caller that has no use for them may skip the evaluation curve, and the choice of the best episode by
	// converged scores. Neither changes training.
	SkipCurve, SkipShortlist bool
	// SkipRepeats ends the run of an [agents.Repeater] after one episode.
	SkipRepeats bool

	config  Config
	agent   agents.Agent
	driver  *driving    // nil unless the agent keeps its own loop
	plans   bool        // the agent is a planner
	repeats bool        // or a repeater
	chance  *env.Chance // nil unless episodes draw their conditions
	source  *rand.PCG   // the agent's random stream
	envs    *env.Vector
	model   env.Env // under the run's own settings; the first of envs, unless there is a curriculum
	spare   env.Env // for evaluation, made on demand
	// bare is the environment that the model describes, if a planner's is another.
	bare  env.Env
	fault error // found in a callback, for the step to return

	stages     []settings.Values // of the curriculum
	due, dueAt int               // the stage of new episodes, and the step at which that was found
	passed     int               // stages that the agent knows to be over

	state    runState
	best     *Outcome
	chosenAt int       // the count of episodes at which best was chosen from the short list
	started  time.Time // when the clock would have started, had the run never paused
	// uncut is the checkpoint from before the planner's last round, if an interrupt has cut that short.
	uncut *checkpoint
	// planning, if set, is told the share of the budget and the steps that are spent, during a planner's round.
	planning func(share float64, steps int)
}

// runState is stored with gob, which matches fields by name: keep the names.
type runState struct {
	Episodes    []Episode
	Steps       int
	Seconds     float64
	Underway    bool // an episode has begun and not ended
	Exhausted   bool // the planner has had its last round, or the driver's loop has ended
	BestSeed    uint64
	BestActions []float32
	Shortlist   []candidate // by falling estimate
	Scheduled   float64     // the largest share of a budget that has been spent
	Stages      []int       // of each environment, under a curriculum
	Curves      curves
}

// The random streams that a run's seed decides.
const (
	agentStream = iota
	trainingStream
	evaluationStream
)

// stream hashes the seed, since a PCG's streams from nearby seeds are not independent.
func stream(seed int, purpose byte) *rand.PCG {
	key := [32]byte{31: purpose}
	binary.LittleEndian.PutUint64(key[:], uint64(seed))
	hash := rand.NewChaCha8(key)
	return rand.NewPCG(hash.Uint64(), hash.Uint64())
}

// New builds the environment and the agent of a resolved config, and so refuses what they refuse.
func New(config Config) (*Run, error) {
	model, err := env.Make(config.Env, config.section("env."))
	if err != nil {
		return nil, err
	}
	r := &Run{config: config, model: model, source: stream(config.Seed, agentStream)}
	if err := r.build(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Run) build() error {
	config := r.config
	r.chance = r.model.Spec().Chance
	if r.chance != nil && config.EvalEpisodes != defaultConfig.EvalEpisodes {
		return input.Errorf("run.eval_episodes cannot be set on %s: every policy is evaluated on the same %d draws",
			config.Env, len(r.chance.HeldOut))
	}
	entry, err := config.AgentEntry()
	if err != nil {
		return err
	}
	agent, err := entry.New(r.model.Spec(), config.section("agent."), rand.New(r.source))
	if errors.Is(err, agents.ErrUnsupported) {
		return input.Errorf("%s on %s: %w", config.Agent, config.Env, err)
	} else if err != nil {
		return err
	}
	r.agent = agent
	_, r.plans = agent.(agents.Planner)
	_, r.repeats = agent.(agents.Repeater)
	if driver, ok := agent.(agents.Driver); ok {
		r.driver = &driving{Driver: driver}
	}
	if err := r.probeModel(); err != nil {
		return err
	}
	if logger, ok := agent.(agents.Logger); ok {
		logger.SetLog(r.log)
	}
	if err := r.readCurriculum(); err != nil {
		return err
	}
	return r.startEnvs()
}

// Check reports what [New] would refuse.
func Check(config Config) error {
	run, err := New(config)
	if err != nil {
		return err
	}
	return run.Close()
}

// Close closes the environments, and the agent if it is an [io.Closer].
func (r *Run) Close() error {
	err := env.Close(r.spare, r.bare)
	if r.envs != nil {
		err = errors.Join(err, r.envs.Close())
	}
	if r.envs == nil || r.stages != nil {
		err = errors.Join(err, env.Close(r.model))
	}
	if closer, ok := r.agent.(io.Closer); ok {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// Config returns the run's settings.
func (r *Run) Config() Config { return r.config }

// Episodes returns the record so far, which the caller must not change.
func (r *Run) Episodes() []Episode { return r.state.Episodes }

// Steps returns the number of steps simulated so far.
func (r *Run) Steps() int { return r.state.Steps }

// Progress returns the share of the budget that is spent: 1 when the run is over.
func (r *Run) Progress() float64 {
	if r.state.Exhausted || len(r.state.Episodes) >= maxEpisodes || r.spareSteps() < 0 || r.wouldRepeat() {
		return 1
	}
	return min(1, r.config.share(Budget{len(r.state.Episodes), r.state.Steps, r.state.Seconds}))
}

func (r *Run) wouldRepeat() bool {
	n := len(r.state.Episodes)
	return r.SkipRepeats && r.repeats && n > 0 && r.state.Episodes[n-1].Stage == ownStage
}

// scheduled returns the share of the budget that schedules and the curriculum go by. It does not fall when the budget
// is raised, so they wait where they are until the run has caught up.
func (r *Run) scheduled() float64 {
	return max(r.state.Scheduled, r.Progress())
}

// spareSteps returns what the budget would have left after the least that the run can do next: a step of every
// environment, or a planner's step of search and the episode that follows it.
func (r *Run) spareSteps() int {
	if r.config.Steps == 0 {
		return math.MaxInt / 4 // no limit, with room for a planner's sums
	}
	least := r.envs.Len()
	if r.plans && !r.state.Underway {
		least = 1 + least*r.model.Spec().MaxSteps
	}
	return r.config.Steps - r.state.Steps - least
}

// tickPeriod is how often the loop looks up from its work.
const tickPeriod = 20 * time.Millisecond

// Train goes on until the share of the budget that is spent reaches until (1 for the whole), and may be called
// again. Pausing, and evaluating in a pause, change nothing in a run whose budget is not in seconds.
// If tick is not nil, it is called between steps many times a second. The error is ctx's, tick's,
// [agents.ErrDiverged], or one of the agent or the environment.
func (r *Run) Train(ctx context.Context, until float64, tick func() error) error {
	if err := r.startDriver(ctx); err != nil {
		return err
	}
	defer parallel.Occupy()()
	r.started = time.Now().Add(-duration(r.state.Seconds))
	defer r.readClock()
	var due atomic.Bool
	timer := time.AfterFunc(tickPeriod, func() { due.Store(true) })
	defer timer.Stop()

	if preparer, ok := r.agent.(agents.Preparer); ok {
		if err := preparer.Prepare(ctx); err != nil {
			return err
		}
	}
	player := r.player()
	for {
		// An episode that follows a plan is played out, or the plan would be lost.
		if (!r.state.Underway || player.planner == nil) && !r.overrunning() {
			if err := ctx.Err(); err != nil {
				return err
			}
			// Evaluation starts episodes of its own, so an agent that counts their steps pauses only between two.
			progress, mayPause := r.Progress(), !r.state.Underway || player.starter == nil
			r.state.Scheduled = max(r.state.Scheduled, progress)
			r.extendScalars(progress)
			if mayPause {
				if err := r.extendCurve(ctx, progress); err != nil {
					return err
				}
			}
			if progress >= 1 || progress >= until && mayPause {
				return nil
			}
		}
		if err := r.step(ctx, &player); err != nil {
			return err
		}
		if due.Load() {
			due.Store(false)
			r.readClock()
			r.state.Scheduled = r.scheduled()
			if tick != nil {
				if err := tick(); err != nil {
					return err
				}
			}
			timer.Reset(tickPeriod)
		}
	}
}

func (r *Run) readClock() { r.state.Seconds = time.Since(r.started).Seconds() }

// A player is the agent as the loop calls it. All but its batcher may be nil.
type player struct {
	planner   agents.Planner
	starter   agents.Starter
	scheduler agents.Scheduler
	stager    agents.Stager
	batcher   agents.Batcher
}

func (r *Run) player() (p player) {
	p.planner, _ = r.agent.(agents.Planner)
	p.starter, _ = r.agent.(agents.Starter)
	p.scheduler, _ = r.agent.(agents.Scheduler)
	p.stager, _ = r.agent.(agents.Stager)
	p.batcher = agents.Batched(r.agent)
	return p
}

// step moves every environment once.
func (r *Run) step(ctx context.Context, p *player) error {
	if r.driver != nil {
		return r.drive(ctx)
	}
	if p.scheduler != nil {
		p.scheduler.SetProgress(r.scheduled())
	}
	if !r.state.Underway {
		if p.planner != nil {
			if err := r.plan(ctx, p.planner); err != nil {
				return err
			}
		}
		if p.starter != nil {
			p.starter.StartEpisode()
		}
		r.state.Underway = true
	}
	actions := p.batcher.ActBatch(r.envs.Obs())
	r.state.Steps += r.envs.Len()
	transitions, err := r.envs.Step(actions)
	if err != nil {
		return blame(err, actions)
	}
	if r.fault != nil {
		return r.fault
	}
	if err := p.batcher.ObserveBatch(transitions); err != nil {
		return err
	}
	if p.stager != nil && r.stagesPassed() > r.passed {
		r.passed = r.stagesPassed()
		p.stager.StartStage()
	}
	return nil
}

// blame recognises divergence in an action that an environment has refused.
func blame(err error, actions []float32) error {
	if slices.ContainsFunc(actions, func(a float32) bool { return math.IsNaN(float64(a)) }) {
		return fmt.Errorf("%w: the agent's action is NaN", agents.ErrDiverged)
	}
	return err
}

func (r *Run) plan(ctx context.Context, planner agents.Planner) error {
	before, err := r.snapshot()
	if err != nil {
		return err
	}
	interrupted := ctx.Err
	if r.config.Seconds > 0 {
		var cancel func()
		ctx, cancel = context.WithDeadline(ctx, r.started.Add(duration(r.config.Seconds)))
		defer cancel()
	}
	round, err := planner.Plan(r.watchRound(ctx), r.model, 1+r.spareSteps())
	r.state.Steps += round.Steps
	r.state.Exhausted = round.Last && ctx.Err() == nil
	r.uncut = nil
	if interrupted() != nil {
		r.uncut = before
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil // what it has found is still to be played
	}
	return err
}

func (r *Run) watchRound(ctx context.Context) context.Context {
	if r.planning == nil {
		return ctx
	}
	var told time.Time
	return agents.WatchRound(ctx, func(steps int) {
		if time.Since(told) < tickPeriod {
			return
		}
		told = time.Now()
		spent := Budget{len(r.state.Episodes), r.state.Steps + steps, told.Sub(r.started).Seconds()}
		r.planning(min(1, r.config.share(spent)), spent.Steps)
	})
}

func (r *Run) record(episode env.Episode) {
	r.addEpisode(episode, r.stageOf(episode.Index))
	r.fault = cmp.Or(r.fault, r.checkModel(episode), r.followCurriculum(episode.Index))
}

func (r *Run) addEpisode(episode env.Episode, stage int) {
	r.readClock()
	r.state.Underway = false
	if limit := r.config.Episodes; limit > 0 && len(r.state.Episodes) >= limit {
		// Several environments may end in the budget's last step. Those past it count for nothing.
		return
	}
	score, best := estimate(episode), math.NaN()
	if n := len(r.state.Episodes); n > 0 {
		best = r.state.Episodes[n-1].Best // r.best may be from before the run started again
	}
	if stage == ownStage && r.chance == nil {
		r.compete(episode, score)
		if score > best || math.IsNaN(best) {
			best = score
		}
	}
	r.state.Episodes = append(r.state.Episodes, Episode{
		Steps: r.state.Steps, Updates: r.updates(), Seconds: r.state.Seconds,
		Length: episode.Steps, Return: episode.Return, Score: score, Best: best, Stage: stage,
	})
}

func (r *Run) updates() int {
	if learner, ok := r.agent.(agents.Learner); ok {
		return learner.Updates()
	}
	return 0
}

func (r *Run) designs() bool {
	_, ok := env.As[env.Designer](r.model)
	return ok
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
