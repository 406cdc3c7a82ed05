package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/twin/shots"
)

type twinInspectCmd struct {
	Shots string `arg:"" help:"A file or a folder."`
	preparationFlags
	Picture string `placeholder:"FILE.png" help:"Draw the mean image."`
	overwriteFlag
}

func (twinInspectCmd) Help() string {
	return `The summary is of the frames as they are stored. --frames and --roi apply to the picture and to
the outliers: shots that are empty, repeated or unlike the others.

Example:

	gyrogym twin inspect run7 --frames atoms,light,dark --picture run7.png`
}

func (c twinInspectCmd) Run(ctx context.Context, con *console) error {
	preparation, err := c.preparation()
	if err != nil {
		return err
	}
	guard, picture := c.guard(c.Shots), output.File{Path: c.Picture, Kind: output.Picture}
	if err := checkBesideShots(guard, c.Shots, picture); err != nil {
		return err
	}
	s, err := shots.NewSurvey(ctx, c.Shots, preparation)
	asked := c.Picture != "" || c.ROI != "" || c.Frames != nil
	if unfit := err; input.Is(unfit) && !asked { // frames that make no shots still have their summary
		if s.Summary, err = shots.Inspect(ctx, c.Shots); err == nil && s.Frames > 1 {
			con.warnf("cannot look for outliers: %v", unfit)
		}
	}
	if err != nil {
		return err
	}
	con.noteIgnored(s.Ignored)
	con.noteFlaws(s.Outliers, "%s", "%d more shots stand out, which --json lists")
	picture.Write = func(w io.Writer) error { return report.WritePNG(w, s.Mean.Plot("Mean image")) }
	if err := guard.Write(ctx, picture); err != nil {
		return err
	}
	s.Outliers = append([]shots.Flaw{}, s.Outliers...) // JSON has a list, not null
	return con.result(s, func(w io.Writer) {
		text := func(x float64) string { return strconv.FormatFloat(x, 'g', 15, 64) }
		printTable(w, [][]string{
			{"frames", fmt.Sprint(s.Frames)}, {"rows", fmt.Sprint(s.Rows)}, {"cols", fmt.Sprint(s.Cols)},
			{"min", text(s.Min)}, {"max", text(s.Max)}, {"sum", text(s.Sum)}, {"first_pixel", text(s.FirstPixel)},
		})
	})
}
