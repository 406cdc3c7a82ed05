package task

import (
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/registry"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
)

// Conditions are the env.* settings that every task has.
type Conditions struct {
	lattice.Apparatus
	Ranges
}

// Defaults returns a plane wave in a lattice of depth 10, with no belt.
func Defaults() Conditions {
	return Conditions{lattice.Apparatus{Depth: 10, BeltAcceleration: 3.2, BeltCycles: 1}, Ranges{Over: Mean}}
}

// A Problem is a task under its conditions, for a duration.
type Problem struct {
	Name string // of the task
	Task Task
	Conditions
	Duration float64

	own any // the task's settings
}

type entry struct {
	defaults settings.Group
	build    func(own any, c Conditions, duration float64) (Task, error)
}

var entries = registry.Of[entry]{Kind: "task"}

// Register makes a task known, under the name that a protocol's file gives it. The fields of conditions and of
// defaults are its env.* settings (see package settings). It panics if the name is taken.
func Register[S any](name string, conditions Conditions, defaults S,
	build func(s S, c Conditions, duration float64) (Task, error),
) {
	entries.Add(name, entry{
		defaults: settings.Group{conditions, defaults},
		build:    func(own any, c Conditions, duration float64) (Task, error) { return build(own.(S), c, duration) },
	})
}

// Names lists the registered tasks in order.
func Names() []string { return entries.Names() }

// Settings returns the default settings of a registered task.
func Settings(name string) (settings.Group, error) {
	e, err := entries.Lookup(name)
	return e.defaults, err
}

// ConditionsOf picks the conditions from a task's settings.
func ConditionsOf(settings settings.Group) Conditions { return settings[0].(Conditions) }

// New returns a registered task's problem, with values in place of the defaults. Their keys have no "env." prefix.
func New(name string, duration float64, values settings.Values) (Problem, error) {
	e, err := entries.Lookup(name)
	if err != nil {
		return Problem{}, err
	}
	resolved, err := settings.Apply(e.defaults, "env.", values)
	if err != nil {
		return Problem{}, err
	}
	p := Problem{Name: name, Conditions: ConditionsOf(resolved), Duration: duration, own: resolved[1]}
	if err := p.check(); err != nil {
		return Problem{}, err
	}
	p.Task, err = e.build(p.own, p.Conditions, duration)
	if err != nil {
		return p, err
	}
	return p, p.check()
}

func (p Problem) check() error {
	if p.OmegaRange > 0 && p.BeltSpeed == 0 {
		return input.Errorf("env.omega_range acts only through the belt, and env.belt_speed is 0")
	}
	if p.MeanField != 0 && p.Task != nil && p.Task.Start().Partner != nil {
		return input.Errorf("env.mean_field has no meaning for the task %s, which asks one linear evolution of two "+
			"states: under a mean field, each would feel its own density", p.Name)
	}
	return p.Check(p.Duration)
}

// Settings returns all of p's settings.
func (p Problem) Settings() settings.Group { return settings.Group{p.Conditions, p.own} }

// With returns p with some settings changed.
func (p Problem) With(values settings.Values) (Problem, error) {
	return New(p.Name, p.Duration, settings.Of(p.Settings()).With("", values))
}

// Nominal is p at its working point and depth alone.
func (p Problem) Nominal() Problem {
	p.OmegaRange, p.DepthError = 0, 0
	return p
}

// Sensor returns the task if it is one, and otherwise nil.
func (p Problem) Sensor() *Sensor {
	s, _ := p.Task.(*Sensor)
	return s
}

// WithSensor returns p with a change to a copy of its sensor, which its settings do not show.
func (p Problem) WithSensor(change func(s *Sensor)) Problem {
	s := *p.Sensor()
	change(&s)
	p.Task = &s
	return p
}

// Under returns a sensor's problem with another read-out.
func (p Problem) Under(r lattice.Readout) Problem {
	return p.WithSensor(func(s *Sensor) { s.Readout = r })
}

// Brief returns a sensor's problem with no figures for other read-outs than its own, at less cost.
// A large grid may then be scored in float32.
func (p Problem) Brief() Problem {
	return p.WithSensor(func(s *Sensor) { s.brief = true })
}

func (p Problem) brief() bool { return p.Sensor() != nil && p.Sensor().brief }

// Alone returns p with no nuisance, if it is a sensor's: the same dynamics, at less cost.
func (p Problem) Alone() Problem {
	if p.Sensor() == nil {
		return p
	}
	return p.WithSensor(func(s *Sensor) { s.Nuisances = nil })
}

// At returns a sensor's problem at another working point.
func (p Problem) At(workingPoint float64) Problem {
	*p.Parameter(p.Sensor().Parameter) = workingPoint
	return p
}

// WorkingPoint is the value of the parameter that a sensor measures.
func (p Problem) WorkingPoint() float64 { return *p.Parameter(p.Sensor().Parameter) }

// A Grid is a search's grid of states, and of cases.
type Grid struct {
	lattice.Grid
	Cases int // an odd count of points across each range of Ω and depth
}

// SearchGrid returns a fast grid that is fine enough to search on.
func (p Problem) SearchGrid(times lattice.TimeGrid) Grid {
	readout := lattice.Readout{Orders: true}
	if s := p.Sensor(); s != nil {
		readout = s.Readout
	}
	cases := p.omegaCases()
	if p.Over == Worst && p.SigmaP == 0 {
		cases *= 3 // a plane wave's orders can go quite dark, which makes narrow dips
	}
	return Grid{lattice.SearchGrid(p.Apparatus, readout, times), max(9, min(129, cases|1))}
}
