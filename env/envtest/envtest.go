package envtest

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

// Check fails the test unless the registered environment passes [Verify], with its defaults and with each
// other choice of each setting that lists its choices.
func Check(t *testing.T, id string) {
	t.Helper()
	entry, err := env.Lookup(id)
	if err != nil {
		t.Fatal(err)
	}
	defaults, err := entry.Resolve(nil)
	if err == nil {
		_, err = entry.Resolve(settings.Of(defaults))
	}
	if err != nil {
		t.Fatalf("the default settings: %v", err)
	}
	variants := []settings.Values{nil}
	for _, field := range settings.Fields(defaults) {
		for _, choice := range field.Choices {
			if choice != fmt.Sprint(field.Value) {
				variants = append(variants, settings.Values{field.Key: choice})
			}
		}
	}
	for _, values := range variants {
		err := Verify(func() (env.Env, error) { return entry.New(values) })
		if err != nil && (values == nil || !input.Is(err)) { // a choice may be refused beside the other defaults
			t.Errorf("%s with the settings %v: %v", id, values, err)
		}
	}
}

// Verify plays random episodes in environments from build, and returns the first breach of the contract:
//
//   - the spaces are valid, observations lie within theirs, and rewards are finite;
//   - an episode ends within MaxSteps, and a step outside one returns [env.ErrEnded];
//   - an action outside the space returns [env.ErrAction] and changes nothing;
//   - a seed and the actions decide an episode, whatever was played before or elsewhere;
//   - a design stays as it was after later episodes.
//
// It closes the environments that it has built.
func Verify(build func() (env.Env, error)) (err error) {
	var envs [3]env.Env
	defer func() { err = errors.Join(err, env.Close(envs[:]...)) }()
	for i := range envs {
		e, err := build()
		if err != nil {
			return err
		}
		envs[i] = e
		if err := env.Freeze(e, env.Statistics(e)); err != nil {
			return err
		}
	}
	plain, used, bystander := envs[0], envs[1], envs[2]
	if err := checkSpec(plain.Spec()); err != nil {
		return err
	}
	if _, err := plain.Step(sample(plain.Spec().Action, stream(0))); !errors.Is(err, env.ErrEnded) {
		return fmt.Errorf("a step before Reset returned %v, not env.ErrEnded: env.TimeLimit sees to that",
			fmt.Sprint(err))
	}
	want, err := play(plain, 1, nil)
	if err != nil {
		return err
	}
	if _, err := play(used, 2, nil); err != nil {
		return err
	}
	for _, disturbance := range []struct {
		blame string
		act   func() error
	}{
		{"Reset leaves some state behind, or draws on randomness other than its seed", nil},
		{"instances share state", func() error { return stir(bystander) }},
		{"a refused action changed the state", func() error { return checkRefusals(used) }},
	} {
		got, err := play(used, 1, disturbance.act)
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(got, want) {
			return fmt.Errorf("the same seed and actions gave another episode: %s", disturbance.blame)
		}
	}
	return checkDesign(plain)
}

func checkSpec(spec env.Spec) error {
	switch action := spec.Action.(type) {
	case spaces.Discrete:
		if action.N < 1 {
			return fmt.Errorf("the action space %v is empty", action)
		}
	case spaces.Box:
		if !validBox(action) {
			return fmt.Errorf("the action space has the bounds %v and %v", action.Low, action.High)
		}
	default:
		return fmt.Errorf("the action space is %T, not spaces.Discrete or spaces.Box", action)
	}
	if !validBox(spec.Observation) {
		return fmt.Errorf("the observation space has the bounds %v and %v", spec.Observation.Low, spec.Observation.High)
	}
	if spec.MaxSteps < 1 {
		return fmt.Errorf("MaxSteps is %d: set it, or wrap the environment in env.TimeLimit", spec.MaxSteps)
	}
	return nil
}

func validBox(b spaces.Box) bool { return b.Dim() > 0 && len(b.High) == b.Dim() && b.Contains(b.Low) }

