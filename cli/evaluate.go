package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/analysis/full2d"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/si"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/train"
)

type evaluateCmd struct {
	protocolFlags
	Report  string `placeholder:"FILE.html" help:"Write the full report, and each plot as CSV and SVG in the folder FILE-data."`
	Picture string `placeholder:"FILE.png" help:"Write the report's four main plots as one picture."`
	overwriteFlag

	Atoms    float64 `default:"1e4" help:"Atoms in a shot, for the sensitivity and for --simulate."`
	Cycle    string  `default:"1s" help:"Time from one shot to the next, for the sensitivity."`
	Simulate string  `placeholder:"COUNTS.csv" help:"Write the counts of one simulated shot at Ω₀, for 'gyrogym estimate'."`
	Seed     uint64  `default:"1" help:"The seed of --simulate."`

	Full2D     bool    `name:"full-2d" help:"Also solve in two dimensions, with a real lattice as the belt."`
	BeltDepth  float64 `placeholder:"V" help:"Depth of the belt's lattice (default: env.depth)."`
	BeltSigmaP float64 `name:"belt-sigma-p" placeholder:"S" help:"For --full-2d: momentum width along y (default: env.sigma_p, or 0.1 for a plane wave)."`
	Finer      bool    `help:"For --full-2d: halve the time step and keep more Schmidt terms, to check convergence."`
}

func (*evaluateCmd) Help() string {
	return `Examples:

	gyrogym evaluate run
	gyrogym evaluate best.csv --atom Rb87 --wavelength 1064nm --report protocol.html
	gyrogym evaluate best.csv --full-2d --omega 2e-4`
}

// An evaluation is what evaluate prints. Each part is there only if it applies.
type evaluation struct {
	*analysis.SummaryJSON
	*policyResult
	Belt       *analysis.BeltCheck         `json:"belt,omitempty"`
	Laboratory *analysis.LaboratoryFigures `json:"laboratory,omitempty"`
	Plane      *analysis.Plane             `json:"full_2d,omitempty"`
}

func (c *evaluateCmd) Run(ctx context.Context, con *console) error {
	err := c.check()
	if err != nil {
		return err
	}
	var e evaluation
	if train.Exists(c.Protocol) {
		e.policyResult, err = savedPolicy(con, c.Protocol)
		if _, missing := os.Stat(c.path()); errors.Is(missing, fs.ErrNotExist) {
			return cmp.Or(err, c.showPolicyAlone(con, e.policyResult))
		} else if err != nil {
			con.warnf("the saved policy was not run: %v", err) // the protocol needs none
			e.policyResult = nil
		}
	}
	p, err := c.load(con)
	if err != nil {
		return err
	}
	summary, belt, err := p.summarize(con, cmp.Or(c.BeltDepth, p.Physics.Depth))
	if err != nil {
		return err
	}
	e.SummaryJSON, e.Belt = new(summary.JSON()), &belt
	if e.Laboratory, err = c.inLaboratory(p, summary); err != nil {
		return err
	}
	if e.Plane, err = c.solvePlane(ctx, con, summary); err != nil {
		return err
	}
	counts, err := c.simulate(p)
	if err != nil {
		return err
	}
	if err := c.write(ctx, con, p, summary, e, counts); err != nil {
		return err
	}
	return con.result(e, func(w io.Writer) { c.print(w, summary, e) })
}

func (c *evaluateCmd) check() error {
	if !(c.BeltDepth >= 0 && c.BeltDepth <= 100) {
		return input.Errorf("--belt-depth: %g is outside [0,100]", c.BeltDepth)
	}
	if !c.Full2D && (c.BeltSigmaP != 0 || c.Finer) {
		return input.Errorf("--belt-sigma-p and --finer need --full-2d")
	}
	return c.outputs().Check(append(plannedPage(c.Report, evaluatePlots),
		output.File{Path: c.Picture, Kind: output.Picture}, output.File{Path: c.Simulate, Kind: output.Counts})...)
}

func (c *evaluateCmd) outputs() output.Guard { return c.guard(c.Protocol, c.path()) }

// showPolicyAlone serves a run whose environment designs no protocol.
func (c *evaluateCmd) showPolicyAlone(con *console, policy *policyResult) error {
	if policy == nil {
		return input.Errorf("the run in %s has saved neither a protocol nor a policy", c.Protocol)
	}
	if c.Full2D || len(c.Set) > 0 || c.Report+c.Picture+c.Simulate+c.Env+c.Omega+c.Atom+c.Wavelength != "" {
		return input.Errorf("the run in %s has no %s, which these flags need", c.Protocol, train.BestFile)
	}
	return con.result(policy, policy.print)
}

func (c *evaluateCmd) inLaboratory(p *loadedProtocol, summary *analysis.Summary) (*analysis.LaboratoryFigures, error) {
	cycle, err := si.Parse("--cycle", c.Cycle, "s", 1e-6, 1e6)
	if p.Units == nil || err != nil {
		return nil, err
	}
	return summary.In(analysis.Laboratory{Units: p.Units, Atoms: c.Atoms, Cycle: cycle})
}

func (c *evaluateCmd) solvePlane(ctx context.Context, con *console, summary *analysis.Summary) (*analysis.Plane, error) {
	if !c.Full2D {
		return nil, nil
	}
	s := full2d.Settings{BeltDepth: c.BeltDepth, BeltSigmaP: c.BeltSigmaP}
	if c.Finer {
		s.Step, s.Tolerance = full2d.DefaultStep/2, full2d.DefaultTolerance/10
	}
	bar := con.progress("2D")
	solved, err := full2d.Solve(ctx, summary.Protocol, summary.Physics, s, func(done float64) { bar.set(done, "") })
	if bar.close(); err != nil {
		return nil, err
	}
	return summary.Beside(solved)
}

func (c *evaluateCmd) simulate(p *loadedProtocol) (output.File, error) {
	if c.Simulate == "" {
		return output.File{}, nil
	}
	counts, err := analysis.SimulateCounts(p.Protocol, p.Physics, c.Atoms, rand.New(rand.NewPCG(c.Seed, 0)))
	return output.File{Path: c.Simulate, Kind: output.Counts, Write: counts.Write}, err
}

func (c *evaluateCmd) print(w io.Writer, summary *analysis.Summary, e evaluation) {
	rows := summary.Rows()
	printCaptioned(w, report.Table{Header: rows[0], Rows: rows[1:], Caption: summary.Caption()})
	populations := [][]string{{"order"}, {"population"}}
	for order := -summary.Wave.Reach; order <= summary.Wave.Reach; order++ {
		if p := e.Populations[order]; p >= 5e-4 {
			populations[0], populations[1] = append(populations[0], fmt.Sprint(order)), append(populations[1], fmt.Sprintf("%.4f", p))
		}
	}
	printTable(w, populations)
	fmt.Fprintln(w)
	if e.Laboratory != nil {
		printCaptioned(w, e.Laboratory.Table)
	}
	if e.Plane != nil {
		printCaptioned(w, e.Plane.Table())
	}
	fmt.Fprintln(w, e.Belt)
	if e.policyResult != nil {
		e.policyResult.print(w)
	}
	if c.Report != "" {
		fmt.Fprintf(w, "Report: %s, with its plots' data in %s\n", c.Report, dataFolder(c.Report))
	}
}
