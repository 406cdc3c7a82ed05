package shots

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// TIFF's photometric interpretations.
const (
	photoWhiteIsZero = iota
	photoBlackIsZero
	photoRGB
	photoPalette
)

func (d *tiffDirectory) photometric() int { return d.first(tagPhotometric, photoBlackIsZero) }

// A look turns a TIFF's stored samples into its picture.
type look struct {
	zero, sign  float64
	palette     []int // every red, then every green, then every blue
	orientation int
}

func newLook(d *tiffDirectory, s sample, dialect dialect) (look, error) {
	l := look{sign: 1, orientation: max(d.first(tagOrientation, 1), 1)}
	if l.orientation > 8 {
		return l, fmt.Errorf("TIFF has no orientation %d", l.orientation)
	}
	switch photometric := d.photometric(); {
	case dialect.signed && s.kind == 'u' && s.size == 2:
		l.zero = math.MinInt16
	case photometric == photoWhiteIsZero && s.kind != 'u':
		return l, errors.New("the TIFF has white at zero, but no largest value for black: save it with black at zero")
	case photometric == photoWhiteIsZero:
		l.zero, l.sign = math.Ldexp(1, 8*s.size)-1, -1
	case photometric == photoPalette:
		l.palette = d.numbers(tagPalette)
		if s.kind != 'u' || s.size > 2 || len(l.palette) != 3<<(8*s.size) {
			return l, errors.New("the TIFF's palette is damaged")
		}
		if s.size == 1 && slices.Max(l.palette) > math.MaxUint8 { // its levels have 16 bits
			for i := range l.palette {
				l.palette[i] >>= 8
			}
		}
	}
	return l, nil
}

func (l look) apply(f *frame) error {
	if n := len(l.palette) / 3; n > 0 {
		for i, index := range f.pix {
			entry := l.palette[int(index):]
			if entry[0] != entry[n] || entry[0] != entry[2*n] {
				return errColour
			}
			f.pix[i] = float64(entry[0])
		}
	}
	if l.zero != 0 {
		for i, x := range f.pix {
			f.pix[i] = l.zero + l.sign*x
		}
	}
	f.orient(l.orientation)
	return nil
}

// orient brings a frame upright. Orientations 1 to 4 start at the top left, the top right, the bottom right and the
// bottom left. So do 5 to 8, in which the stored rows are columns.
func (f *frame) orient(orientation int) {
	if orientation > 4 {
		stored := slices.Clone(f.pix)
		for i, x := range stored {
			f.pix[i%f.cols*f.rows+i/f.cols] = x
		}
		f.rows, f.cols = f.cols, f.rows
	}
	corner := (orientation - 1) % 4
	if corner >= 2 {
		slices.Reverse(f.pix)
	}
	if corner%2 == 1 {
		for row := range slices.Chunk(f.pix, f.cols) {
			slices.Reverse(row)
		}
	}
}
