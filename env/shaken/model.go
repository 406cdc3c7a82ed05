package shaken

import (
	"math"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

// Episode is the env.* settings that shape the search for a protocol, and say nothing of a finished one.
type Episode struct {
	Control     string  `choices:"discrete,continuous" help:"three rates, or any rate between them"`
	Duration    float64 `range:"(0,1000]" si:"time" help:"length of an episode, in 1/ω_r"`
	Steps       int     `range:"[0,20000]" help:"steps in a protocol; 0 keeps their usual length, such as 0.25"`
	Split       int     `range:"[0,100]" or:"steps" help:"or: the parts that each usual step is cut into"`
	Echo        string  `choices:"none,rates,phase" help:"an agent chooses half, and this is then played backwards"`
	Rate        float64 `range:"(0,100]" si:"frequency" help:"the largest |φ̇|, in ω_r"`
	Observation string  `choices:"paper,full" help:"the paper's 9 features, or 47 with the time and the coherences"`
	Reward      string  `choices:"terminal,shaped" help:"the objective at the end, or the change of a potential"`
	QPoints     int     `toml:"q_points" range:"[0,16384]" grid:"true" help:"search grid's quasimomenta; 0 chooses"`
	Orders      int     `range:"[0,129]" grid:"true" help:"search grid's momentum orders, at least 13; 0 chooses"`
	Cases       int     `range:"[0,129]" grid:"true" help:"search grid's points across a range, made odd; 0 chooses"`

	Draw          bool `help:"each episode draws its depth and Ω from their ranges, in place of averaging"`
	ObserveDraw   bool `help:"the agent also observes that draw"`
	ObservedAtoms int  `range:"[0,1e9]" help:"if not 0, it observes the counts of so many atoms, with shot noise"`

	discreteStep float64
}

// Needs says which settings, of an episode or of a task, act only beside others.
func (Episode) Needs() settings.Needs {
	return settings.Needs{
		"belt_acceleration": "belt_speed", "belt_cycles": "belt_speed",
		"over": "omega_range|depth_error", "cases": "omega_range|depth_error",
		"q_points": "sigma_p", "readout": "resolution=0",
	}
}

// A Model is all that decides an environment. Planners find it in the environment's Spec.
type Model struct {
	Problem task.Problem
	Episode
	Units *protocol.Units // nil if no atom and wavelength are known
}

// TimeGrid returns the steps of an episode.
func (m Model) TimeGrid() lattice.TimeGrid {
	times := lattice.TimeGrid{Steps: m.Steps, Rate: m.Rate, Discrete: m.Control == protocol.Discrete}
	if m.Steps == 0 {
		usual := 0.0625
		if times.Discrete {
			usual = m.discreteStep
		}
		usual /= float64(max(1, m.Split))
		times.Steps = max(1, int(math.Round(m.Duration/usual)))
		if m.Units != nil { // a run without them may have been stored with the nearest count
			times.Steps = lattice.EvenSteps(m.Duration, usual)
		}
	}
	times.Step = m.Duration / float64(times.Steps)
	return times
}

// Echoes reports whether an agent chooses only the first half of a protocol.
func (m Model) Echoes() bool { return m.Echo == "rates" || m.Echo == "phase" }

// Grid returns the grid that episodes are simulated on.
func (m Model) Grid() task.Grid {
	grid := m.Problem.SearchGrid(m.TimeGrid())
	grid.Reach = max(grid.Reach, observedReach)
	if m.Cases > 0 {
		grid.Cases = max(3, m.Cases|1)
	}
	if m.QPoints > 0 {
		grid.Points = m.QPoints
	}
	if m.Orders > 0 {
		grid.Reach = m.Orders / 2
	}
	return grid
}

// maxAmplitudes bounds a state, and so the memory and time of a step.
const maxAmplitudes = 4 << 20

func (m Model) check() error {
	if m.Units != nil && m.Units.Cycle > 0 {
		if err := m.Units.CheckCycle(m.Units.Cycle, m.Duration); err != nil {
			return err
		}
	}
	grid := m.Grid()
	if grid.Reach < observedReach {
		return input.Errorf("env.orders: %d is fewer than the %d that an agent observes", m.Orders, 2*observedReach+1)
	}
	if err := m.checkDraw(); err != nil {
		return err
	}
	if m.Draw {
		m.Problem = m.Problem.Nominal() // an episode has one case
	}
	return m.checkSize(grid)
}

// CheckSize refuses a model that is too large to search over all its cases at once.
func (m Model) CheckSize() error { return m.checkSize(m.Grid()) }

func (m Model) checkSize(grid task.Grid) error {
	amplitudes := max(grid.Points, 16) * (2*grid.Reach + 1)
	for _, width := range []float64{m.Problem.OmegaRange, m.Problem.DepthError} {
		if width > 0 {
			amplitudes *= grid.Cases
		}
	}
	if amplitudes > maxAmplitudes {
		return input.Errorf("a state would have %d amplitudes, past the limit of %d: lower env.q_points, env.orders, "+
			"env.cases or env.duration, or coarsen env.resolution", amplitudes, maxAmplitudes)
	}
	return nil
}
