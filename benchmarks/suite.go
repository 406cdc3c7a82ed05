package benchmarks

import (
	"fmt"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/protocol"
)

// A Suite is a fixed list of tasks, with their budget, their seeds and the scales of their scores. Results can be
// compared only within one version, so a change to any of these makes a new one.
type Suite struct {
	Name    string
	Version int
	Steps   int // of each run
	Seeds   int // from 1
	Tasks   []Task
}

// A Task is an environment with its default settings.
type Task struct {
	Env    string
	Scales map[string]Scale // for each control
}

// A Scale has the scores that count as 0 and as 1.
type Scale struct{ Random, Record float64 }

// Of returns a scaled score.
func (s Scale) Of(score float64) float64 { return (score - s.Random) / (s.Record - s.Random) }

// ends1 are the scales of version 1: the record, and random's interquartile mean over each suite's own runs.
var ends1 = []struct {
	env, control        string
	record, quick, full float64
}{
	{"GyroPlaneWave-v0", protocol.Discrete, 61.72, 13.52, 14.93},
	{"GyroPlaneWave-v0", protocol.Continuous, 156.8, 10.6, 12.41},
	{"Gyro-v0", protocol.Discrete, 22.76, 6.002, 6.414},
	{"Gyro-v0", protocol.Continuous, 73.87, 4.876, 4.954},
	{"GyroLab-v0", protocol.Discrete, 0.2272, 0.03515, 0.04498},
	{"GyroLab-v0", protocol.Continuous, 6.568, 0.03415, 0.03737},
	{"GyroDrawn-v0", protocol.Discrete, 57.55, 3.786, 3.813},
	{"GyroDrawn-v0", protocol.Continuous, 147.3, 2.645, 2.663},
	{"Accel-v0", protocol.Discrete, 0.1346, 0.01826, 0.02644},
	{"Accel-v0", protocol.Continuous, 0.7435, 0.02464, 0.02958},
	{"Splitter-v0", protocol.Discrete, 0.9925, 0.6089, 0.6858},
	{"Splitter-v0", protocol.Continuous, 0.999986, 0.4374, 0.4854},
}

// Suites returns the suites, from the smallest.
func Suites() []Suite {
	quick := Suite{Name: "quick", Version: 1, Steps: 200_000, Seeds: 3}
	full := Suite{Name: "full", Version: 1, Steps: 1_000_000, Seeds: 5}
	for _, e := range ends1 {
		quick.add(e.env, e.control, Scale{e.quick, e.record})
		full.add(e.env, e.control, Scale{e.full, e.record})
	}
	return []Suite{quick, full}
}

func (s *Suite) add(env, control string, scale Scale) {
	if len(s.Tasks) == 0 || s.Tasks[len(s.Tasks)-1].Env != env {
		s.Tasks = append(s.Tasks, Task{env, map[string]Scale{}})
	}
	s.Tasks[len(s.Tasks)-1].Scales[control] = scale
}

// LookupSuite finds a suite by its name.
func LookupSuite(name string) (Suite, error) {
	var names []string
	for _, s := range Suites() {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Suite{}, input.Unknown("suite", name, names)
}

// ID is the name with the version, as in "quick-1".
func (s Suite) ID() string { return fmt.Sprint(s.Name, "-", s.Version) }
