// Package quick has the exponential and the logarithm to the precision of float32, which is all that a network's
// outputs have, for loops over a batch.
package quick

import "math"

const tableBits = 6

// Each table has an entry for each of 64 equal steps: 2ˣ for x from 0 to 1, and 1/x and ln x for x from 1 to 2.
var powers, inverses, logs [1 << tableBits]float64

func init() {
	for i := range powers {
		x := float64(i) / float64(len(powers))
		powers[i], inverses[i], logs[i] = math.Exp2(x), 1/(1+x), math.Log(1+x)
	}
}

const fractionBits = 52

// Exp returns eˣ, to a relative error below 10⁻⁹.
func Exp(x float64) float64 {
	if !(x*x < 700*700) {
		return math.Exp(x)
	}
	const step, rounder = math.Ln2 / (1 << tableBits), 3 << (fractionBits - 1)
	rounded := x*(1/step) + rounder // its last bits are now a whole number of steps
	steps, r := math.Float64bits(rounded), x-(rounded-rounder)*step
	power := math.Float64bits(powers[steps%(1<<tableBits)]) + steps>>tableBits<<fractionBits
	return math.Float64frombits(power) * (1 + r + r*r*(1./2+r*(1./6)))
}

// Log returns ln x, to an error below 10⁻⁹.
func Log(x float64) float64 {
	if !(x > 1e-300 && x < 1e300) {
		return math.Log(x)
	}
	const bias = 1023
	bits := math.Float64bits(x)
	i := bits >> (fractionBits - tableBits) % (1 << tableBits)
	r := math.Float64frombits(bits%(1<<fractionBits)|bias<<fractionBits)*inverses[i] - 1
	return float64(int(bits>>fractionBits)-bias)*math.Ln2 + logs[i] + (r + r*r*(-1./2+r*(1./3-r*(1./4))))
}
