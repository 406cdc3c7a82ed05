package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/lab/count"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/twin/shots"
)

type countCmd struct {
	Shots string  `arg:"" help:"A file or a folder of NPY, NPZ, FITS, TIFF, PNG, BMP or CSV."`
	Zero  pixel   `required:"" placeholder:"X,Y" help:"About the centre of order 0: column and row, from 0."`
	First pixel   `required:"" placeholder:"X,Y" help:"Likewise of order +1, at +2ħk."`
	Atoms float64 `required:"" placeholder:"N" help:"The mean number of atoms in a shot's orders."`
	preparationFlags
	Saturation *float64 `placeholder:"OD" help:"The largest optical density seen, or inf (default: fitted)."`
	Out        string   `required:"" placeholder:"COUNTS.csv" help:"Where to write shot,order,count,sigma."`
	Picture    string   `placeholder:"FILE.png" help:"The mean image with the orders marked (default: COUNTS.png)."`
	overwriteFlag
}

func (*countCmd) Help() string {
	return `The shots are optical densities, or raw frames with --frames. Empty and repeated shots, and those that do
not fit, are named and left out.

Example:

	gyrogym count run7 --frames atoms,light,dark --zero 256,240 --first 296,243 --atoms 4e4 --out counts.csv`
}

// A pixel is a column and a row as they are typed.
type pixel count.Point

func (p *pixel) UnmarshalText(text []byte) error {
	x, y, _ := strings.Cut(string(text), ",")
	for i, part := range []string{x, y} {
		number, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil {
			return input.Errorf("%q is not a column and a row, such as 256,240.5", text)
		}
		p[i] = number
	}
	return nil
}

func (c *countCmd) Run(ctx context.Context, con *console) error {
	s := count.Settings{Zero: count.Point(c.Zero), First: count.Point(c.First), Atoms: c.Atoms}
	if c.Saturation != nil {
		s.Saturation = *c.Saturation
		if s.Saturation == 0 {
			return input.Errorf("--saturation 0 would show no atoms: give inf if there is no saturation")
		}
	}
	preparation, err := c.preparation()
	if err != nil {
		return err
	}
	// A rehearsal must not replace a measurement.
	counts := output.File{Path: c.Out, Kind: output.Counted}
	if shots.Simulated(c.Shots) {
		counts.Kind = output.Counts
	}
	beside := strings.TrimSuffix(c.Out, filepath.Ext(c.Out)) + ".png"
	picture := output.File{Path: cmp.Or(c.Picture, beside), Kind: output.Picture}
	guard := c.guard(c.Shots)
	if err := checkBesideShots(guard, c.Shots, counts, picture); err != nil {
		return err
	}
	bar := con.progress("counting")
	r, err := count.Count(ctx, count.Files(c.Shots, preparation), s, bar.set)
	bar.close()
	if err != nil {
		return err
	}
	con.noteIgnored(r.Ignored)
	con.noteLeftOut(r.LeftOut)
	for _, warning := range r.Warnings {
		con.warn(warning)
	}
	counts.Write = r.Write
	picture.Write = func(w io.Writer) error { return report.WritePNG(w, r.Plots()...) }
	if err := guard.Write(ctx, counts, picture); err != nil {
		return err
	}
	object := struct {
		Out     string `json:"out"`
		Picture string `json:"picture"`
		*count.Result
	}{counts.Path, picture.Path, r}
	return con.result(object, func(w io.Writer) {
		printCaptioned(w, r.Table())
		fmt.Fprintf(w, "counts: %s\npicture: %s\n", counts.Path, picture.Path)
	})
}

// checkBesideShots is guard.Check for a command that reads a folder of shots, where its outputs would become shots.
func checkBesideShots(guard output.Guard, path string, files ...output.File) error {
	source, _ := os.Stat(path) // reading them says what is wrong
	for _, file := range files {
		if dir, _ := os.Stat(filepath.Dir(file.Path)); file.Path != "" && os.SameFile(source, dir) {
			return input.Errorf("%s would be read as one of the shots in %s: choose another folder", file.Path, path)
		}
	}
	return guard.Check(files...)
}
