package shots

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const npyMagic = "\x93NUMPY"

var (
	npyType    = regexp.MustCompile(`'descr':\s*'([<>|=])([uif])(\d)'`)
	npyFortran = regexp.MustCompile(`'fortran_order':\s*True`)
	npyShape   = regexp.MustCompile(`'shape':\s*\(([\dL,\s]*)\)`)
	npyLabels  = regexp.MustCompile(`'descr':\s*'[<>|=][bSUMm]`) // masks, text and times
	digits     = regexp.MustCompile(`\d+`)

	errNoImage = errors.New("the array holds no image: it needs two or more axes of integers or floats")
)

type npyHeader struct {
	sample
	shape   []int
	fortran bool
	length  int64
}

func readNPYHeader(r io.Reader) (h npyHeader, err error) {
	var start [12]byte
	if _, err := io.ReadFull(r, start[:10]); err != nil {
		return h, err
	}
	if string(start[:6]) != npyMagic {
		return h, errNoImage
	}
	h.length = 10
	if start[6] > 1 { // later versions have a four-byte length
		h.length = 12
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return h, err
		}
	}
	size := binary.LittleEndian.Uint32(start[8:])
	if size > 1<<16 {
		return h, fmt.Errorf("an NPY header of %d bytes is damaged", size)
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return h, err
	}
	h.length += int64(size)
	kind, shape := npyType.FindSubmatch(text), npyShape.FindSubmatch(text)
	if shape == nil {
		return h, errors.New("the NPY header has no shape")
	}
	for _, length := range digits.FindAll(shape[1], -1) {
		n, _ := strconv.Atoi(string(length)) // too many digits give the largest int, which is refused later
		h.shape = append(h.shape, n)
	}
	if kind != nil {
		h.sample = sample{kind[2][0], int(kind[3][0] - '0'), binary.LittleEndian}
		if kind[1][0] == '>' {
			h.order = binary.BigEndian
		}
	}
	h.fortran = npyFortran.Match(text)
	switch {
	case len(h.shape) < 2 || npyLabels.Match(text):
		return h, errNoImage
	case kind == nil:
		return h, errors.New("the array holds neither integers nor real floats")
	}
	return h, nil
}

// isList reports an array with at most one long axis, such as a shot's parameters or a picture's coordinates.
func (h npyHeader) isList() bool {
	return len(slices.DeleteFunc(slices.Clone(h.shape), func(n int) bool { return n == 1 })) < 2
}

// fileSize is that of the header and the values. A float cannot overflow on a damaged shape.
func (h npyHeader) fileSize() float64 {
	size := float64(h.size)
	for _, n := range h.shape {
		size *= float64(n)
	}
	return float64(h.length) + size
}

// openNPY returns the frames of every image that np.save has appended to the file.
func openNPY(name string, file *io.SectionReader) ([]stack, error) {
	var parts []stack
	for offset := int64(0); offset < file.Size() && len(parts) <= maxFrames; {
		rest := io.NewSectionReader(file, offset, file.Size()-offset)
		h, err := readNPYHeader(fromStart(rest))
		switch {
		case err == nil:
			array := io.NewSectionReader(rest, 0, int64(min(h.fileSize(), float64(rest.Size()))))
			part, err := h.open(name, array.Size(), func() (io.Reader, error) { return fromStart(array), nil })
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		case h.size == 0 && offset > 0:
			return nil, fmt.Errorf("the file goes on at byte %d, with something that is no array of numbers", offset)
		case h.size == 0:
			return nil, err
		case h.fileSize() > float64(rest.Size()):
			return nil, errCutOff
		}
		offset += int64(h.fileSize())
	}
	if len(parts) == 0 {
		return nil, errNoImage
	}
	all, err := joined(name, parts)
	return []stack{all}, err
}

