package shots

import (
	"bufio"
	"errors"
	"image"
	"image/color"
	"io"
	"strings"
)

var errColour = errors.New("the picture is in colour, so its values are not the camera's: save it in grey")

// pictureOpener opens a format of Go's image package, whose data expands by at most the given pixels per byte.
func pictureOpener(config func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error), pixelsPerByte int64) opener {
	return func(name string, file *io.SectionReader) ([]stack, error) {
		size, err := config(fromStart(file))
		if err != nil {
			return nil, err
		}
		if err := checkSize(size.Height, size.Width); err != nil {
			return nil, err
		}
		if int64(size.Height*size.Width) > file.Size()*pixelsPerByte {
			return nil, errCutOff
		}
		return []stack{{name, 1, func(_ int, f *frame) error {
			picture, err := decode(bufio.NewReader(fromStart(file)))
			if err != nil && strings.Contains(err.Error(), "not enough pixel data") {
				return errCutOff
			} else if err != nil {
				return err
			}
			return f.setPicture(picture)
		}}}, nil
	}
}

func (f *frame) setPicture(picture image.Image) error {
	f.resize(picture.Bounds().Dy(), picture.Bounds().Dx())
	for y := range f.rows {
		row := f.pix[y*f.cols:][:f.cols]
		switch p := picture.(type) {
		case *image.Gray:
			sample{kind: 'u', size: 1}.decode(row, p.Pix[y*p.Stride:])
		case *image.Gray16:
			for x := range row {
				row[x] = float64(p.Gray16At(x, y).Y)
			}
		default:
			if err := greyRow(row, picture.(image.RGBA64Image), y); err != nil {
				return err
			}
		}
	}
	return nil
}

// greyRow reads a row of a picture with colour channels or a palette, in which every pixel must be grey.
func greyRow(row []float64, picture image.RGBA64Image, y int) error {
	shift := 8
	if model := picture.ColorModel(); model == color.RGBA64Model || model == color.NRGBA64Model {
		shift = 0
	}
	for x := range row {
		c := picture.RGBA64At(x, y)
		if c.R != c.G || c.G != c.B {
			return errColour
		}
		if c.A != 0xffff {
			return errors.New("the picture has transparent pixels: save it without an alpha channel")
		}
		row[x] = float64(c.R >> shift)
	}
	return nil
}
