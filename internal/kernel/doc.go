// Package kernel holds all of the project's vector code.
//
// Each kernel is written once in the nested module gen, which emits it for AVX-512, for AVX2 with FMA and for NEON,
// and once in plain Go, as its portable twin. The best level that the processor has is chosen at start-up;
// GYROGYM_KERNEL=avx2 or portable asks for a lower one. Levels agree to rounding, not to the bit.
//
// The files FAMILY_amd64.*, FAMILY_arm64.* and FAMILY_other.go are generated: run go generate here.
package kernel

//go:generate go run -C gen .
