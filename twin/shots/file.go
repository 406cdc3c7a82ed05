package shots

import (
	"errors"
	"fmt"
	"image/png"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/image/bmp"

	"github.com/gyrogym/gyrogym/internal/table"
)

type opener func(name string, file *io.SectionReader) ([]stack, error)

// formats are told apart by their first bytes. What matches none is taken for a table of numbers.
var formats = []struct {
	magic string
	open  opener
}{
	{npyMagic, func(name string, file *io.SectionReader) ([]stack, error) {
		s, err := openNPY(name, file.Size(), func() (io.Reader, error) { return fromStart(file), nil })
		return []stack{s}, err
	}},
	{"PK\x03\x04", openNPZ},
	{"SIMPLE  =", openFITS},
	{"II*\x00", openTIFF}, {"MM\x00*", openTIFF}, {"II+\x00", openTIFF}, {"MM\x00+", openTIFF},
	{"\x89PNG", pictureOpener(png.DecodeConfig, png.Decode, 8*1032)},
	{"BM", pictureOpener(bmp.DecodeConfig, bmp.Decode, 8)},
	{"\xff\xd8\xff", refuse("JPEG changes the values")},
	{"\x89HDF", refuse("HDF5 cannot be read")},
	{"\x1f\x8b", refuse("the file is compressed with gzip")},
}

const formatNames = "NPY, NPZ, FITS, TIFF, PNG, BMP or CSV"

func refuse(why string) opener {
	return func(string, *io.SectionReader) ([]stack, error) {
		return nil, fmt.Errorf("%s: save the shots as %s", why, formatNames)
	}
}

func fromStart(file *io.SectionReader) io.Reader { return io.NewSectionReader(file, 0, file.Size()) }

// openContent returns the stacks in a file. Its errors name the file.
func openContent(name string, file *io.SectionReader) ([]stack, error) {
	var head [16]byte
	n, _ := file.ReadAt(head[:], 0) // a failure comes again in the format's own reader
	if n == 0 {
		return nil, fault(name, errors.New("the file is empty"))
	}
	for _, format := range formats {
		// A table's title may start with "BM", but only a bitmap has zero bytes after it.
		if strings.HasPrefix(string(head[:n]), format.magic) && (format.magic != "BM" || head[9] == 0) {
			stacks, err := format.open(name, file)
			if err != nil {
				return nil, fault(name, err)
			}
			return stacks, nil
		}
	}
	values, rows, cols, err := table.ReadMatrix(fromStart(file), name)
	if err != nil {
		return nil, fmt.Errorf("%w (shots are %s)", err, formatNames)
	}
	return []stack{{name, 1, func(_ int, f *frame) error {
		f.rows, f.cols, f.pix = rows, cols, values
		return nil
	}}}, nil
}

// withStacks opens the files, calls use with all their stacks, and closes them.
func withStacks(paths []string, use func([]stack) error) error {
	var all []stack
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return fault(path, cause(err))
		}
		defer func() { _ = file.Close() }() // it was only read
		info, err := file.Stat()
		if err != nil {
			return fault(path, cause(err))
		}
		stacks, err := openContent(path, io.NewSectionReader(file, 0, info.Size()))
		if err != nil {
			return err
		}
		all = append(all, stacks...)
	}
	return use(all)
}

// cause strips the operation and the path from a file system's error.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
