package shots

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
	"slices"

	"golang.org/x/image/bmp"
)

// A bmpHeader is the start of a bitmap. The masks are there only under bmpBitFields.
type bmpHeader struct {
	_                            [2]byte
	Size, _, Start, _            uint32
	Width, Height                int32
	_, Bits                      uint16
	Compression                  uint32
	_                            [20]byte
	RedMask, GreenMask, BlueMask uint32
}

const bmpBitFields = 3

func openBMP(name string, file *io.SectionReader) ([]stack, error) {
	var h bmpHeader
	head := make([]byte, binary.Size(h))
	_, _ = file.ReadAt(head, 0)                         // a short file fails below
	_, _ = binary.Decode(head, binary.LittleEndian, &h) // head is long enough
	if h.Size > 0 && startsAt(file, int64(h.Size), "BM") {
		return nil, errSeveralPictures
	}
	if h.Bits != 16 {
		content := func() io.Reader { return fromStart(file) }
		return codec{bmp.DecodeConfig, bmp.Decode, 8}.open(name, file.Size(), content)
	}
	if h.Compression != 0 && h.Compression != bmpBitFields {
		return nil, errors.New("a compressed BMP cannot be read")
	}
	rows, cols := max(int(h.Height), -int(h.Height)), int(h.Width)
	if err := checkSize(rows, cols); err != nil {
		return nil, err
	}
	stride := cols + cols%2
	data := io.NewSectionReader(file, int64(h.Start), file.Size())
	if int64(2*rows*stride) > file.Size()-int64(h.Start) {
		return nil, errCutOff
	}
	return []stack{{name, 1, func(_ int, f *frame) error {
		if err := f.readRaw(fromStart(data), rows, stride, sample{'u', 2, binary.LittleEndian}); err != nil {
			return err
		}
		for y := range rows {
			copy(f.pix[y*cols:], f.pix[y*stride:][:cols])
		}
		f.resize(rows, cols)
		if h.Height > 0 {
			f.orient(4)
		}
		return h.levels(f.pix)
	}}}, nil
}

// levels turns 16-bit words into grey levels. Without masks, the format has five bits for each colour, but cameras
// store their counts there too.
func (h bmpHeader) levels(words []float64) error {
	red, green, blue := uint32(0x7c00), uint32(0x03e0), uint32(0x001f)
	if h.Compression == bmpBitFields {
		red, green, blue = h.RedMask, h.GreenMask, h.BlueMask
	}
	if red == green && green == blue {
		return nil
	}
	largest := func(mask uint32) uint32 { return max(mask>>bits.TrailingZeros32(mask), 1) }
	part := func(word float64, mask uint32) uint32 { return uint32(word) & mask >> bits.TrailingZeros32(mask) }
	level := func(word float64, mask uint32) int { return int(part(word, mask) * 255 / largest(mask)) }
	slack := 0
	if largest(green) > largest(red) { // green has a bit more, so the colours round differently
		slack = int(255 / largest(red))
	}
	coloured := slices.ContainsFunc(words, func(word float64) bool {
		r, g := level(word, red), level(word, green)
		return r != level(word, blue) || max(r-g, g-r) > slack
	})
	switch {
	case coloured && (h.Compression == bmpBitFields || !likeCounts(words)):
		return errColour
	case !coloured:
		for i, word := range words {
			words[i] = float64(level(word, green))
		}
	}
	return nil
}

// likeCounts reports whether words are a camera's counts rather than 5-5-5 colours. Colours leave the top bit alone,
// and each of them is smooth, whereas counts are smooth only as whole numbers, and carry from one colour to the next.
func likeCounts(words []float64) bool {
	const topBit, levels = 1 << 15, 32
	if slices.Min(words) < topBit && slices.Max(words) >= topBit {
		return true
	}
	var changes, byWord float64
	var byColour [3]float64
	for i, word := range words[1:] {
		if word == words[i] {
			continue
		}
		changes++
		byWord += math.Abs(word - words[i])
		for c := range byColour {
			byColour[c] += math.Abs(float64(int(word)>>(5*c)%levels - int(words[i])>>(5*c)%levels))
		}
	}
	// This is the exponential of the entropy, for steps that are Laplace distributed.
	choices := func(steps float64) float64 { return 1 + 2*math.E*steps/max(changes, 1) }
	asColours := 1.5 // noisy counts are nearly a tie
	for _, steps := range byColour {
		asColours *= min(choices(steps), levels)
	}
	return choices(byWord) < asColours
}
