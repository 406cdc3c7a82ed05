package gyro

import (
	"math"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
)

// Settings are the env.* keys of a gyroscope.
type Settings struct {
	lattice.Physics
	Control     string  `choices:"discrete,continuous" help:"three rates, or any rate between them"`
	Duration    float64 `range:"(0,1000]" help:"length of an episode, in 1/ω_r"`
	Steps       int     `range:"[0,20000]" help:"steps in an episode; 0 makes each 0.25 long, or 0.0625 under continuous control"`
	Rate        float64 `range:"(0,100]" help:"the largest |φ̇|, in ω_r"`
	Observation string  `choices:"paper,full" help:"the paper's 9 features, or 47 with the time, 13 populations and their coherences"`
	Reward      string  `choices:"terminal,shaped" help:"the objective at the end, or the change of a potential that ends as the objective"`
	QPoints     int     `toml:"q_points" range:"[0,16384]" help:"quasimomenta of the steering grid; 0 chooses"`
	Orders      int     `range:"[0,129]" help:"momentum orders of the steering grid, at least 13; 0 chooses"`
	Cases       int     `range:"[0,129]" help:"points of the steering grid across each range of Ω and depth, rounded up to odd; 0 chooses"`
}

// Defaults returns the settings of Gyro-v0.
func Defaults() Settings {
	return Settings{Physics: lattice.Paper(), Control: "discrete", Duration: 31.25, Rate: 16, Observation: "paper", Reward: "terminal"}
}

func init() {
	build := func(s Settings) (env.Env, error) { return New(s) }
	planeWave, lab := Defaults(), Defaults()
	planeWave.SigmaP, planeWave.Readout, lab.Readout = 0, lattice.Orders, lattice.Orders
	env.Register("Gyro-v0", Defaults(), build).Summary = "the paper's gyroscope: a wave packet, momentum ideally resolved"
	env.Register("GyroPlaneWave-v0", planeWave, build).Summary = "the gyroscope with a plane wave, read out by order populations"
	env.Register("GyroLab-v0", lab, build).Summary = "the gyroscope with a wave packet, read out by order populations"
}

// Clock returns the steps of an episode.
func (s Settings) Clock() lattice.Clock {
	clock := lattice.Clock{Steps: s.Steps, Rate: s.Rate, Discrete: s.Control == "discrete"}
	if perTime := 16.0; s.Steps == 0 {
		if clock.Discrete {
			perTime = 4
		}
		clock.Steps = max(1, int(math.Round(s.Duration*perTime)))
	}
	clock.Step = s.Duration / float64(clock.Steps)
	return clock
}

// Grid returns the grid that episodes are simulated on.
func (s Settings) Grid() lattice.Grid {
	grid := lattice.SteeringGrid(s.Physics, s.Clock())
	grid.Reach = max(grid.Reach, observedReach)
	if s.Cases > 0 {
		grid.Cases = max(3, s.Cases|1)
	}
	if s.QPoints > 0 {
		grid.Points = s.QPoints
	}
	if s.Orders > 0 {
		grid.Reach = s.Orders / 2
	}
	return grid
}

// maxAmplitudes bounds a state, and so the memory and time of a step.
const maxAmplitudes = 4 << 20

func (s Settings) check() error {
	if err := settings.Check(s, "env."); err != nil {
		return err
	}
	if err := s.Check(s.Duration); err != nil {
		return err
	}
	grid := s.Grid()
	if grid.Reach < observedReach {
		return input.Errorf("env.orders: %d is fewer than the %d that an agent observes", s.Orders, 2*observedReach+1)
	}
	amplitudes := max(grid.Points, 16) * (2*grid.Reach + 1)
	for _, width := range []float64{s.OmegaRange, s.DepthError} {
		if width > 0 {
			amplitudes *= grid.Cases
		}
	}
	if amplitudes > maxAmplitudes {
		return input.Errorf("a state would have %d amplitudes, past the limit of %d: lower env.q_points, env.orders, env.cases or env.duration, or coarsen env.resolution", amplitudes, maxAmplitudes)
	}
	return nil
}
