// Package protocol reads and writes a shaking protocol with what it was made for: as CSV in recoil units, and as a
// [Waveform] in a laboratory's [Units]. docs/files.md describes the formats.
package protocol
