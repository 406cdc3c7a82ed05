package protocol

import (
	"fmt"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
)

// Biased returns a sensor's protocol with its whole response moved by a bias, and the working point with it.
// The bias is in recoil units, or has a unit as for [ParseQuantity]. Errors call it what.
func (f File) Biased(what, text string) (File, error) {
	sensor := f.Problem.Sensor()
	if sensor == nil {
		return f, input.Errorf("%s: the task %s has no working point", what, f.Problem.Name)
	}
	quantity := sensor.Parameter.Quantity()
	bias, err := ParseQuantity(what, text, quantity.Dimension, f.Units)
	if err != nil {
		return f, err
	}
	moved, err := f.Problem.With(settings.Values{quantity.Key: report.Round(f.Problem.WorkingPoint()+bias, 12)})
	if err == nil {
		f.Protocol, err = f.Protocol.Biased(f.Problem.Apparatus, sensor.Parameter, bias)
	}
	if err != nil {
		return f, fmt.Errorf("%s: %w", what, err)
	}
	f.Problem = moved
	return f, nil
}
