// Package analysis says what a shaking protocol does, as numbers. Package page turns them into tables and plots.
//
// [Summarize] scores a protocol of any task, and a sensor's beside the two-path baseline. [Summary.Study] follows its
// motion, its range and how it stands up to errors, and [Summary.Export] scores a waveform that was made from it.
// Values are in recoil units, and objectives in the task's.
package analysis
