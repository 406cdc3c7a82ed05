package train

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
)

// A Curriculum spends the first part of the budget under other settings of the environment, in equal stages.
type Curriculum struct {
	// Courses gives each setting its values, as in "sigma_p=0.005:0.02 reward=shaped". They are spread evenly over
	// the stages, between which a real number moves linearly, and after the last toward the environment's own.
	Courses string  `toml:"curriculum" help:"env.* settings of earlier stages, as sigma_p=0.005:0.02"`
	Share   float64 `toml:"curriculum_share" range:"(0,1)" help:"share of the budget that those stages take"`
	Stages  int     `toml:"curriculum_stages" range:"[0,100]" help:"how many there are; 0 is one for each value"`
}

const maxStages = 100

// curriculumKeys mean nothing without run.curriculum.
var curriculumKeys = []string{"run.curriculum_share", "run.curriculum_stages"}

// A course is the values that one setting takes, the last of which is the environment's own.
type course struct {
	key    string
	values []any
}

// at returns the value in one of so many stages, counted from 0.
func (c course) at(stage, stages int) any {
	place := stage * (len(c.values) - 1)
	value, rest := c.values[place/stages], place%stages
	from, isReal := value.(float64)
	if !isReal || rest == 0 {
		return value
	}
	to := c.values[place/stages+1].(float64)
	return report.Round(from+(to-from)*float64(rest)/float64(stages), 12) // so that it reads well
}

// stages returns the settings that each stage of the curriculum changes.
func (c Config) stages() ([]settings.Values, error) {
	courses, err := c.courses()
	if err != nil || courses == nil {
		return nil, err
	}
	longest := 0
	for _, course := range courses {
		longest = max(longest, len(course.values)-1)
	}
	if limit := cmp.Or(c.Stages, maxStages); longest > limit {
		return nil, input.Errorf("%d values need more than %d stages: see run.curriculum_stages", longest, limit)
	}
	stages := make([]settings.Values, cmp.Or(c.Stages, longest))
	for i := range stages {
		stages[i] = settings.Values{}
		for _, course := range courses {
			stages[i][course.key] = course.at(i, len(stages))
		}
	}
	return stages, nil
}

func (c Config) courses() (courses []course, err error) {
	environment, err := env.Lookup(c.Env)
	if err != nil {
		return nil, err
	}
	for word := range strings.FieldsSeq(c.Courses) {
		key, list, _ := strings.Cut(word, "=")
		key = strings.TrimPrefix(strings.ToLower(key), "env.")
		if key == "" || list == "" {
			return nil, input.Errorf("%q is not of the form KEY=VALUE:VALUE…; a space parts two settings", word)
		}
		if slices.ContainsFunc(courses, func(other course) bool { return other.key == key }) {
			return nil, input.Errorf("%s is given twice", key)
		}
		next := course{key: key}
		for text := range strings.SplitSeq(list, ":") {
			values, err := complete(environment.Resolve, c.EnvSettings.With("", settings.Values{key: text}))
			if err != nil {
				return nil, err
			}
			next.values = append(next.values, values[key])
		}
		next.values = append(next.values, c.EnvSettings[key])
		courses = append(courses, next)
	}
	return courses, nil
}

// ownStage stands for the environment's own settings. A curriculum's stages count from 1.
const ownStage = 0

// stageSettings returns all that the environment of a stage is built with.
func (r *Run) stageSettings(stage int) settings.Values {
	values := r.config.section("env.")
	if stage == ownStage {
		return values
	}
	return values.With("", r.stages[stage-1])
}

// readCurriculum refuses, before any work, a stage that could not be played.
func (r *Run) readCurriculum() (err error) {
	if r.stages, err = r.config.stages(); err != nil {
		return fmt.Errorf("run.curriculum: %w", err)
	}
	if r.stages != nil && r.plans {
		return input.Errorf("run.curriculum: %w: %s plans on one model, and cannot follow its stages",
			agents.ErrUnsupported, r.config.Agent)
	}
	own := r.model.Spec()
	for i := range r.stages {
		spec, err := env.Describe(r.config.Env, r.stageSettings(i+1))
		if err != nil {
			return fmt.Errorf("run.curriculum, stage %d: %w", i+1, err)
		}
		if !sameSpaces(own, spec) || spec.MaxSteps > own.MaxSteps {
			return input.Errorf("run.curriculum, stage %d: it may change neither what the agent observes, "+
				"nor its actions, nor make episodes longer", i+1)
		}
	}
	return nil
}

func sameSpaces(a, b env.Spec) bool {
	return a.Observation.Dim() == b.Observation.Dim() && reflect.DeepEqual(a.Action, b.Action)
}

// stageDue returns the stage of an episode that starts now.
func (r *Run) stageDue() int {
	stage := 1 + int(r.scheduled()/r.config.Share*float64(len(r.stages))+1e-9)
	if stage > len(r.stages) {
		return ownStage
	}
	return stage
}

// startEnvs builds the environments that the agent trains on.
func (r *Run) startEnvs() error {
	count, first, stage := agents.Batched(r.agent).Envs(), r.model, ownStage
	if r.stages != nil {
		stage = 1
		var err error
		if first, err = env.Make(r.config.Env, r.stageSettings(stage)); err != nil {
			return err
		}
		r.state.Stages = slices.Repeat([]int{stage}, count)
	}
	envs, err := env.Replicate(first, count, r.config.Env, r.stageSettings(stage))
	if err != nil && stage != ownStage {
		return errors.Join(err, env.Close(first))
	} else if err != nil {
		return err
	}
	r.envs = env.NewVector(envs, stream(r.config.Seed, trainingStream).Uint64())
	r.envs.OnEpisode = r.record
	return nil
}

// stageOf returns the stage that environment i is in.
func (r *Run) stageOf(i int) int {
	if r.stages == nil {
		return ownStage
	}
	return r.state.Stages[i]
}

// enterStage puts environment i, which is between episodes, in a stage.
func (r *Run) enterStage(i, stage int) error {
	if r.stageOf(i) == stage {
		return nil
	}
	e, err := env.Make(r.config.Env, r.stageSettings(stage))
	if err != nil {
		return err
	}
	r.state.Stages[i] = stage
	return r.envs.Replace(i, e)
}

// followCurriculum moves an environment whose episode has ended to the stage that is due. Those that end in one
// step move together.
func (r *Run) followCurriculum(i int) error {
	if r.stages == nil {
		return nil
	}
	if r.dueAt != r.state.Steps {
		r.due, r.dueAt = r.stageDue(), r.state.Steps
	}
	return r.enterStage(i, r.due)
}

// stagesPassed counts those that every environment has left behind.
func (r *Run) stagesPassed() int {
	passed := len(r.stages)
	for _, stage := range r.state.Stages {
		if stage != ownStage {
			passed = min(passed, stage-1)
		}
	}
	return passed
}
