// Package analysis says what a shaking protocol does, and takes it to the laboratory.
//
// [Summarize] scores it beside the two-path baseline. [Summary.Report] shows its motion, its range and how it stands
// up to errors. [EstimateOmega] turns measured counts into a rotation rate, and [Summary.Export] makes a waveform and
// scores it again. Ω is in units of ω_r, and Fisher information in I_Sagnac.
package analysis
