package analysis

import (
	"context"
	"fmt"
	"math"

	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/task"
)

// An Export is a waveform's score, beside that of the protocol that it was made from.
type Export struct {
	Protocol *Summary
	Waveform *task.Result
	Belt     *BeltCheck // of the waveform; nil if it has none
	Warnings []string
}

// Export scores the waveform that was sampled from the summary's protocol, or from a biased one.
func (s *Summary) Export(ctx context.Context, w *protocol.Waveform) (*Export, error) {
	result, err := task.Score(ctx, w.Protocol, w.Problem)
	if err != nil {
		return nil, err
	}
	e := &Export{Protocol: s, Waveform: result, Warnings: []string{}}
	if e.Belt, err = CheckBelt(ctx, w.Problem, w.Belt); err != nil {
		return nil, err
	}
	if warning := e.Belt.Warning(); warning != "" {
		e.Warnings = append(e.Warnings, warning)
	}
	if change := result.Value()/s.Value() - 1; math.Abs(change) > 0.01 && s.Value() > 1e-9 {
		e.Warnings = append(e.Warnings, fmt.Sprintf("sampling and rounding change the %s by %+.1f%%: "+
			"a higher sample rate or more bits would keep it", s.Figures[0].Name, 100*change))
	}
	if len(s.Readings) == 0 {
		return e, nil
	}
	populations := s.Readings[len(s.Readings)-1]
	exported := result.Figure(populations.Key)
	if baseline := populations.TwoPath; baseline != nil && exported < 0.99*baseline.Value() {
		warning := fmt.Sprintf("from the order populations alone, this waveform gives %.4g %s, "+
			"less than the two-path baseline's %.4g", exported, s.Sensor().Unit, baseline.Value())
		if !populations.Own {
			warning += ": if populations are what you measure, design with env.readout = orders"
		}
		e.Warnings = append(e.Warnings, warning)
	}
	return e, nil
}

// JSON returns the figures before and after, as commands print them.
func (e *Export) JSON() map[string]any {
	s, own := e.Protocol, e.Protocol.Figures[0]
	object := map[string]any{own.Key: own.Value, "exported_" + own.Key: e.Waveform.Value(), "warnings": e.Warnings}
	if e.Belt != nil {
		object["belt"] = e.Belt
	}
	if sensor := s.Sensor(); sensor != nil {
		object[sensor.Parameter.Quantity().Key] = e.Waveform.WorkingPoint()
	}
	var readouts []map[string]any
	for _, r := range s.Readings {
		var baseline any
		if r.TwoPath != nil {
			baseline = r.TwoPath.Value()
		}
		readouts = append(readouts, map[string]any{
			"readout": r.String(), "fisher": r.Fisher, "exported_fisher": e.Waveform.Figure(r.Key),
			"two_path_fisher": baseline,
		})
		if r.Own {
			object["readout"], object["two_path_fisher"] = r.String(), baseline
		}
		object["readouts"] = readouts
	}
	return object
}
