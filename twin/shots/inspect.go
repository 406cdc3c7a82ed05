package shots

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A Summary describes frames as they are stored, before any preparation.
type Summary struct {
	Frames     int     `json:"frames"`
	Rows       int     `json:"rows"`
	Cols       int     `json:"cols"`
	Min        float64 `json:"min"`
	Max        float64 `json:"max"`
	Sum        float64 `json:"sum"`
	FirstPixel float64 `json:"first_pixel"`
	// Ignored lists the entries of a folder that are not shots.
	Ignored []string `json:"ignored,omitempty"`
}

// Inspect reads every frame at a path. A frame that is damaged, differs in size from the first, or holds a
// value that is not finite is an error.
func Inspect(ctx context.Context, path string) (Summary, error) {
	files, others, err := list(ctx, path)
	if err != nil {
		return Summary{}, err
	}
	first, err := peek(ctx, files[0])
	if err != nil {
		return Summary{}, err
	}
	parts, frames := make([]Summary, len(files)), make([]frame, parallel.Workers())
	whole := Preparation{Rows: first.rows, Cols: first.cols, Region: Region{Width: first.cols, Height: first.rows}}
	err = eachGroup(ctx, slices.Collect(slices.Chunk(files, 1)), func(worker, file int, byFile [][]stack) error {
		var bad faults
		f, part := &frames[worker], &parts[file]
		for _, s := range byFile[0] {
			for i := 0; i < s.count && len(bad) <= maxFaults && ctx.Err() == nil; i++ {
				if err := s.read(i, f); err != nil {
					return append(bad, fault(s.frameName(i), err))
				}
				if err := whole.admit(f, first.name); err != nil {
					bad.add(fault(s.frameName(i), err))
				}
				part.merge(summaryOf(f))
			}
		}
		return bad.err()
	})
	var total Summary
	for _, part := range parts {
		total.merge(part)
	}
	total.FirstPixel, total.Ignored = first.pix[0], others
	return total, err
}

// A Survey is all that one reading of some shots shows.
type Survey struct {
	Summary
	Outliers []Flaw `json:"outliers"`
	Mean     Image  `json:"-"` // the optical density
}

// NewSurvey is [Inspect] for frames that make shots.
func NewSurvey(ctx context.Context, path string, p Preparation) (Survey, error) {
	var mean Mean
	resample, l := resampling(), loader{summarize: true}
	set, err := l.load(ctx, path, p, MaxShots, func(worker int, image Image) ([]float32, error) {
		mean.Add(image)
		return resample(worker, image)
	})
	if err != nil {
		return Survey{}, err
	}
	s := Survey{Summary: set.stored, Mean: mean.Density()}
	// Frames without a role have not been read, and values outside the region have not been checked.
	if len(set.Ignored) > len(s.Ignored) || math.IsNaN(s.Sum) || max(s.Max, -s.Min) > maxValue {
		if s.Summary, err = Inspect(ctx, path); err != nil {
			return Survey{}, err
		}
	}
	s.Outliers, err = set.outliers(ctx)
	return s, err
}

func summaryOf(f *frame) Summary {
	low, high, sum := math.Inf(1), math.Inf(-1), 0.0
	for _, x := range f.pix {
		if x < low {
			low = x
		}
		if x > high {
			high = x
		}
		sum += x
	}
	return Summary{Frames: 1, Rows: f.rows, Cols: f.cols, Min: low, Max: high, Sum: sum}
}

// merge includes later frames.
func (s *Summary) merge(later Summary) {
	if s.Frames == 0 {
		*s = later
		return
	}
	s.Frames, s.Sum = s.Frames+later.Frames, s.Sum+later.Sum
	s.Min, s.Max = min(s.Min, later.Min), max(s.Max, later.Max)
}

// A firstFrame tells what to expect of the others.
type firstFrame struct {
	frame
	name  string
	alone bool // it is the only frame in its file
}

func peek(ctx context.Context, file string) (first firstFrame, err error) {
	err = withStacks(ctx, []string{file}, func(byFile [][]stack) error {
		stacks := byFile[0]
		first.name, first.alone = stacks[0].frameName(0), len(stacks) == 1 && stacks[0].count == 1
		if err := stacks[0].read(0, &first.frame); err != nil {
			return fault(first.name, err)
		}
		return nil
	})
	return first, cmp.Or(ctx.Err(), err)
}

// admit checks a frame's size against that of the reference, and its values within the region.
func (p Preparation) admit(f *frame, reference string) error {
	if f.rows != p.Rows || f.cols != p.Cols {
		return fmt.Errorf("its size is %d rows by %d columns, but that of %s is %d by %d",
			f.rows, f.cols, reference, p.Rows, p.Cols)
	}
	for y := range p.Region.Height {
		for x, value := range p.Region.row(f, y) {
			if !(math.Abs(value) <= maxValue) {
				return fmt.Errorf("it holds %g at row %d, column %d", value, p.Region.Y+y, p.Region.X+x)
			}
		}
	}
	return nil
}

// maxValue keeps sums of values within the range of a float32.
const maxValue = 1e30
