package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/si"
)

type exportCmd struct {
	protocolFlags
	SampleRate string `default:"10MHz" help:"Samples per second."`
	Bits       int    `placeholder:"N" help:"Round the phases to multiples of 2π/2^N, as a converter does."`
	Out        string `required:"" placeholder:"FILE" help:"The waveform, as .csv or .npz."`
	overwriteFlag
}

func (*exportCmd) Help() string {
	return `Example:

	gyrogym export run --atom Rb87 --wavelength 1064nm --sample-rate 10MHz --bits 14 --out waveform.csv`
}

type exportedReading struct {
	Readout  string   `json:"readout"`
	Fisher   float64  `json:"fisher"`
	Exported float64  `json:"exported_fisher"`
	TwoPath  *float64 `json:"two_path_fisher"`
}

type exportResult struct {
	Out             string            `json:"out"`
	Samples         int               `json:"samples"`
	Duration        float64           `json:"duration_s"`
	exportedReading                   // of the protocol's own read-out
	Readouts        []exportedReading `json:"readouts"`
	Warnings        []string          `json:"warnings"`
}

func (c *exportCmd) Run(ctx context.Context, con *console) error {
	guard := c.guard(c.Protocol, c.path())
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
	waveform, err := p.Sample(rate, c.Bits)
	if err != nil {
		return err
	}
	summary, _, err := p.summarize(con, p.Physics.Depth)
	if err != nil {
		return err
	}
	export, err := summary.Export(waveform)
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

	r := exportResult{Out: c.Out, Samples: len(waveform.Seconds), Duration: waveform.Seconds[len(waveform.Seconds)-1], Warnings: export.Warnings}
	for _, reading := range export.Readings {
		entry := exportedReading{Readout: reading.Readout, Fisher: reading.Fisher, Exported: reading.Exported}
		if reading.TwoPath != nil {
			entry.TwoPath = &reading.TwoPath.Fisher
		}
		if r.Readouts = append(r.Readouts, entry); reading.Chosen {
			r.exportedReading = entry
		}
	}
	for _, warning := range export.Warnings {
		con.warn(warning)
	}
	return con.result(r, func(w io.Writer) {
		printCaptioned(w, export.Table())
		fmt.Fprintf(w, "%s: %d samples at %s over %s, for %v.\n", c.Out, r.Samples, si.Format(rate, "Hz"), si.Format(r.Duration, "s"), p.Units)
	})
}
