// Package twin reads a weak force from time-of-flight images, by how they differ from a digital twin of the
// force-free experiment.
//
// [Train] learns the twin from force-free shots. [Model.Calibrate] takes shots under one known force.
// [Model.Score] gives each detector's signal q for new shots, and [Model.Sensitivity] compares the detectors by
//
//	S = √T₀ · σ₀ / |∂q/∂F|   in N/√Hz,
//
// where T₀ is the time of one cycle and σ₀ is the scatter of q without a force. Package shots reads the
// images, and package tof simulates them.
package twin
