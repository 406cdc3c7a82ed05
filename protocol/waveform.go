package protocol

import (
	"context"
	"io"
	"math"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/si"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task/belt"
)

// A Waveform is a protocol as an instrument plays it: sampled, perhaps rounded, and linear between its samples.
// Its File holds that protocol and that belt, not those that it was made from.
type Waveform struct {
	File
	SampleRate float64   // in Hz
	Bits       int       // phases are multiples of 2π/2^Bits; 0 if they are not rounded
	Seconds    []float64 // the last is the exact duration, however short that makes the last interval
	BeltPhases []float64 // of the y lattice, −2·y(t)

	ripple float64 // the farthest that they are from those of the ideal motion, before rounding
}

// maxBits is the finest rounding of a waveform.
const maxBits = 48

// Sample returns the waveform of a file that has units, at a sample rate in Hz.
// Its belt is made anew, of the kind and depth that f.Belt has.
func (f File) Sample(ctx context.Context, rate float64, bits int) (*Waveform, error) {
	if f.Units == nil {
		return nil, input.Errorf("a waveform needs laboratory units, such as --atom Rb87 --wavelength 1064nm")
	}
	if bits < 0 || bits > maxBits {
		return nil, input.Errorf("a converter has from 1 to %d bits, not %d", maxBits, bits)
	}
	duration, recoil := f.Protocol.Duration(), f.Units.Recoil()
	intervals := math.Ceil(duration/recoil*rate - 1e-6)
	if !(intervals >= 2 && intervals < lattice.MaxRows) {
		return nil, input.Errorf("at %s, a protocol of %s has %.0f samples: a waveform holds from 3 to %d",
			si.Format(rate, "Hz"), si.Format(duration/recoil, "s"), intervals+1, lattice.MaxRows)
	}
	round := func(phase float64) float64 {
		if step := math.Ldexp(2*math.Pi, -bits); bits > 0 {
			phase = step * math.Round(phase/step)
		}
		return phase + 0 // no negative zero
	}
	if f.Problem.BeltSpeed == 0 {
		f.Belt = belt.Belt{}
	} else {
		var err error
		f.Belt, err = belt.Belt{Kind: f.Belt.Kind, Depth: f.Belt.Depth}.For(ctx, f.Problem)
		if err != nil {
			return nil, err
		}
	}
	n, ideal := int(intervals)+1, f.Problem.Belt(duration)
	w := &Waveform{File: f, SampleRate: rate, Bits: bits, Seconds: make([]float64, n), BeltPhases: make([]float64, n)}
	w.Protocol = lattice.Protocol{Times: make([]float64, n), Phases: make([]float64, n)}
	for i := range n {
		seconds := float64(i) / rate
		t := seconds * recoil
		y, _ := ideal.At(t)
		if i == n-1 {
			seconds, t, y = duration/recoil, duration, 0
		}
		phase := -2 * y
		if f.Belt.Kind == belt.Designed {
			phase = f.Belt.Phases.At(t)
		}
		w.Seconds[i], w.BeltPhases[i], w.ripple = seconds, round(phase), max(w.ripple, math.Abs(phase+2*y))
		w.Protocol.Times[i], w.Protocol.Phases[i] = t, round(f.Protocol.At(t))
	}
	w.Belt.Phases = lattice.Protocol{Times: w.Protocol.Times, Phases: w.BeltPhases}
	return w, nil
}

// frequencies returns φ̇/2π in Hz for the x and y lattices, from each sample to the next. The last are 0.
func (w *Waveform) frequencies() (x, y []float64) {
	x, y = make([]float64, len(w.Seconds)), make([]float64, len(w.Seconds))
	for i := range len(w.Seconds) - 1 {
		turn := 2 * math.Pi * (w.Seconds[i+1] - w.Seconds[i])
		x[i], y[i] = (w.Protocol.Phases[i+1]-w.Protocol.Phases[i])/turn, (w.BeltPhases[i+1]-w.BeltPhases[i])/turn
	}
	return x, y
}

func (w *Waveform) columns() (names []string, columns [][]float64) {
	x, y := w.frequencies()
	names = []string{"time_s", "phase", "phase_y", "frequency_hz", "frequency_y_hz"}
	return names, [][]float64{w.Seconds, w.Protocol.Phases, w.BeltPhases, x, y}
}

func (w *Waveform) writeNotes(out *table.Writer) {
	version := 1
	if w.needsBeltNotes() {
		version = formatVersion
	}
	w.File.writeNotes(out, w.Seconds, version)
	w.writeBeltNotes(out)
	out.Note("sample_rate_hz", w.SampleRate)
	if w.Bits > 0 {
		out.Note("bits", w.Bits)
	}
}

// Write saves the waveform as CSV, in seconds, radians and hertz.
func (w *Waveform) Write(to io.Writer) error {
	out := table.NewWriter(to)
	w.writeNotes(out)
	names, columns := w.columns()
	out.Columns(names, columns...)
	return out.Flush()
}
