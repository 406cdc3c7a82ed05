package cli

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/twin/tof"
)

type twinSimulateCmd struct {
	Out   string  `required:"" placeholder:"DIR" help:"A new folder for the shots."`
	Shots int     `default:"3600" placeholder:"N" help:"How many (default: 3600)."`
	Force newtons `placeholder:"NEWTONS" help:"The force (default: none)."`
	Seed  *uint32 `placeholder:"N" help:"The noise's seed (default: a new one, so that two runs share no shots)."`
	Drift string  `placeholder:"X" help:"Slow drift, as a multiple of the noise from shot to shot (default: 0)."`
	twinSet
	overwriteFlag
}

func (twinSimulateCmd) Help() string {
	return "Example:\n\n\tgyrogym twin simulate --out pushed --shots 200 --force 2e-26" +
		describeSettings(tof.Default())
}

func (c twinSimulateCmd) Run(ctx context.Context, con *console) error {
	s, _, err := applySet(tof.Default(), c.twinSet, settings.Values{"drift": c.Drift})
	if err != nil {
		return err
	}
	if c.Seed == nil {
		c.Seed = new(rand.Uint32())
	}
	force := float64(c.Force)
	sim, err := tof.New(s, force, uint64(*c.Seed))
	if err != nil {
		return err
	}
	bar := con.progress("simulating")
	err = c.guard().Into(c.Out, output.Shots, func() error {
		return sim.Write(ctx, c.Out, c.Shots, bar.set)
	})
	bar.close()
	if err != nil {
		return err
	}
	q := s.Quasimomentum(force)
	object := map[string]any{
		"out": c.Out, "shots": c.Shots, "force": force, "quasimomentum": q, "seed": *c.Seed, "simulated": true,
	}
	return con.result(object, func(w io.Writer) {
		fmt.Fprintf(w, "%s: %d simulated shots under %g N (q = %.3g photon momenta), seed %d\n",
			c.Out, c.Shots, force, q, *c.Seed)
	})
}
