package shots

import (
	"bufio"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"golang.org/x/image/tiff/lzw"
)

// TIFF's codes for compression and for predictors.
const (
	uncompressed = 1
	compressLZW  = 5
	deflate      = 8
	oldDeflate   = 32946
	packBits     = 32773

	noPredictor    = 1
	differences    = 2
	floatPredictor = 3
)

// A tiffPage is an image cut into tiles. A strip is a tile as wide as the image.
type tiffPage struct {
	file tiffFile
	sample
	rows, cols, channels   int
	colours                int // the channels that must agree: all but alpha
	tileRows, tileCols     int
	offsets, lengths       []int
	compression, predictor int
	reversedBits           bool
	look
}

func newTIFFPage(d *tiffDirectory, dialect dialect) (*tiffPage, error) {
	depth := d.first(tagBits, 1)
	kind := map[int]byte{1: 'u', 2: 'i', 3: 'f', 4: 'u'}[d.first(tagSampleFormat, 1)]
	p := &tiffPage{
		file: d.tiffFile, sample: sample{kind, depth / 8, d.order}, reversedBits: d.first(tagFillOrder, 1) == 2,
		rows: d.first(tagHeight, 0), cols: d.first(tagWidth, 0),
		channels: d.first(tagChannels, 1), colours: d.colours(),
		compression: d.first(tagCompression, uncompressed), predictor: d.first(tagPredictor, noPredictor),
		offsets: d.numbers(tagTileOffsets), lengths: d.numbers(tagTileBytes),
		tileRows: d.first(tagTileHeight, 0), tileCols: d.first(tagTileWidth, 0),
	}
	if p.offsets == nil {
		p.offsets, p.lengths = d.numbers(tagStripOffsets), d.numbers(tagStripBytes)
		p.tileRows, p.tileCols = min(d.first(tagStripRows, p.rows), p.rows), p.cols
	}
	if d.planes(dialect) > 1 || d.separate() && p.colours == 1 {
		p.channels, p.colours = 1, 1
	}
	for _, err := range []error{d.err, checkSize(p.rows, p.cols), checkSize(p.tileRows, p.tileCols)} {
		if err != nil {
			return nil, err
		}
	}
	switch {
	case depth%8 != 0 || p.kind == 0 || p.check() != nil:
		return nil, fmt.Errorf("%d-bit TIFF samples of this kind cannot be read: save 8, 16 or 32 bits", depth)
	case p.channels < 1 || p.channels > 4 || p.channels > 1 && (d.separate() || d.photometric() > photoRGB):
		return nil, errors.New("the TIFF has several channels: save each frame as a grey page")
	case d.first(tagDepth, 1) != 1:
		return nil, errors.New("the TIFF is a volume: save each frame as a grey page")
	case !slices.Contains([]int{uncompressed, compressLZW, deflate, oldDeflate, packBits}, p.compression):
		return nil, fmt.Errorf("TIFF compression %d cannot be read: save with none, LZW, Deflate or PackBits",
			p.compression)
	case p.predictor < noPredictor || p.predictor > floatPredictor:
		return nil, fmt.Errorf("TIFF predictor %d cannot be read", p.predictor)
	case p.predictor != noPredictor && (p.compression == uncompressed || p.compression == packBits):
		return nil, errors.New("the TIFF has a predictor without LZW or Deflate, which some programs apply and " +
			"some do not: save it without the predictor")
	case len(p.offsets) < p.tiles()*d.planes(dialect):
		return nil, errors.New("the TIFF lists too few strips for its size")
	case slices.Min(p.offsets) < 8:
		return nil, errors.New("the TIFF is damaged: a strip lies in its header")
	}
	// No compression here does better than 4096 to 1, so a small file cannot claim much memory.
	room := p.file.Size()
	if p.compression != uncompressed {
		room *= 4096
	}
	if int64(max(p.rows*p.cols, p.tileCols)*p.channels*p.size) > room {
		return nil, errCutOff
	}
	var err error
	p.look, err = newLook(d, p.sample, dialect)
	return p, err
}

// seek turns to a plane, in one of the frames that lie one after another behind a single directory.
func (p *tiffPage) seek(frame, plane int) error {
	if frame > 0 && (p.compression != uncompressed || p.tileCols != p.cols) {
		return errors.New("the TIFF has one directory for several frames, which must be uncompressed strips")
	}
	frameBytes := p.rows * p.cols * p.channels * p.size * (len(p.offsets) / p.tiles())
	first := plane * p.tiles()
	p.offsets, p.lengths = p.offsets[first:][:p.tiles()], p.lengths[min(first, len(p.lengths)):]
	for i := range p.offsets {
		p.offsets[i] += frame * frameBytes
	}
	return nil
}

