package analysis

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/agents/twopath"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
)

// Rows returns the summary as a table, with its header first.
func (s *Summary) Rows() [][]string {
	rows := [][]string{{"read-out", "Fisher", "two-path", "Fisher ratio", "sensitivity ratio", "sensitivity / Bragg"}}
	times := func(ratio float64) string { return fmt.Sprint(roundTo3(ratio), "×") }
	for _, r := range s.Readings {
		row := []string{r.Label, report.Number(r.Fisher), "-", "-", "-", times(math.Sqrt(r.Fisher / Bragg))}
		if r.TwoPath != nil {
			row[2] = report.Number(r.TwoPath.Fisher)
			if ratio, ok := fisherRatio(r.Fisher, r.TwoPath); ok {
				row[3], row[4] = times(ratio), times(math.Sqrt(ratio))
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// fisherRatio has no value if the baseline's information is only rounding, as it is without a lattice.
func fisherRatio(fisher float64, baseline *twopath.Result) (ratio float64, ok bool) {
	return fisher / baseline.Fisher, baseline.Fisher > 1e-9
}

func roundTo3(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64) // it has just been formatted
	return rounded
}

// Caption says what the figures of Rows are for.
func (s *Summary) Caption() string {
	ph := s.Physics
	parts := []string{"Fisher information in I_Sagnac", s.Control(), fmt.Sprintf("depth %g", ph.Depth), fmt.Sprintf("σ_p = %g", ph.SigmaP), fmt.Sprintf("Ω₀ = %g", ph.Omega)}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	if ph.OmegaRange > 0 {
		parts = append(parts, fmt.Sprintf("%s over Ω₀ ± %g", ph.Over, ph.OmegaRange))
	}
	if ph.DepthError > 0 {
		parts = append(parts, fmt.Sprintf("%s over depths within ±%.4g%%", ph.Over, 100*ph.DepthError))
	}
	if ph.RejectTilt {
		parts = append(parts, "acceleration unknown")
	}
	caption := strings.Join(parts, "; ") + fmt.Sprintf(".\nQuantum bound %s; ideal Bragg interferometer %g. ", report.Number(s.Quantum), Bragg)
	if s.TwoPath == nil {
		return caption + "The two-path components do not fit this duration."
	}
	return caption + "Two-path works at its best Ω within a fringe."
}

// Control names the kind of shaking that the protocol was made with. It is empty if that is not known.
func (s *Summary) Control() string {
	return map[string]string{lattice.Discrete: "three actions", lattice.Continuous: "continuous control"}[s.control]
}

// SummaryJSON is a summary as commands print it. Figures are in I_Sagnac, and null where there is no baseline.
type SummaryJSON struct {
	Fisher           float64         `json:"fisher"`
	Readout          string          `json:"readout"`
	Control          string          `json:"control"`
	Resolved         float64         `json:"resolved_fisher"`
	Camera           float64         `json:"camera_fisher"`
	Orders           float64         `json:"orders_fisher"`
	Quantum          float64         `json:"quantum_fisher"`
	Bragg            float64         `json:"bragg_fisher"`
	TwoPath          *float64        `json:"two_path_fisher"`
	TwoPathOmega     *float64        `json:"two_path_omega"`
	FisherRatio      *float64        `json:"fisher_ratio"`
	SensitivityRatio *float64        `json:"sensitivity_ratio"`
	Populations      map[int]float64 `json:"populations"`
}

// JSON returns the summary's figures.
func (s *Summary) JSON() SummaryJSON {
	j := SummaryJSON{
		Fisher: s.Fisher, Readout: s.Physics.ReadoutName(), Control: s.Control(), Resolved: s.Resolved, Camera: s.Camera,
		Orders: s.Orders, Quantum: s.Quantum, Bragg: Bragg, Populations: map[int]float64{},
	}
	if s.TwoPath != nil {
		j.TwoPath, j.TwoPathOmega = &s.TwoPath.Fisher, &s.TwoPath.Omega
		if ratio, ok := fisherRatio(s.Fisher, s.TwoPath); ok {
			j.FisherRatio, j.SensitivityRatio = &ratio, new(math.Sqrt(ratio))
		}
	}
	for i, population := range s.Wave.Populations() {
		j.Populations[i-s.Wave.Reach] = population
	}
	return j
}
