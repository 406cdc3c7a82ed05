package page

import (
	"regexp"
	"slices"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
)

// StudyFiles matches the files of the plots of a study and of a plane, before they are made.
var StudyFiles = regexp.MustCompile(`^(aliases\.|belt-(momentum|position)|schmidt-weights\.|the-two-path-loop\.|` +
	`final-(momentum-distribution|populations)\.|bayesian-reconstruction-|false-[a-z]+-from-|` +
	`(density|shaking)-(protocol|two-path)\.|(momentum|position)-along-|[a-z0-9-]+-against-)`)

// A study is one with the units that it is shown in.
type study struct {
	*analysis.Study
	scales
	units *protocol.Units
	belt  *analysis.BeltCheck // may be nil
}

// An Evaluation is what is known of a protocol before its study. Only the summary must be there.
type Evaluation struct {
	Summary    *analysis.Summary
	Belt       *analysis.BeltCheck
	Laboratory *analysis.Laboratory
	Plane      *analysis.Plane
	Units      *protocol.Units
	Command    string // that made the protocol
}

// Report returns the sections of the full report, and the plots among them that tell its story. A picture has no
// captions, so the titles of those name the control and the read-out.
func (e Evaluation) Report(s *analysis.Study) (sections []report.Section, main []report.Plot) {
	top := Headline(e.Summary)
	if warning := e.Belt.Warning(); warning != "" {
		top = append(top, report.Warning(warning))
	}
	if e.Laboratory != nil {
		top = append(top, Laboratory(e.Laboratory))
	}
	if e.Command != "" {
		top = append(top, report.Text("Made by: "+e.Command))
	}
	sections, main = study{s, scalesFor(e.Units), e.Units, e.Belt}.sections()
	sections = append([]report.Section{{Blocks: top}}, sections...)
	if e.Plane != nil {
		sections = append(sections, planeSection(e.Plane, e.Units))
	}
	return sections, main
}

func (st study) sections() (sections []report.Section, main []report.Plot) {
	s, units := st.Study, st.units
	motion, errors := st.motion(), st.robustness()
	main = []report.Plot{titled(motion[0], s.Control), motion[1].(report.Plot)}
	sections = []report.Section{{Title: "Motion", Blocks: motion}}
	if s.Subjects[0].Range == nil {
		main = append(main, st.finalPlots()[0].(report.Plot), st.depthErrorPlot())
		return append(sections, report.Section{Title: "Errors", Blocks: errors}), main
	}
	q, readout := sensedBy(s.Sensor(), units), s.Sensor().Readout.String()
	fisher, spread := st.fisherPlot(q), st.spreadPlot(q)
	return append(sections,
		report.Section{
			Title:  capital(q.Name),
			Blocks: slices.Concat(st.fingerprints(q), []report.Block{fisher}, st.aliases(q)),
		},
		report.Section{Title: "Estimation", Blocks: append(st.posteriors(q), spread)},
		report.Section{Title: "Errors", Blocks: errors},
		report.Section{Title: "False " + q.Name, Blocks: st.systematics(q)},
	), append(main, titled(fisher, readout), titled(spread, readout))
}

func titled(block report.Block, suffix string) report.Plot {
	plot := block.(report.Plot)
	plot.Title = scale{unit: suffix}.label(plot.Title)
	return plot
}

// each returns a series for each subject.
func (st study) each(x, y scale, curve func(s *analysis.Subject) analysis.Curve) (all []report.Series) {
	for _, s := range st.Subjects {
		all = append(all, series(s.Name, curve(s), x, y))
	}
	return all
}
