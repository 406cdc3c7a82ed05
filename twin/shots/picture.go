package shots

import (
	"bufio"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"
	"strings"
)

var errColour = errors.New("the picture is in colour, so its values are not the camera's: save it in grey")

// A codec is a format of Go's image package, whose data expands by at most some pixels per byte.
type codec struct {
	config        func(io.Reader) (image.Config, error)
	decode        func(io.Reader) (image.Image, error)
	pixelsPerByte int64
}

// open takes a picture of size bytes, which each call of content streams from its start.
func (c codec) open(name string, size int64, content func() io.Reader) ([]stack, error) {
	shape, err := c.config(content())
	if err != nil {
		return nil, err
	}
	if err := checkSize(shape.Height, shape.Width); err != nil {
		return nil, err
	}
	if int64(shape.Height*shape.Width) > size*c.pixelsPerByte {
		return nil, errCutOff
	}
	return []stack{{name, 1, func(_ int, f *frame) error {
		picture, err := c.decode(bufio.NewReader(content()))
		if err != nil && strings.Contains(err.Error(), "not enough pixel data") {
			return errCutOff
		} else if err != nil {
			return err
		}
		return f.setPicture(picture)
	}}}, nil
}

var errSeveralPictures = errors.New("the file holds several pictures: save one to a file, or all as TIFF or NPY")

// startsAt reports whether the file has the magic at an offset.
func startsAt(file io.ReaderAt, offset int64, magic string) bool {
	found := make([]byte, len(magic))
	_, err := file.ReadAt(found, offset)
	return err == nil && string(found) == magic
}

const pngMagic = "\x89PNG"

// openPNG looks through the chunks for what the decoder would pass over: further frames. It leaves out the chunk
// that marks values as transparent, since they are the camera's all the same.
func openPNG(name string, file *io.SectionReader) ([]stack, error) {
	var from, to int64 // what is left out
	var chunk struct {
		Length uint32
		Kind   [4]byte
	}
	offset := int64(8)
	for string(chunk.Kind[:]) != "IEND" {
		if err := binary.Read(io.NewSectionReader(file, offset, 8), binary.BigEndian, &chunk); err != nil {
			return nil, err
		}
		next := offset + 12 + int64(chunk.Length)
		switch string(chunk.Kind[:]) {
		case "tRNS":
			from, to = offset, next
		case "fdAT":
			return nil, errSeveralPictures
		}
		offset = next
	}
	if startsAt(file, offset, pngMagic) {
		return nil, errSeveralPictures
	}
	return codec{png.DecodeConfig, png.Decode, 8 * 1032}.open(name, file.Size(), func() io.Reader {
		return io.MultiReader(io.NewSectionReader(file, 0, from), io.NewSectionReader(file, to, file.Size()-to))
	})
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
