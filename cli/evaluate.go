package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"runtime/debug"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/analysis/full2d"
	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/train"
)

type evaluateCmd struct {
	protocolFlags
	Report  string `placeholder:"FILE.html" help:"Write the full report, with its plots as CSV and SVG in FILE-data/."`
	Picture string `placeholder:"FILE.png" help:"Write the report's four main plots as one picture."`
	overwriteFlag

	AtDepth *float64 `placeholder:"V" help:"For a run with env.draw: also play its policy at this depth."`
	Save    string   `placeholder:"FILE.csv" help:"For such a run: write its protocol at --at-depth, or at env.depth."`

	Atoms *float64 `placeholder:"N" help:"${atomsHelp}"`
	simulateFlags

	Full2D bool `name:"full-2d" help:"Also solve a gyroscope in 2D, with a real lattice as the belt."`
	beltFlags
	BeltSigmaP float64 `name:"belt-sigma-p" placeholder:"S" help:"${beltSigmaHelp}"`
	Finer      bool    `help:"For --full-2d: halve the time step and keep more Schmidt terms, to check convergence."`
}

func (*evaluateCmd) Help() string {
	return `It prints the converged score under each read-out, beside the two-path interferometer's. Examples:

	gyrogym evaluate run
	gyrogym evaluate drawn-run --report policy.html --at-depth 10.5 --save deep.csv
	gyrogym evaluate best.csv --atom Rb87 --wavelength 1064nm --report protocol.html
	gyrogym evaluate best.csv --full-2d --omega 2e-4`
}

// An evaluation is what evaluate shows of a protocol. Each part after the summary is there only if it applies.
type evaluation struct {
	page.Evaluation
	policy      *policyResult
	systematics []analysis.Systematic
	advice      advice
}

func (c *evaluateCmd) Run(ctx context.Context, con *console) error {
	if err := c.check(); err != nil {
		return err
	}
	isRun := train.Exists(c.Protocol)
	if isRun {
		if done, err := c.showOtherRun(ctx, con); done || err != nil {
			return err
		}
	}
	if c.Save != "" || c.AtDepth != nil {
		return errNoDraws
	}
	p, err := c.loadForShots(con)
	if err != nil {
		return err
	}
	if _, err := c.rehearsal(c.atoms(p), p.Units); err != nil {
		return err
	}
	e, err := c.evaluate(ctx, con, p)
	if err != nil {
		return err
	}
	if isRun {
		if e.policy, err = c.policyBeside(ctx, con, p); err != nil {
			return err
		}
	}
	if err := c.write(ctx, con, p, e); err != nil {
		return err
	}
	return con.result(e.object(), func(w io.Writer) { c.print(w, e) })
}

func (c *evaluateCmd) check() error {
	if !c.Full2D && (c.BeltSigmaP != 0 || c.Finer) {
		return input.Errorf("--belt-sigma-p and --finer need --full-2d")
	}
	if c.Atoms != nil {
		if err := lab.CheckAtoms(*c.Atoms); err != nil {
			return err
		}
	}
	counts, err := c.checkRehearsal(c.outputs())
	if err != nil {
		return err
	}
	guard := c.outputs()
	guard.Overwrite = guard.Overwrite && !(c.Frames && c.Report+c.Picture == "") // the folder is its only output
	return guard.Check(append(plannedPage(c.Report, page.StudyFiles),
		output.File{Path: c.Picture, Kind: output.Picture}, counts)...)
}

func (c *evaluateCmd) outputs() output.Guard { return c.guard(c.Protocol, c.path(), c.Apparatus) }

// loadForShots loads the protocol with --atoms in force, and refuses the flags that have no bearing on it.
func (c *evaluateCmd) loadForShots(con *console) (*loadedProtocol, error) {
	c.shotAtoms = c.Atoms
	p, err := c.load(con)
	if err != nil {
		return nil, err
	}
	if err := c.choose(con, p); err != nil {
		return nil, err
	}
	p.Belt.SigmaP = c.BeltSigmaP
	sensor := p.Problem.Sensor()
	sensitivity := sensor != nil && p.Units != nil
	switch {
	case c.Cycle != "" && !sensitivity:
		return nil, input.Errorf("--cycle is for a sensor's sensitivity, which needs --atom and --wavelength")
	case c.Atoms != nil && sensor != nil && sensor.Atoms > 0:
		p.Problem, err = p.Problem.With(map[string]any{"atoms": *c.Atoms})
	case c.Atoms != nil && !sensitivity && c.Simulate == "":
		return nil, input.Errorf("--atoms is for --simulate, or a sensor's sensitivity with --atom and --wavelength")
	}
	if c.Full2D && err == nil {
		err = full2d.Suits(p.Problem)
	}
	return p, err
}

