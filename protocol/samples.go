package protocol

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
)

// samples are a file's rows as they stand. Its columns and notes say some things twice, which shows damage.
type samples struct {
	*table.Table
	*notes
	inSeconds     bool
	times, phases []float64

	beltPhases, frequencies, beltFrequencies []float64 // each may be nil
}

func newSamples(t *table.Table, n *notes) *samples {
	s := &samples{Table: t, notes: n, inSeconds: t.Layout == 0, times: t.Columns[0], phases: t.Columns[1]}
	if s.inSeconds {
		s.beltPhases, s.frequencies, s.beltFrequencies = t.Columns[2], t.Columns[3], t.Columns[4]
	}
	return s
}

// lastRow is the row that a file ended with when it was written.
type lastRow struct {
	number      int
	time, phase float64
}

func (s *samples) writtenEnd() (end lastRow, known bool) {
	_, err := fmt.Sscanf(s.values["last_row"], lastRowFormat, &end.number, &end.time, &end.phase)
	return end, err == nil
}

// checkEnd refuses a file that is cut off. One with rows added, taken from the middle or changed is only edited.
func (s *samples) checkEnd() error {
	last := len(s.times) - 1
	if end, known := s.writtenEnd(); known {
		lostRows := last+1 < end.number && s.times[last] < end.time
		lostDigits := s.Tail != "" && strings.HasPrefix(fmt.Sprint(end.time, ",", end.phase), s.Tail) &&
			math.Abs(s.phases[last]-end.phase) > 1e-6
		if lostRows || lostDigits {
			return s.Errorf(last, "the file is cut off: it was written up to row %s "+
				"(if you shortened it on purpose, delete the note last_row)", s.values["last_row"])
		}
	}
	if s.beltFrequencies == nil && !s.has("sample_rate_hz") {
		return nil // not an export, so its last row may be any
	}
	for i, column := range s.Columns[2:] {
		if column != nil && math.Abs(column[last]) > 1e-6 {
			return s.Errorf(last, "the file is cut off: a waveform ends at rest, but its last %s is %g",
				strings.TrimSuffix(waveformLayout[2+i], "?"), column[last])
		}
	}
	return nil
}

// phaseSlack, in radians, allows for the digits that a spreadsheet or a script may have dropped.
const phaseSlack = 0.1

// unwrap restores the whole turns that the frequencies show to be missing from the phases.
func (s *samples) unwrap() (warnings []string, err error) {
	jump := s.wrappedAt()
	if s.frequencies != nil {
		turns, at := s.missingTurns()
		if at < 0 {
			floats.AddScaled(s.phases, 2*math.Pi, turns)
			return nil, nil
		}
		warnings = append(warnings, s.Errorf(at, "frequency_hz disagrees with phase, which is what is scored").Error())
	}
	if jump < 0 {
		return warnings, nil
	}
	doubt := s.Errorf(jump, "the phase jumps from %.4g to %.4g and stays within one turn, so it seems to be wrapped: "+
		"save it unwrapped", s.phases[jump-1], s.phases[jump])
	if s.has("sample_rate_hz") { // an export, whose samples are close
		return nil, input.Errorf("%w, or with the column frequency_hz as it was exported", doubt)
	}
	return append(warnings, doubt.Error()+", unless the lattice is meant to move so"), nil
}

// missingTurns returns how many each row lacks, or else the first row whose frequency no whole number explains.
func (s *samples) missingTurns() (turns []float64, at int) {
	turns = make([]float64, len(s.phases))
	for i := range len(turns) - 1 {
		missing := s.frequencies[i]*(s.times[i+1]-s.times[i]) - (s.phases[i+1]-s.phases[i])/(2*math.Pi)
		if !(2*math.Pi*math.Abs(missing-math.Round(missing)) <= phaseSlack) {
			return nil, i
		}
		turns[i+1] = turns[i] + math.Round(missing)
	}
	return turns, -1
}

// wrappedAt returns the first jump of over half a turn, in phases that fill most of one turn and no more; or else -1.
func (s *samples) wrappedAt() int {
	if span := floats.Max(s.phases) - floats.Min(s.phases); span < 1.5*math.Pi || span > 2*math.Pi+phaseSlack {
		return -1
	}
	for i := 1; i < len(s.phases); i++ {
		if math.Abs(s.phases[i]-s.phases[i-1]) > math.Pi+phaseSlack {
			return i
		}
	}
	return -1
}
