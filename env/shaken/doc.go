// Package shaken is the environment in which an agent shakes an optical lattice, step by step, and earns the objective
// of a task. [Register] makes one for any task, and these are built in:
//
//	Gyro-v0           rotation: the paper's wave packet, with momentum ideally resolved
//	GyroPlaneWave-v0  rotation: a plane wave, read out by its order populations
//	GyroLab-v0        rotation: the wave packet, read out by its order populations
//	GyroDrawn-v0      rotation: the plane wave, at a depth that each episode draws
//	Accel-v0          acceleration: the wave packet, read out by its order populations
//	Splitter-v0       from the ground state to the momenta ±4
//	Mirror-v0         from +4 to −4, and back
//
// The actions 0, 1 and 2 are the rates φ̇ = −16, 0 and 16; under continuous control the action is φ̇ itself.
package shaken
