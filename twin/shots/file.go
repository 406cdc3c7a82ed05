package shots

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/gyrogym/gyrogym/internal/table"
)

type opener func(name string, file *io.SectionReader) ([]stack, error)

// formats are told apart by their first bytes. What matches none is taken for a table of numbers.
var formats = []struct {
	magic string
	open  opener
}{
	{npyMagic, openNPY},
	{"PK\x03\x04", openNPZ},
	{"SIMPLE  =", openFITS},
	{"II*\x00", openTIFF}, {"MM\x00*", openTIFF}, {"II+\x00", openTIFF}, {"MM\x00+", openTIFF},
	{pngMagic, openPNG},
	{"BM", openBMP},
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
func openContent(ctx context.Context, name string, file *io.SectionReader) ([]stack, error) {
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
	m, err := table.ReadMatrix(ctx, fromStart(file), name)
	if err != nil {
		return nil, fmt.Errorf("%w (shots are %s)", err, formatNames)
	}
	return []stack{{name, m.Frames, func(i int, f *frame) error {
		f.resize(m.Rows, m.Cols)
		copy(f.pix, m.Values[i*len(f.pix):])
		return nil
	}}}, nil
}

// withStacks opens the files, calls use with the stacks of each, and closes them.
func withStacks(ctx context.Context, paths []string, use func(byFile [][]stack) error) error {
	var all [][]stack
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
		stacks, err := openContent(ctx, path, io.NewSectionReader(stoppable{ctx, file}, 0, info.Size()))
		if err != nil {
			return err
		}
		all = append(all, stacks)
	}
	return use(all)
}

// A stoppable file fails once its context has ended, which stops any decoder within a large frame.
type stoppable struct {
	ctx  context.Context
	file io.ReaderAt
}

func (s stoppable) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.file.ReadAt(p, offset)
}

// cause strips the operation and the path from a file system's error.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