// play returns the steps of a random episode, its reset first. It calls disturb, if any, before each.
func play(e env.Env, seed uint64, disturb func() error) ([]env.Step, error) {
	spec, rng := e.Spec(), stream(seed)
	var steps []env.Step
	for step := (env.Step{Obs: e.Reset(seed)}); ; {
		step.Obs = slices.Clone(step.Obs)
		steps = append(steps, step)
		at := len(steps) - 1
		switch {
		case !spec.Observation.Contains(step.Obs),
			slices.ContainsFunc(step.Obs, func(x float32) bool { return !finite(float64(x)) }):
			return nil, fmt.Errorf("step %d: the observation %v is not finite and within its space", at, step.Obs)
		case !finite(step.Reward):
			return nil, fmt.Errorf("step %d: the reward is %v", at, step.Reward)
		case step.Done():
			if _, err := e.Step(sample(spec.Action, rng)); !errors.Is(err, env.ErrEnded) {
				return nil, fmt.Errorf("a step after the end returned %v, not env.ErrEnded: env.TimeLimit sees to that",
					fmt.Sprint(err))
			}
			return steps, nil
		case at >= spec.MaxSteps:
			return nil, fmt.Errorf("an episode outlasted MaxSteps, %d", spec.MaxSteps)
		}
		var err error
		if disturb != nil {
			if err = disturb(); err != nil {
				return nil, err
			}
		}
		if step, err = e.Step(sample(spec.Action, rng)); err != nil {
			return nil, fmt.Errorf("step %d: %w", at+1, err)
		}
	}
}

func stir(e env.Env) error {
	e.Reset(3)
	_, err := e.Step(sample(e.Spec().Action, stream(3)))
	return err
}

func checkRefusals(e env.Env) (err error) {
	space := e.Spec().Action
	valid := sample(space, stream(0))
	with := func(x float32) []float32 { return append([]float32{x}, valid[1:]...) }
	invalid := [][]float32{nil, append(with(valid[0]), 0), with(float32(math.NaN()))}
	switch space := space.(type) {
	case spaces.Discrete:
		invalid = append(invalid, with(-1), with(0.5), with(float32(space.N)))
	case spaces.Box:
		invalid = append(invalid, with(space.Low[0]-1), with(space.High[0]+1))
	}
	var action []float32
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the action %v caused a panic, not env.ErrAction: %v", action, cause)
		}
	}()
	for _, action = range slices.DeleteFunc(invalid, space.Contains) {
		if _, err := e.Step(action); !errors.Is(err, env.ErrAction) {
			return fmt.Errorf("the action %v returned %v, not env.ErrAction", action, fmt.Sprint(err))
		}
	}
	return nil
}

// checkDesign takes an environment whose episode has just ended.
func checkDesign(e env.Env) error {
	designer, ok := env.As[env.Designer](e)
	if !ok {
		return nil
	}
	if score := designer.Score(); !finite(score) {
		return fmt.Errorf("the episode's score is %v", score)
	}
	design := designer.Design()
	var before, after bytes.Buffer
	if err := design.Write(&before, ""); err != nil {
		return err
	}
	if _, err := play(e, 2, nil); err != nil {
		return err
	}
	if err := design.Write(&after, ""); err != nil {
		return err
	}
	if !bytes.Equal(before.Bytes(), after.Bytes()) {
		return errors.New("a later episode changed a design: Design must return a copy")
	}
	return nil
}

// Benchmark times a step of the registered environment under random actions, with its share of the resets.
func Benchmark(b *testing.B, id string, values settings.Values) {
	e, err := env.Make(id, values)
	if err != nil {
		b.Fatal(err)
	}
	defer func() {
		if err := env.Close(e); err != nil {
			b.Error(err)
		}
	}()
	var actions [1024][]float32
	rng := stream(0)
	for i := range actions {
		actions[i] = sample(e.Spec().Action, rng)
	}
	e.Reset(0)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		step, err := e.Step(actions[i%len(actions)])
		if err != nil {
			b.Fatal(err)
		}
		if step.Done() {
			e.Reset(uint64(i))
		}
	}
}

func stream(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func sample(space spaces.Space, rng *rand.Rand) []float32 {
	x := make([]float32, space.Dim())
	space.Sample(x, rng)
	return x
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
