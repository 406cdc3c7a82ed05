//go:build slow

package twin

import "testing"

// The GAN here is a quarter as wide as the default, and takes a third of the steps.
func TestShiftsAtFullScale(t *testing.T) {
	s := DefaultSettings()
	s.Width, s.Steps, s.Rate = 256, 1000, 6e-4
	m := must(Train(t.Context(), simulate(3600, 0, 31), s, nil))
	trial := Trial{simulate(1000, 0, 32), []Push{{testForce, simulate(400, testForce, 33)}}, 38}
	blind := must(m.Sensitivity(t.Context(), trial))
	wantWithin(t, "pca's shift", blind.of(PCA).Responses[0].Shift, 2.6, 3.4)
	wantWithin(t, "gan's shift before any calibration", blind.of(GAN).Responses[0].Shift, 6, 14)
	wantWithin(t, "gan's Allan exponent", blind.of(GAN).AllanExponent, -0.57, -0.43)
	if faults := m.Training.Faults(); faults != nil {
		t.Error(faults)
	}
	must(0, m.Calibrate(t.Context(), simulate(200, testForce, 34), testForce))
	wantWithin(t, "matched's shift", must(m.Sensitivity(t.Context(), trial)).of(Matched).Responses[0].Shift, 9, 14)
}
