package page

import (
	"fmt"
	"strings"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/report"
)

// A cause is how an imperfection is shown.
type cause struct {
	name, axis string
	scale
}

func (s scales) cause(of analysis.Imperfection) cause {
	return map[analysis.Imperfection]cause{
		analysis.Tilt:       {"tilt", "acceleration along x", s.tilt},
		analysis.Momentum:   {"initial momentum", "initial motion along x", s.momentum},
		analysis.DepthError: {"depth error", "error in the lattice depth", scale{"% of depth", 100}},
		analysis.Trap: {
			"a trap", "square of an unknown trap's frequency", scale{s.slow.unit + "²", s.slow.factor * s.slow.factor},
		},
		analysis.MeanField:      {"the mean field", "unknown mean field μ", s.slow},
		analysis.BandwidthError: {"bandwidth error", "error in the bandwidth", scale{"% of bandwidth", 100}},
		analysis.ResponseTime:   {"a slow actuator", "unknown response time 1/ω_c", s.brief},
	}[of]
}

// systematics shows what else reads as the sensed quantity.
func (st study) systematics(q sensed) []report.Block {
	slopes := report.Table{
		Header:  []string{"cause", "per"},
		Caption: fmt.Sprintf("The false %s, in %s, that each cause gives while it is small.", q.Symbol, q.unit),
	}
	for _, s := range st.Subjects {
		slopes.Header = append(slopes.Header, s.Name)
	}
	var plots []report.Block
	for i, systematic := range st.Subjects[0].Systematics {
		c := st.cause(systematic.Imperfection)
		caption := "What the best linear estimator reads when it takes this to be 0."
		if systematic.FirstOrder() {
			caption += " To first order: give a larger one as a setting, and score again."
		}
		plots = append(plots, report.Plot{
			Title: "False " + q.Name + " from " + c.name, X: c.scale.axis(c.axis), Y: q.axis("false " + q.Symbol),
			Caption: caption,
			Series: st.each(c.scale, q.scale, func(s *analysis.Subject) analysis.Curve {
				return s.Systematics[i].Curve
			}),
		})
		row := []string{c.name, c.unit}
		for _, s := range st.Subjects {
			row = append(row, q.text(s.Systematics[i].Slope/c.factor))
		}
		slopes.Rows = append(slopes.Rows, row)
		if systematic.Imperfection == analysis.Tilt {
			slopes.Caption += " " + st.leftByTilt()
		}
	}
	return append([]report.Block{slopes}, plots...)
}

func (st study) leftByTilt() string {
	var figures []string
	for _, s := range st.Subjects {
		figures = append(figures, s.Name+" "+number(s.LeftByTilt))
	}
	return fmt.Sprintf("The Fisher information that is left if the tilt must be estimated too, in %s: %s.",
		st.Sensor().Unit, strings.Join(figures, ", "))
}
