package shaken

import (
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task/acceleration"
	"github.com/gyrogym/gyrogym/task/rotation"
	"github.com/gyrogym/gyrogym/task/transfer"
)

func init() {
	for _, r := range []Registration{{
		ID: "Gyro-v0", Task: rotation.Name, Duration: 31.25,
		Summary: "the paper's gyroscope: a wave packet, momentum ideally resolved",
	}, {
		ID: "GyroPlaneWave-v0", Task: rotation.Name, Duration: 31.25,
		Settings: settings.Values{"sigma_p": 0, "readout": "orders"},
		Summary:  "the gyroscope with a plane wave, read out by order populations",
	}, {
		ID: "GyroLab-v0", Task: rotation.Name, Duration: 31.25, Settings: settings.Values{"readout": "orders"},
		Summary: "the gyroscope with a wave packet, read out by order populations",
	}, {
		ID: "GyroDrawn-v0", Task: rotation.Name, Duration: 31.25,
		Settings: settings.Values{"sigma_p": 0, "readout": "orders", "depth_error": 0.1, "draw": true},
		Summary:  "the plane-wave gyroscope, at a depth that each episode draws unseen from 10 ± 10%",
	}, {
		ID: "Accel-v0", Task: acceleration.Name, Duration: 12.5, Settings: settings.Values{"observation": "full"},
		Summary: "an accelerometer with a wave packet, read out by order populations",
	}, {
		ID: "Splitter-v0", Task: transfer.Splitter, Duration: 1.875, DiscreteStep: 0.03125,
		Settings: settings.Values{"observation": "full"},
		Summary:  "a beam splitter: from the ground state to the momenta ±4",
	}, {
		ID: "Mirror-v0", Task: transfer.Mirror, Duration: 3.75, DiscreteStep: 0.0625,
		Settings: settings.Values{"observation": "full"},
		Summary:  "a mirror: the momenta +4 and −4 change places",
	}} {
		Register(r).BuiltIn = true
	}
}
