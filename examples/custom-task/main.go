// Custom-task is the gyrogym command line with one more task: sense the depth of the lattice.
//
//	go run ./examples/custom-task train --env Depth-v0 --agent grape
package main

import (
	"math"

	"github.com/gyrogym/gyrogym/cli"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// The task's own env.* settings. Those of the apparatus and of an episode come with every task.
type settings struct{ task.Detection }

func init() {
	conditions := task.Defaults()
	conditions.SigmaP = 0.05
	task.Register("depth", conditions, settings{task.Detection{Readout: "orders"}}, newDepthSensor)
	shaken.Register(shaken.Registration{ID: "Depth-v0", Task: "depth", Duration: 6, Summary: "sense the depth"})
}

func main() { cli.Main() }

func newDepthSensor(s settings, c task.Conditions, duration float64) (task.Task, error) {
	if c.Depth == 0 {
		return nil, task.Errorf("env.depth: there must be a lattice to sense")
	}
	// A unit of depth moves the energy of an atom at the bottom of a site, and of one at the top, apart by 1.
	// An equal superposition of the two would have the information T², which no protocol can exceed.
	sensor := task.Sensor{Parameter: lattice.Depth, Scale: duration, Unit: "T²", Fringe: 2 * math.Pi / duration}
	return s.Sensor(sensor, c.Apparatus)
}
