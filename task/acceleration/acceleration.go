// Package acceleration registers the task "acceleration": an accelerometer along the lattice.
//
// Its objective is Fisher information about a, in units of I_MZ = (2T²)²: that of an ideal Mach-Zehnder diamond with
// the momenta ±4 that fills the duration T.
package acceleration

import (
	"math"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// Name is the task's.
const Name = "acceleration"

type settings struct {
	task.Detection
	RejectDepth bool `help:"score the information that is left when the depth is unknown too"`
}

func init() {
	conditions := task.Defaults()
	conditions.SigmaP = 0.1
	task.Register(Name, conditions, settings{Readout: "orders"}, build)
}

func build(s settings, c task.Conditions, duration float64) (task.Task, error) {
	scale := 2 * duration * duration
	sensor := task.Sensor{
		Parameter: lattice.Acceleration, Scale: scale, Unit: "I_MZ", Fringe: 2 * math.Pi / scale, Mirrors: 1,
		Bragg: 1.0 / 16, // the same diamond with a splitting of 2ħk, in place of 8ħk
	}
	if s.RejectDepth {
		sensor.Nuisances = []lattice.Parameter{lattice.Depth}
	}
	return s.Sensor(sensor, c.Apparatus)
}
