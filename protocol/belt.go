package protocol

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/belt"
)

// needsBeltNotes reports whether the belt is another than that of format version 1: plain, and at env.depth.
func (w *Waveform) needsBeltNotes() bool {
	return w.Belt.Kind == belt.Designed || w.Belt.Kind == belt.Plain && w.Belt.Depth != w.Problem.Depth
}

func (w *Waveform) writeBeltNotes(out *table.Writer) {
	if w.Belt.Kind != "" {
		out.Note("belt", w.Belt.Kind)
	}
	if w.needsBeltNotes() {
		out.Note("belt_depth", w.Belt.Depth)
	}
	if w.Belt.Kind == belt.Designed {
		out.Note("belt_ripple", math.Ceil(100*w.ripple)/100)
	}
}

// notedBelt is what a waveform's notes say of its belt. An export that is silent has the plain one.
func (s *samples) notedBelt() (belt.Belt, error) {
	var b belt.Belt
	if !s.inSeconds {
		return b, nil
	}
	if s.beltPhases != nil || s.has("sample_rate_hz") {
		b.Kind = belt.Plain
	}
	kind := strings.ToLower(s.values["belt"])
	if s.version == 1 || s.version == 0 && kind != belt.Designed && kind != belt.Plain {
		return b, nil // any such notes are the user's own
	}
	b.Kind, b.Depth = cmp.Or(kind, b.Kind), s.number("belt_depth")
	if text := s.values["belt_depth"]; text != "" && b.Depth == 0 && text != "0" {
		return b, input.Errorf("%s: belt_depth is %q, not a number in recoil energies", s.Name, text)
	}
	if err := b.Check(); err != nil {
		return b, fmt.Errorf("%s: %w", s.Name, err)
	}
	return b, nil
}

// readBelt sets f.Belt, with the phases of phase_y if they are the belt in force. It refuses a waveform whose
// phase_y is neither that belt nor the one of its notes.
func (f *File) readBelt(s *samples, inForce task.Conditions) (err error) {
	f.Belt, err = s.notedBelt()
	if err != nil || s.beltPhases == nil {
		return err
	}
	times, duration := f.Protocol.Times, f.Protocol.Duration()
	tolerance := s.beltTolerance(f.Belt.Kind)
	phases, row := s.follow(inForce.Belt(duration), times, tolerance)
	if row < 0 {
		f.Belt.Phases = lattice.Protocol{Times: times, Phases: phases}
		return nil
	}
	noted := task.ConditionsOf(s.settings).Belt(duration)
	if _, row = s.follow(noted, times, tolerance); row >= 0 {
		y, _ := noted.At(times[row])
		return s.Errorf(row, "phase_y is %.7g, but the %s belt of the notes has %.7g ± %.2g: the file is cut off, or "+
			"was exported with another atom, wavelength or belt (give those, or delete phase_y)",
			s.beltPhases[row], f.Belt.Kind, -2*y, tolerance)
	}
	f.Warnings = append(f.Warnings, "the belt that is scored is not the one in the phase_y of "+s.Name)
	return nil
}

// beltTolerance is how far phase_y may be from the ideal motion.
func (s *samples) beltTolerance(kind string) float64 {
	tolerance := phaseSlack
	// Without the note last_row, a cut in the last few samples shows only as a belt that returns a little late.
	// A whole export ends at its exact duration, so only a file that ends on a sample needs so close a look.
	_, known := s.writtenEnd()
	periods := s.times[len(s.times)-1] * s.number("sample_rate_hz")
	if !known && periods > 0 && math.Abs(periods-math.Round(periods)) < 1e-6 {
		tolerance = 1e-5
	}
	if bits := s.number("bits"); bits > 0 {
		tolerance += math.Pi / math.Exp2(bits)
	}
	if ripple := s.number("belt_ripple"); kind == belt.Designed && ripple > 0 {
		tolerance += min(ripple, 1000)
	}
	return tolerance
}

// follow unwraps phase_y along an ideal motion. It returns the first row that strays from that motion, or else -1.
func (s *samples) follow(ideal lattice.Belt, times []float64, tolerance float64) (phases []float64, row int) {
	phases = make([]float64, len(times))
	var before float64
	for i, t := range times {
		y, _ := ideal.At(t)
		ripple := s.beltPhases[i] + 2*y
		turns := math.Round((ripple - before) / (2 * math.Pi))
		if math.Abs(ripple-2*math.Pi*turns) > tolerance {
			turns = math.Round(ripple / (2 * math.Pi)) // the samples are too far apart to follow the ripple
		}
		phases[i], before = s.beltPhases[i]-2*math.Pi*turns, ripple-2*math.Pi*turns
		if !(math.Abs(before) <= tolerance) {
			return nil, i
		}
	}
	return phases, -1
}
