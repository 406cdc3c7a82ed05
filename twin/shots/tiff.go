package shots

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// The TIFF tags that matter here.
const (
	tagSubfile       = 254
	tagWidth         = 256
	tagHeight        = 257
	tagBits          = 258
	tagCompression   = 259
	tagPhotometric   = 262
	tagFillOrder     = 266
	tagDescription   = 270
	tagStripOffsets  = 273
	tagOrientation   = 274
	tagChannels      = 277
	tagStripRows     = 278
	tagStripBytes    = 279
	tagPlanar        = 284
	tagPredictor     = 317
	tagPalette       = 320
	tagTileWidth     = 322
	tagTileHeight    = 323
	tagTileOffsets   = 324
	tagTileBytes     = 325
	tagSubpages      = 330
	tagExtraChannels = 338
	tagSampleFormat  = 339
	tagDepth         = 32997
	tagStackPlanes   = 33629 // MetaMorph's, with an item for each frame
)

type tiffFile struct {
	*io.SectionReader
	order binary.ByteOrder
	word  int // bytes in an offset: 4, or 8 in a BigTIFF
}

// A tiffDirectory is one page's table of tags. It keeps its first error.
type tiffDirectory struct {
	tiffFile
	entries []byte
	err     error
}

// bytes reads a part of the file, after checking that it is there.
func (t tiffFile) bytes(offset, length int) ([]byte, error) {
	if offset < 0 || length < 0 || int64(length) > t.Size()-int64(offset) {
		return nil, errCutOff
	}
	data := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(t, int64(offset), int64(length)), data)
	return data, err
}

// number decodes an unsigned integer. One beyond any file's size is capped, so that sums cannot overflow.
func (t tiffFile) number(b []byte) int {
	switch len(b) {
	case 1:
		return int(b[0])
	case 2:
		return int(t.order.Uint16(b))
	case 4:
		return int(t.order.Uint32(b))
	}
	return int(min(t.order.Uint64(b), 1<<50))
}

// directory returns the directory at an offset, and the offset of the next.
func (t tiffFile) directory(offset int) (*tiffDirectory, int, error) {
	countBytes := map[int]int{4: 2, 8: 8}[t.word]
	count, err := t.bytes(offset, countBytes)
	if err != nil {
		return nil, 0, err
	}
	if t.number(count) > 4096 {
		return nil, 0, errors.New("a TIFF directory is damaged")
	}
	length := t.number(count) * (4 + 2*t.word)
	data, err := t.bytes(offset+countBytes, length+t.word)
	if err != nil {
		return nil, 0, err
	}
	return &tiffDirectory{tiffFile: t, entries: data[:length]}, t.number(data[length:]), nil
}

// tiffTypeBytes holds the sizes of the types BYTE, ASCII, SHORT, LONG, RATIONAL, IFD, LONG8 and IFD8.
var tiffTypeBytes = map[int]int{1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 13: 4, 16: 8, 18: 8}

// value returns a tag's bytes, or none if it is absent, and the size of each item.
func (d *tiffDirectory) value(tag int) ([]byte, int) {
	for entry := range slices.Chunk(d.entries, 4+2*d.word) {
		size := tiffTypeBytes[d.number(entry[2:4])]
		if d.number(entry[:2]) != tag || size == 0 {
			continue
		}
		length, inline := size*d.number(entry[4:4+d.word]), entry[4+d.word:]
		if length <= d.word {
			return inline[:length], size
		}
		data, err := d.bytes(d.number(inline), min(length, 8<<20))
		if d.err == nil {
			d.err = err
		}
		return data, size
	}
	return nil, 1
}

func (d *tiffDirectory) numbers(tag int) (numbers []int) {
	for item := range slices.Chunk(d.value(tag)) {
		numbers = append(numbers, d.number(item))
	}
	return numbers
}

func (d *tiffDirectory) first(tag, absent int) int { return append(d.numbers(tag), absent)[0] }

func openTIFF(name string, file *io.SectionReader) ([]stack, error) {
	t := tiffFile{file, binary.LittleEndian, 4}
	head, err := t.bytes(0, 16)
	if err != nil {
		return nil, err
	}
	if head[0] == 'M' {
		t.order = binary.BigEndian
	}
	if t.number(head[2:4]) == 43 {
		t.word = 8
	}
	pages, err := t.pages(t.number(head[t.word : 2*t.word]))
	if err != nil {
		return nil, err
	}
	dialect := dialectOf(pages[0])
	if dialect.images > len(pages) && len(pages) > 1 {
		return nil, fmt.Errorf("%w: it has %d of its %d frames", errCutOff, len(pages), dialect.images)
	}
	parts := make([]stack, len(pages))
	for i, d := range pages {
		run := d.run()
		if len(pages) == 1 {
			run = max(run, dialect.images)
		}
		if run > maxFrames {
			return nil, fmt.Errorf("the TIFF claims more frames than the limit of %d", maxFrames)
		}
		planes := d.planes(dialect)
		parts[i] = stack{count: run * planes, read: func(i int, f *frame) error {
			page, err := newTIFFPage(d, dialect)
			if err == nil {
				err = page.seek(i/planes, i%planes)
			}
			if err != nil {
				return err
			}
			return page.read(f)
		}}
	}
	all, err := joined(name, parts)
	return []stack{all}, err
}

// pages returns the directories from an offset on, and those below them, without thumbnails and masks.
func (t tiffFile) pages(first int) (pages []*tiffDirectory, err error) {
	const thumbnail, mask = 1, 4
	seen := map[int]bool{}
	for pending := []int{first}; len(pending) > 0; {
		offset := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if offset == 0 {
			continue
		}
		if seen[offset] || len(seen) == maxFrames || len(pending) > maxFrames {
			return nil, fmt.Errorf("the TIFF's pages form a loop, or are more than the limit of %d", maxFrames)
		}
		seen[offset] = true
		d, next, err := t.directory(offset)
		if err != nil {
			return nil, fmt.Errorf("frame %d: %w", len(pages), err)
		}
		if d.first(tagSubfile, 0)&(thumbnail|mask) == 0 {
			pages = append(pages, d)
		}
		if len(pending) == 0 || pending[len(pending)-1] != next { // pages below may be chained as well as listed
			pending = append(pending, next)
		}
		for _, below := range slices.Backward(d.numbers(tagSubpages)) {
			pending = append(pending, below)
		}
	}
	if len(pages) == 0 {
		return nil, errors.New("the TIFF holds no image")
	}
	return pages, nil
}
