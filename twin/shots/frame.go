package shots

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/gyrogym/gyrogym/internal/input"
)

// Limits, which are checked before memory is taken.
const (
	maxFramePixels = 8192 * 8192
	MaxShots       = 100_000
	maxFrames      = 3 * MaxShots
)

var errCutOff = errors.New("the file is cut off")

// A frame is one camera picture, row by row, with the values as stored. Its buffers are reused.
type frame struct {
	rows, cols int
	pix        []float64
	raw        []byte
}

func checkSize(rows, cols int) error {
	switch {
	case rows < 1 || cols < 1:
		return fmt.Errorf("an image of %d rows and %d columns is empty", rows, cols)
	case rows > maxFramePixels/cols:
		return fmt.Errorf("an image of %d rows and %d columns is over the limit of %d pixels",
			rows, cols, maxFramePixels)
	}
	return nil
}

func (f *frame) resize(rows, cols int) {
	f.rows, f.cols, f.pix = rows, cols, resized(f.pix, rows*cols)
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// readRaw fills the frame with samples that lie one after another in r.
func (f *frame) readRaw(r io.Reader, rows, cols int, s sample) error {
	f.resize(rows, cols)
	for part := range slices.Chunk(f.pix, 1<<16) {
		f.raw = resized(f.raw, len(part)*s.size)
		if _, err := io.ReadFull(r, f.raw); err != nil {
			return err
		}
		s.decode(part, f.raw)
	}
	return nil
}

// A stack is a named series of frames: a file, or one array of an archive. Its frames are read in order.
type stack struct {
	name  string
	count int
	read  func(i int, into *frame) error
}

func (s stack) frameName(i int) string {
	if s.count == 1 {
		return s.name
	}
	return fmt.Sprintf("%s[%d]", s.name, i)
}

// joined makes one stack of several.
func joined(name string, parts []stack) (stack, error) {
	starts, count := make([]int, len(parts)), 0
	for i, part := range parts {
		starts[i], count = count, count+part.count
	}
	if count > maxFrames {
		return stack{}, fmt.Errorf("%d frames are over the limit of %d", count, maxFrames)
	}
	return stack{name, count, func(i int, f *frame) error {
		next, _ := slices.BinarySearch(starts, i+1)
		return parts[next-1].read(i-starts[next-1], f)
	}}, nil
}

// fault blames a named file or frame.
func fault(name string, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutOff
	}
	return input.Errorf("%s: %w", name, err)
}

// A sample says how one number is stored. The kind is NumPy's: 'u', 'i' or 'f'; or it is shifted.
type sample struct {
	kind  byte
	size  int
	order binary.ByteOrder
}

// shifted is the kind in which FITS keeps unsigned 64-bit integers: less 2⁶³, at which a float would lose them.
const shifted = 's'

func (s sample) check() error {
	if !slices.Contains([]int{1, 2, 4, 8}, s.size) || s.kind == 'f' && s.size == 1 {
		return fmt.Errorf("%d-bit values of this kind cannot be read: save 16, 32 or 64 bits", 8*s.size)
	}
	return nil
}

// decode converts len(dst) samples. It may reorder the bytes of src.
func (s sample) decode(dst []float64, src []byte) {
	if s.order == binary.BigEndian && s.size > 1 {
		for one := range slices.Chunk(src[:len(dst)*s.size], s.size) {
			slices.Reverse(one)
		}
	}
	le := binary.LittleEndian
	switch {
	case s.kind == shifted:
		for i := range dst {
			dst[i] = float64(le.Uint64(src[8*i:]) ^ 1<<63)
		}
	case s.kind == 'f' && s.size == 2:
		for i := range dst {
			dst[i] = float64(float16.Frombits(le.Uint16(src[2*i:])).Float32())
		}
	case s.kind == 'f' && s.size == 4:
		for i := range dst {
			dst[i] = float64(math.Float32frombits(le.Uint32(src[4*i:])))
		}
	case s.kind == 'f':
		for i := range dst {
			dst[i] = math.Float64frombits(le.Uint64(src[8*i:]))
		}
	case s.size == 1:
		for i := range dst {
			dst[i] = integer[int8](src[i], s.kind)
		}
	case s.size == 2:
		for i := range dst {
			dst[i] = integer[int16](le.Uint16(src[2*i:]), s.kind)
		}
	case s.size == 4:
		for i := range dst {
			dst[i] = integer[int32](le.Uint32(src[4*i:]), s.kind)
		}
	default:
		for i := range dst {
			dst[i] = integer[int64](le.Uint64(src[8*i:]), s.kind)
		}
	}
}

func integer[S int8 | int16 | int32 | int64, U uint8 | uint16 | uint32 | uint64](bits U, kind byte) float64 {
	if kind == 'i' {
		return float64(S(bits))
	}
	return float64(bits)
}

// arrayFrames reads a shape whose last two axes are the rows and columns, apart from trailing axes of length 1.
// It checks that the values fit in the bytes that are there.
func arrayFrames(shape []int, s sample, available int64) (count, rows, cols int, err error) {
	for len(shape) > 2 && shape[len(shape)-1] == 1 {
		shape = shape[:len(shape)-1]
	}
	if len(shape) < 2 {
		return 0, 0, 0, fmt.Errorf("an array of shape %v is no image", shape)
	}
	rows, cols = shape[len(shape)-2], shape[len(shape)-1]
	if err := errors.Join(s.check(), checkSize(rows, cols)); err != nil {
		return 0, 0, 0, err
	}
	count = 1
	for _, n := range shape[:len(shape)-2] {
		if n < 1 || n > maxFrames/count {
			return 0, 0, 0, fmt.Errorf("an array of shape %v does not have 1 to %d frames", shape, maxFrames)
		}
		count *= n
	}
	if whole := available / int64(rows*cols*s.size); whole < int64(count) {
		return 0, 0, 0, fmt.Errorf("%w in frame %d, of 0 to %d", errCutOff, max(whole, 0), count-1)
	}
	return count, rows, cols, nil
}