func (p *tiffPage) tiles() int { return p.across() * ((p.rows-1)/p.tileRows + 1) }

func (p *tiffPage) across() int { return (p.cols-1)/p.tileCols + 1 }

func (p *tiffPage) read(f *frame) error {
	f.resize(p.rows, p.cols)
	line := make([]float64, p.tileCols*p.channels)
	f.raw = resized(f.raw, 2*len(line)*p.size)
	raw, spare := f.raw[:len(f.raw)/2], f.raw[len(f.raw)/2:]
	buffer := bufio.NewReaderSize(nil, min(p.tileRows*len(raw), 1<<16))
	for tile, offset := range p.offsets {
		top, left := tile/p.across()*p.tileRows, tile%p.across()*p.tileCols
		length := p.file.Size()
		if tile < len(p.lengths) {
			length = int64(p.lengths[tile])
		}
		var stored io.Reader = io.NewSectionReader(p.file, int64(offset), length)
		if p.reversedBits {
			stored = bitReverser{stored}
		}
		buffer.Reset(stored)
		r, err := p.decompress(buffer)
		if err != nil {
			return err
		}
		for row := top; row < min(top+p.tileRows, p.rows); row++ {
			if _, err := io.ReadFull(r, raw); err != nil {
				return err
			}
			p.decodeLine(line, raw, spare)
			if err := p.grey(f.pix[row*p.cols+left:][:min(p.tileCols, p.cols-left)], line); err != nil {
				return err
			}
		}
		if err := p.verify(r, len(raw)); err != nil {
			return err
		}
	}
	return p.look.apply(f)
}

// verify reads a deflated tile on to its checksum, without which most damage would only give other pixels.
func (p *tiffPage) verify(r io.Reader, lineBytes int) error {
	if p.compression != deflate && p.compression != oldDeflate {
		return nil
	}
	_, err := io.CopyN(io.Discard, r, int64(p.tileRows)*int64(lineBytes)+1<<20) // the last tile may be padded
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("the TIFF is damaged: %w", cmp.Or(err, errors.New("a strip is far too long")))
}

// A bitReverser reads bytes that were filled from their lowest bit.
type bitReverser struct{ source io.Reader }

func (r bitReverser) Read(dst []byte) (int, error) {
	n, err := r.source.Read(dst)
	for i, b := range dst[:n] {
		dst[i] = bits.Reverse8(b)
	}
	return n, err
}

func (p *tiffPage) decompress(r *bufio.Reader) (io.Reader, error) {
	switch p.compression {
	case compressLZW:
		return lzw.NewReader(r, lzw.MSB, 8), nil
	case deflate, oldDeflate:
		return zlib.NewReader(r)
	case packBits:
		return &packBitsReader{source: r}, nil
	}
	return r, nil
}

// decodeLine undoes the predictor, and converts a row of a tile.
func (p *tiffPage) decodeLine(dst []float64, raw, spare []byte) {
	s := p.sample
	switch p.predictor {
	case differences:
		// Add each sample's left neighbour, a byte at a time from the least significant.
		lowest, step, left := 0, 1, p.channels*s.size
		if s.order == binary.BigEndian {
			lowest, step = s.size-1, -1
		}
		for start := left; start < len(raw); start += s.size {
			for n, i, sum := 0, start+lowest, 0; n < s.size; n, i = n+1, i+step {
				sum = sum>>8 + int(raw[i]) + int(raw[i-left])
				raw[i] = byte(sum)
			}
		}
	case floatPredictor:
		// The row holds every sample's highest byte, then every next byte, as differences.
		for i := p.channels; i < len(raw); i++ {
			raw[i] += raw[i-p.channels]
		}
		for i, b := range raw {
			spare[i%len(dst)*s.size+i/len(dst)] = b
		}
		raw, s.order = spare, binary.BigEndian
	}
	s.decode(dst, raw)
}

func (p *tiffPage) grey(dst, line []float64) error {
	if p.channels == 1 {
		copy(dst, line)
		return nil
	}
	for i := range dst {
		pixel := line[i*p.channels:][:p.colours]
		dst[i] = pixel[0]
		if slices.Min(pixel) < slices.Max(pixel) {
			return errColour
		}
	}
	return nil
}

type packBitsReader struct {
	source  *bufio.Reader
	run     [128]byte
	pending []byte
}

func (r *packBitsReader) Read(dst []byte) (int, error) {
	for len(r.pending) == 0 {
		code, err := r.source.ReadByte()
		switch {
		case err != nil:
		case code < 128:
			r.pending = r.run[:code+1]
			_, err = io.ReadFull(r.source, r.pending)
		case code > 128:
			r.pending = r.run[:257-int(code)]
			code, err = r.source.ReadByte()
			for i := range r.pending {
				r.pending[i] = code
			}
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(dst, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}