// open reads the array of size bytes that each call of open streams from the start of its header.
func (h npyHeader) open(name string, size int64, open func() (io.Reader, error)) (stack, error) {
	count, rows, cols, err := arrayFrames(h.shape, h.sample, size-h.length)
	if err != nil {
		return stack{}, err
	}
	values := func() (io.Reader, error) {
		r, err := open()
		if err == nil {
			_, err = io.CopyN(io.Discard, r, h.length)
		}
		return r, err
	}
	if h.fortran {
		return stack{name, count, fortranFrames(h, count, rows, cols, values)}, nil
	}
	// The stream opens at the first frame, so that an archive of many arrays has few decompressors alive.
	var stream io.Reader
	return stack{name, count, func(i int, f *frame) (err error) {
		if i == 0 {
			if stream, err = values(); err != nil {
				return err
			}
		}
		if err = f.readRaw(stream, rows, cols, h.sample); err == nil && i == count-1 {
			_, err = io.Copy(io.Discard, stream) // an archive checks its checksum at the end
			stream = nil
		}
		return err
	}}, nil
}

// fortranBlock bounds the bytes of a Fortran-order array that are held at once.
var fortranBlock = 128 << 20

// fortranFrames reads an array in which every frame is spread over the whole file, a block of frames in each pass.
func fortranFrames(h npyHeader, count, rows, cols int, values func() (io.Reader, error)) func(int, *frame) error {
	frameBytes := rows * cols * h.size
	perBlock := min(max(fortranBlock/frameBytes, 1), count)
	var block []byte
	gather := func(first int) error {
		stream, err := values()
		if err != nil {
			return err
		}
		places := make([]int, min(perBlock, count-first))
		for i := range places {
			places[i] = fortranPlace(h.shape, count, first+i) * h.size
		}
		block = resized(block, len(places)*frameBytes)
		r, run := bufio.NewReaderSize(stream, 1<<16), make([]byte, count*h.size)
		for pixel := range rows * cols {
			if _, err := io.ReadFull(r, run); err != nil {
				return err
			}
			to := (pixel%rows*cols + pixel/rows) * h.size
			for i, from := range places {
				copy(block[i*frameBytes+to:], run[from:from+h.size])
			}
		}
		_, err = io.Copy(io.Discard, r)
		return err
	}
	return func(i int, f *frame) error {
		if i%perBlock == 0 {
			if err := gather(i); err != nil {
				return err
			}
		}
		f.resize(rows, cols)
		h.decode(f.pix, block[i%perBlock*frameBytes:])
		if i == count-1 {
			block = nil
		}
		return nil
	}
}

// fortranPlace turns a frame's number, in which the last leading axis runs fastest, into its place when the first does.
func fortranPlace(shape []int, count, number int) (place int) {
	for axis, stride := 0, 1; count > 1; axis++ {
		count /= shape[axis]
		place += number / count * stride
		number %= count
		stride *= shape[axis]
	}
	return place
}

// openNPZ returns the archive's images. Scalars, lists, masks and text are not images.
func openNPZ(name string, file *io.SectionReader) ([]stack, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf("%w or damaged (%w)", errCutOff, err)
	}
	var stacks []stack
	for _, member := range archive.File {
		key := strings.TrimSuffix(member.Name, ".npy")
		s, err := openMember(name+":"+key, member)
		if errors.Is(err, errNoImage) && key != member.Name {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		stacks = append(stacks, s)
	}
	if len(stacks) == 0 {
		return nil, errors.New("the archive holds no array of numbers with two or more axes")
	}
	slices.SortStableFunc(stacks, func(a, b stack) int { return compareNatural(a.name, b.name) })
	return stacks, nil
}

func openMember(name string, member *zip.File) (stack, error) {
	r, err := member.Open()
	if err != nil {
		return stack{}, err
	}
	h, err := readNPYHeader(r)
	if err != nil {
		return stack{}, err
	}
	if h.isList() {
		return stack{}, errNoImage
	}
	return h.open(name, int64(member.UncompressedSize64), func() (io.Reader, error) { return member.Open() })
}
