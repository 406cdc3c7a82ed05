package shots

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	fitsBlock = 2880
	fitsCard  = 80
)

// A fitsHeader maps the keywords of one header unit to their values. It keeps the first bad number that was asked for.
type fitsHeader struct {
	cards map[string]string
	err   error
}

// readFITSHeader returns the header at an offset, and the offset of its data.
func readFITSHeader(file io.ReaderAt, offset int64) (*fitsHeader, int64, error) {
	h, block := &fitsHeader{cards: map[string]string{}}, make([]byte, fitsBlock)
	for range 1000 {
		if _, err := file.ReadAt(block, offset); err != nil {
			return nil, 0, err
		}
		offset += fitsBlock
		for card := range slices.Chunk(block, fitsCard) {
			key := strings.TrimSpace(string(card[:8]))
			if key == "END" {
				return h, offset, nil
			}
			if card[8] == '=' {
				value, _, _ := strings.Cut(string(card[9:]), "/")
				h.cards[key] = strings.Trim(value, " '")
			}
		}
	}
	return nil, 0, errors.New("the FITS header has no END")
}

func (h *fitsHeader) number(key string, absent float64) float64 {
	text, ok := h.cards[key]
	if !ok {
		return absent
	}
	x, err := strconv.ParseFloat(strings.Replace(text, "D", "E", 1), 64)
	if err != nil && h.err == nil {
		h.err = fmt.Errorf("the FITS keyword %s is %q, which is no number", key, text)
	}
	return x
}

// count returns a keyword that counts something. If it is absent, it is 0.
func (h *fitsHeader) count(key string, limit float64) int {
	x := h.number(key, 0)
	if x >= 0 && x <= limit {
		return int(x)
	}
	h.err = fmt.Errorf("the FITS keyword %s is %s, outside the limits of 0 to %.0f", key, h.cards[key], limit)
	return 0
}

// openFITS returns the primary image and the image extensions.
func openFITS(name string, file *io.SectionReader) ([]stack, error) {
	var stacks []stack
	for unit, offset := 0, int64(0); offset < file.Size(); unit++ {
		var start [8]byte
		n, _ := file.ReadAt(start[:], offset)
		primary := string(start[:n]) == "SIMPLE  "[:n] // files that were joined have several
		if !primary && string(start[:n]) != "XTENSION"[:n] {
			break // the standard allows other records after the last unit
		}
		h, data, err := readFITSHeader(file, offset)
		if err != nil {
			return nil, err
		}
		if h.cards["ZIMAGE"] == "T" {
			return nil, errors.New("tile-compressed FITS cannot be read: unpack it with funpack")
		}
		bits := h.number("BITPIX", 0)
		s := sample{'i', int(math.Abs(bits)) / 8, binary.BigEndian}
		switch bits {
		case -32, -64:
			s.kind = 'f'
		case 8:
			s.kind = 'u'
		case 16, 32, 64:
		default:
			return nil, fmt.Errorf("FITS has no BITPIX of %g", bits)
		}
		shape := make([]int, h.count("NAXIS", 999))
		values := min(float64(len(shape)), 1)
		for i := range shape {
			shape[i] = h.count(fmt.Sprint("NAXIS", len(shape)-i), 1e12)
			values *= float64(shape[i])
		}
		bytes := (values + float64(h.count("PCOUNT", 1e12))) * float64(s.size)
		if h.err != nil {
			return nil, h.err
		}
		if (primary || h.cards["XTENSION"] == "IMAGE") && len(shape) >= 2 {
			image, err := fitsImage(h, io.NewSectionReader(file, data, file.Size()-data), shape, s)
			if err != nil {
				return nil, err
			}
			image.name = name
			if label := h.cards["EXTNAME"]; label != "" {
				image.name += ":" + label
			} else if unit > 0 {
				image.name += fmt.Sprint(":", unit)
			}
			stacks = append(stacks, image)
		}
		if !(bytes <= float64(file.Size()-data)) {
			return nil, errCutOff
		}
		offset = data + (int64(bytes)+fitsBlock-1)/fitsBlock*fitsBlock
	}
	if len(stacks) == 0 {
		return nil, errors.New("the FITS file holds no image")
	}
	return stacks, nil
}

func fitsImage(h *fitsHeader, data *io.SectionReader, shape []int, s sample) (stack, error) {
	count, rows, cols, err := arrayFrames(shape, s, data.Size())
	scale, zero, blank := h.number("BSCALE", 1), h.number("BZERO", 0), math.NaN()
	if s.kind != 'f' {
		blank = h.number("BLANK", blank)
	}
	if s.kind == 'i' && s.size == 8 && scale == 1 && zero == 1<<63 {
		s.kind, zero, blank = shifted, 0, math.NaN()
		if stored, err := strconv.ParseInt(h.cards["BLANK"], 10, 64); err == nil {
			blank = float64(uint64(stored) ^ 1<<63)
		}
	}
	return stack{count: count, read: func(_ int, f *frame) error {
		if err := f.readRaw(data, rows, cols, s); err != nil {
			return err
		}
		for i, stored := range f.pix {
			if stored == blank {
				stored = math.NaN()
			}
			f.pix[i] = zero + scale*stored
		}
		return nil
	}}, errors.Join(err, h.err)
}
