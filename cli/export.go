package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/si"
)

type exportCmd struct {
	protocolFlags
	SampleRate string `default:"10MHz" help:"Samples per second."`
	Bits       int    `placeholder:"N" help:"Round the phases to multiples of 2π/2^N, as a converter does."`
	Bias       string `placeholder:"W" help:"Move the working point by W, in the units of --omega or env.acceleration."`
	beltFlags
	Out string `required:"" placeholder:"FILE" help:"The waveform, as .csv or .npz."`
	overwriteFlag
}

func (*exportCmd) Help() string {
	return `Examples:

	gyrogym export run --atom Rb87 --wavelength 1064nm --sample-rate 10MHz --bits 14 --out waveform.csv
	gyrogym export run --apparatus lab.toml --bias 0.5rad/s --belt-depth 14 --out shifted.csv`
}

func (c *exportCmd) Run(ctx context.Context, con *console) error {
	guard := c.guard(c.Protocol, c.path(), c.Apparatus)
	if err := guard.Check(output.File{Path: c.Out, Kind: output.Waveform}); err != nil {
		return err
	}
	rate, err := si.Parse("--sample-rate", c.SampleRate, "Hz", 1e3, 1e11)
	if err != nil {
		return err
	}
	p, err := c.load(con)
	if err != nil {
		return err
	}
	if err := c.choose(con, p); err != nil {
		return err
	}
	played := p.File
	if c.Bias != "" {
		if played, err = p.Biased("--bias", c.Bias); err != nil {
			return err
		}
	}
	waveform, err := played.Sample(ctx, rate, c.Bits)
	if err != nil {
		return err
	}
	summary, err := p.summarize(ctx)
	if err != nil {
		return err
	}
	export, err := summary.Export(ctx, waveform)
	if err != nil {
		return err
	}
	write := waveform.Write
	if strings.EqualFold(filepath.Ext(c.Out), ".npz") {
		write = waveform.WriteNPZ
	}
	if err := guard.Write(ctx, output.File{Path: c.Out, Kind: output.Waveform, Write: write}); err != nil {
		return err
	}
	for _, warning := range export.Warnings {
		con.warn(warning)
	}
	samples, object := len(waveform.Seconds), export.JSON()
	seconds := waveform.Seconds[samples-1]
	object["out"], object["samples"], object["duration_s"] = c.Out, samples, seconds
	return con.result(object, func(w io.Writer) {
		printCaptioned(w, page.Export(export))
		if export.Belt != nil {
			printf(w, "%v\n", export.Belt)
		}
		printf(w, "%s: %d samples at %s over %s, for %v.\n",
			c.Out, samples, si.Format(rate, "Hz"), si.Format(seconds, "s"), p.Units)
	})
}
