// Package rotation registers the task "rotation": a gyroscope, whose atoms a belt carries out and back along y.
//
// Its objective is Fisher information about Ω, in units of I_Sagnac = 6400²: that of an ideal diamond with the
// momenta ±4 and waits of 5. The defaults are those of "How to Train Your Gyro: Reinforcement Learning for Rotation
// Sensing with a Shaken Optical Lattice".
package rotation

import (
	"math"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// Name is the task's.
const Name = "rotation"

type settings struct {
	task.Detection
	RejectTilt  bool `help:"score the information that is left when the acceleration along x is unknown too"`
	RejectDepth bool `help:"score the information that is left when the depth is unknown too"`
}

func init() {
	conditions := task.Defaults()
	conditions.SigmaP, conditions.BeltSpeed = 0.1, 8
	task.Register(Name, conditions, settings{Readout: "momentum"}, build)
}

func build(s settings, c task.Conditions, duration float64) (task.Task, error) {
	sensor := task.Sensor{
		Parameter: lattice.Rotation, Scale: 6400, Unit: "I_Sagnac",
		Fringe: 2,        // without a belt, the whole range of Ω looks alike
		Bragg:  1.0 / 16, // the same diamond with a splitting of 2ħk, in place of 8ħk
	}
	if c.BeltSpeed > 0 {
		sensor.Fringe = 2 * math.Pi / (4 * c.Belt(duration).Swept(duration))
		sensor.Mirrors = 2 * c.BeltCycles // the areas add only if the paths go round once in each cycle of the belt
	}
	if s.RejectTilt {
		sensor.Nuisances = append(sensor.Nuisances, lattice.Acceleration)
	}
	if s.RejectDepth {
		sensor.Nuisances = append(sensor.Nuisances, lattice.Depth)
	}
	return s.Sensor(sensor, c.Apparatus)
}
