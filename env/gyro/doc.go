// Package gyro registers the gyroscope environments: an agent shakes an optical lattice, step by step, and earns
// Fisher information about rotation, in I_Sagnac.
//
//	Gyro-v0           the paper's wave packet, with momentum ideally resolved
//	GyroPlaneWave-v0  a plane wave, read out by its order populations
//	GyroLab-v0        the wave packet, read out by its order populations
//
// The actions 0, 1 and 2 are the rates φ̇ = −16, 0 and 16; under continuous control the action is φ̇ itself.
package gyro
