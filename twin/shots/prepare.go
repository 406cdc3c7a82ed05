package shots

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
)

// A prepared shot is a square of Side × Side = Pixels values.
const (
	Side   = 64
	Pixels = Side * Side
)

// minSide is the smallest side of a region. A thinner one is usually a colour axis taken for the columns.
const minSide = 8

// A Preparation turns raw frames into a shot. The zero value takes each frame whole, as a shot.
type Preparation struct {
	// Frames names the frames of each shot in their order: atoms, light and, if there is one, dark.
	// Any other word is one that the names of the files or arrays hold, for the first role that is left.
	// The shot is then the optical density ln((light − dark)/(atoms − dark)).
	Frames []string `json:"frames,omitempty"`
	Region Region   `json:"region"`
	// Rows and Cols are the size that every raw frame must have. If they are 0, the first frame sets them.
	Rows int `json:"rows"`
	Cols int `json:"cols"`
}

// A Region is a rectangle of raw pixels. X and Y are its first column and row, from 0.
type Region struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// ParseRegion reads "X,Y,W,H".
func ParseRegion(text string) (Region, error) {
	var numbers []int
	for part := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(part))
		if err != nil {
			n = -1
		}
		numbers = append(numbers, n)
	}
	if len(numbers) != 4 || slices.Min(numbers) < 0 || slices.Min(numbers[2:]) < minSide {
		return Region{}, input.Errorf("the region %q is not X,Y,W,H in whole pixels, with W and H at least %d",
			text, minSide)
	}
	return Region{numbers[0], numbers[1], numbers[2], numbers[3]}, nil
}

func (r Region) row(f *frame, y int) []float64 { return f.pix[(r.Y+y)*f.cols+r.X:][:r.Width] }

// fit completes the preparation from the first frame, and checks it.
func (p Preparation) fit(first firstFrame) (Preparation, error) {
	if p.Rows == 0 {
		p.Rows, p.Cols = first.rows, first.cols
	}
	if p.Region == (Region{}) {
		p.Region = Region{Width: p.Cols, Height: p.Rows}
	}
	r := p.Region
	if min(r.Width, r.Height) < minSide {
		return p, input.Errorf("%s: %d rows by %d columns is too small: a shot has at least %d of each, "+
			"and they are an array's last two axes", first.name, r.Height, r.Width, minSide)
	}
	if min(r.X, r.Y) < 0 || r.Width > p.Cols-r.X || r.Height > p.Rows-r.Y {
		return p, input.Errorf("the region %d,%d,%d,%d reaches outside frames that are %d wide and %d high",
			r.X, r.Y, r.Width, r.Height, p.Cols, p.Rows)
	}
	if err := checkSize(p.Rows, p.Cols); err != nil {
		return p, input.Errorf("%w", err)
	}
	return p, nil
}

// image crops the frames that have been read, in place, and takes the dark one from the others.
func (p Preparation) image(frames *[roles]frame) (Image, error) {
	r := p.Region
	crop := func(role int) []float64 {
		f := &frames[role]
		for y := range r.Height {
			if len(p.Frames) == roles {
				floats.Sub(r.row(f, y), r.row(&frames[dark], y))
			}
			if r.Width < f.cols || r.Y > 0 {
				copy(f.pix[y*r.Width:], r.row(f, y))
			}
		}
		return f.pix[:r.Width*r.Height]
	}
	image := Image{Region: r, Values: crop(atoms)}
	if len(p.Frames) == 0 {
		return image, nil
	}
	image.Light = crop(light)
	if passed, sent := floats.Sum(image.Values), floats.Sum(image.Light); !(sent > 0 && passed > 0 && passed < 2*sent) {
		return image, fmt.Errorf("the light frame or the atoms frame is dark: %s", p.advice())
	}
	return image, nil
}

func (p Preparation) advice() string {
	return fmt.Sprintf("is the order of the frames %s? Words from their names, such as --frames with,without,bg, "+
		"say which are the atoms, the light and the dark", strings.Join(p.Frames, ","))
}
