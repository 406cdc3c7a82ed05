package kernel

// Rectify does x ← max(x, slope·x): a ReLU for slope 0, and a leaky one below 1.
func Rectify(x []float32, slope float32) {
	n := whole(len(x))
	rectify(x[:n], slope)
	rectifyPortable(x[n:], slope)
}

func rectifyPortable(x []float32, slope float32) {
	for i, v := range x {
		x[i] = max(v, slope*v)
	}
}

// RectifyGradient turns d from the gradient by Rectify's result y into the gradient by its argument.
func RectifyGradient(d, y []float32, slope float32) {
	n := whole(len(d))
	rectifyGradient(d[:n], y[:n], slope)
	rectifyGradientPortable(d[n:], y[n:], slope)
}

func rectifyGradientPortable(d, y []float32, slope float32) {
	slopes := [2]float32{slope, 1} // a table, since a branch would be mispredicted half of the time
	for i, v := range y[:len(d)] {
		d[i] *= slopes[bit(v > 0)]
	}
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// tanhTerms is Eigen's minimax fit tanh x ≈ x·P(x²)/Q(x²), from the highest power, and then the ends of the
// range outside which tanh rounds to ±1.
var tanhTerms = [12]float32{
	1.394553628e-8, 2.102733560e-5, 3.520756727e-3, 1.340216100e-1, 1,
	8.015776984e-7, 3.326951409e-4, 2.597254514e-2, 4.673548340e-1, 1,
	-8.01773357391357422, 8.01773357391357422,
}

// Tanh does x ← tanh x, within 5e-7.
func Tanh(x []float32) {
	// The odd end goes through the same arithmetic, so that a result does not depend on its place in x.
	n := whole(len(x))
	tanh(x[:n], &tanhTerms)
	if n < len(x) {
		var rest [Pad]float32
		copy(rest[:], x[n:])
		tanh(rest[:], &tanhTerms)
		copy(x[n:], rest[:])
	}
}

func tanhPortable(x []float32, t *[12]float32) {
	for i, v := range x {
		v = min(max(v, t[10]), t[11])
		s := v * v
		p := (((t[0]*s+t[1])*s+t[2])*s+t[3])*s + t[4]
		x[i] = v * p / ((((t[5]*s+t[6])*s+t[7])*s+t[8])*s + t[9])
	}
}

// TanhGradient turns d from the gradient by Tanh's result y into the gradient by its argument.
func TanhGradient(d, y []float32) {
	n := whole(len(d))
	tanhGradient(d[:n], y[:n])
	tanhGradientPortable(d[n:], y[n:])
}

func tanhGradientPortable(d, y []float32) {
	for i, v := range y[:len(d)] {
		d[i] -= v * v * d[i]
	}
}