func (c *evaluateCmd) atoms(p *loadedProtocol) float64 {
	if c.Atoms != nil {
		return *c.Atoms
	}
	return lab.AtomsOf(p.Problem)
}

func (c *evaluateCmd) evaluate(ctx context.Context, con *console, p *loadedProtocol) (e evaluation, err error) {
	e.Units, e.Command = p.Units, p.Command
	if e.Summary, err = p.summarize(ctx); err != nil {
		return e, err
	}
	if e.Belt, err = analysis.CheckBelt(ctx, p.Problem, p.Belt); err != nil {
		return e, err
	}
	if warning := e.Belt.Warning(); warning != "" {
		con.warn(warning)
	}
	e.advice = advise(e.Summary, p.Units, c.rateLimit(p))
	if p.Units != nil {
		if e.Laboratory, err = e.Summary.In(p.Units, c.atoms(p), p.Units.Cycle); err != nil {
			return e, err
		}
	}
	if con.json {
		if e.systematics, err = e.Summary.Systematics(ctx); err != nil {
			return e, err
		}
	}
	if c.Full2D {
		e.Plane, err = c.solvePlane(ctx, con, e.Summary, e.Belt)
	}
	return e, err
}

func (c *evaluateCmd) solvePlane(
	ctx context.Context, con *console, summary *analysis.Summary, belt *analysis.BeltCheck,
) (*analysis.Plane, error) {
	s := full2d.Settings{Belt: belt.Belt}
	if c.Finer {
		s.Step, s.Tolerance = full2d.DefaultStep/2, full2d.DefaultTolerance/10
	}
	bar := con.progress("2D")
	solved, err := full2d.Solve(ctx, summary.Protocol, summary.Problem, s, bar.set)
	bar.close()
	if err != nil {
		return nil, err
	}
	return summary.Beside(ctx, solved)
}

// write saves the report, the picture and the counts, as far as they were asked for.
func (c *evaluateCmd) write(ctx context.Context, con *console, p *loadedProtocol, e evaluation) error {
	counts, err := c.simulate(ctx, con, p)
	if err != nil || c.Frames && c.Report+c.Picture == "" {
		return err
	}
	if c.Report == "" && c.Picture == "" {
		return c.outputs().Write(ctx, counts)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(300)) // hundreds of short simulations leave much garbage
	bar := con.progress("report")
	study, err := e.Summary.Study(ctx, bar.set)
	bar.close()
	if err != nil {
		return err
	}
	sections, main := e.Report(study)
	title := "Protocol " + filepath.Base(c.Protocol)
	full := report.Page{Title: title, Subtitle: shell.Join(con.command), Sections: sections}
	draw := func(w io.Writer) error { return report.WritePNG(w, main...) }
	picture := output.File{Path: c.Picture, Kind: output.Picture, Write: draw}
	return writePage(ctx, c.outputs(), c.Report, full, picture, counts)
}

func (e evaluation) object() map[string]any {
	object := e.Summary.JSON()
	if e.systematics != nil {
		slopes := map[analysis.Imperfection]number{}
		for _, s := range e.systematics {
			slopes[s.Imperfection] = number(s.Slope)
		}
		object["false_"+e.Summary.Sensor().Parameter.Quantity().Key+"_per"] = slopes
	}
	if e.Belt != nil {
		object["belt"] = e.Belt
	}
	if e.Laboratory != nil {
		object["laboratory"] = e.Laboratory.JSON()
	}
	if e.Plane != nil {
		object["full_2d"] = e.Plane.JSON()
	}
	maps.Copy(object, e.policy.object())
	e.advice.addTo(object)
	return object
}

func (c *evaluateCmd) print(w io.Writer, e evaluation) {
	printCaptioned(w, page.Summary(e.Summary))
	printTable(w, page.Populations(e.Summary))
	fmt.Fprintln(w)
	if e.Laboratory != nil {
		printCaptioned(w, page.Laboratory(e.Laboratory))
	}
	if e.Plane != nil {
		printCaptioned(w, page.PlaneTable(e.Plane))
	}
	if e.Belt != nil {
		printf(w, "%v\n", e.Belt)
	}
	e.advice.print(w)
	e.policy.print(w)
	c.printReportPath(w)
}

func (c *evaluateCmd) printReportPath(w io.Writer) {
	if c.Report != "" {
		fmt.Fprintf(w, "Report: %s, with its plots' data in %s\n", c.Report, dataFolder(c.Report))
	}
}
