package shots

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
)

type example struct {
	file []byte
	want []float64 // frames of 2 rows and 3 columns
}

func examples() map[string]example {
	deep, counts := ramp[uint16](6, 300, 13000), ramp(6, 300.0, 13000)
	grey16 := &image.Gray16{Pix: pack(big, deep), Stride: 6, Rect: image.Rect(0, 0, 3, 2)}
	grey8 := &image.Gray{Pix: ramp[uint8](6, 5, 50), Stride: 3, Rect: grey16.Rect}
	rgb, inverted := image.NewRGBA(grey8.Rect), image.NewPaletted(grey8.Rect, nil)
	for i, level := range grey8.Pix {
		rgb.Set(i%3, i/3, color.Gray{level})
		inverted.Palette = append(inverted.Palette, color.Gray{grey8.Pix[5-i]})
		inverted.Pix[i] = uint8(5 - i)
	}
	page := func(bits, format uint32, more tags) tags {
		more[tagWidth], more[tagHeight], more[tagBits], more[tagSampleFormat] = 3, 2, bits, format
		return more
	}
	const plane = "NAXIS1=3 NAXIS2=2 "
	return map[string]example{
		"NPY 16 bits": {npyFile("<u2", "False", "2, 3", pack(little, deep)), counts},
		"NPY big-endian": {
			npyFile(">i4", "False", "2, 2, 3", pack(big, ramp[int32](12, -70000, 9))), ramp(12, -70000.0, 9),
		},
		"NPY Fortran order": {
			npyFile("<f8", "True", "2, 3", pack(little, ramp(6, 0.0, 1))), []float64{0, 2, 4, 1, 3, 5},
		},
		"NPY trailing axis": {npyFile("|u1", "False", "2, 3, 1", grey8.Pix), ramp(6, 5.0, 50)},
		"NPZ": {npzFile(map[string][]byte{
			"arr_10": npyFile("<f4", "False", "2, 3", pack(little, ramp[float32](6, 6, 1))),
			"arr_2":  npyFile("<f4", "False", "2, 3", pack(little, ramp[float32](6, 0, 1))),
			"time":   npyFile("<f8", "False", "", make([]byte, 8)),
		}), ramp(12, 0.0, 1)},
		"FITS BZERO and BSCALE": {
			fitsUnit("SIMPLE=T BITPIX=16 NAXIS=2 "+plane+"BZERO=32768 BSCALE=5.0D-1",
				pack(big, ramp[int16](6, -32768, 2))),
			ramp(6, 16384.0, 1),
		},
		"FITS third axis of 1": {
			fitsUnit("SIMPLE=T BITPIX=-32 NAXIS=3 "+plane+"NAXIS3=1", pack(big, ramp[float32](6, -1, 0.5))),
			ramp(6, -1.0, 0.5),
		},
		"FITS extensions": {slices.Concat(
			fitsUnit("SIMPLE=T BITPIX=8 NAXIS=0", nil),
			fitsUnit("XTENSION='BINTABLE' BITPIX=8 NAXIS=2 NAXIS1=9 NAXIS2=400 PCOUNT=0", make([]byte, 3600)),
			fitsUnit("XTENSION='IMAGE' BITPIX=8 NAXIS=2 "+plane, grey8.Pix),
		), ramp(6, 5.0, 50)},
		"TIFF from x/image": {encoded(func(w io.Writer, m image.Image) error {
			return tiff.Encode(w, m, &tiff.Options{Compression: tiff.Deflate})
		}, grey16), counts},
		"TIFF RGB": {
			encoded(func(w io.Writer, m image.Image) error { return tiff.Encode(w, m, nil) }, rgb), ramp(6, 5.0, 50),
		},
		"TIFF pages": {
			tiffOf(big, page(16, 2, tags{}), pack(big, ramp[int16](6, -9, 1)), pack(big, ramp[int16](6, -3, 1))),
			ramp(12, -9.0, 1),
		},
		"TIFF 32 bits": {tiffOf(little, page(32, 1, tags{}), pack(little, ramp[uint32](6, 4e9, 1))), ramp(6, 4e9, 1)},
		"TIFF float":   {tiffOf(big, page(32, 3, tags{}), pack(big, ramp[float32](6, -1, 0.25))), ramp(6, -1.0, 0.25)},
		"TIFF differences": {
			tiffOf(big, page(16, 1, tags{tagCompression: deflate, tagPredictor: differences}),
				deflated(pack(big, []uint16{300, 13000, 13000, 39300, 13000, 13000}))),
			counts,
		},
		"TIFF float predictor": { // 1, 2 and −2 start with the bytes 3f 80, 40 00 and c0 00
			tiffOf(little, page(32, 3, tags{tagCompression: deflate, tagPredictor: floatPredictor}),
				deflated(bytes.Repeat([]byte{0x3f, 1, 0x80, 0xc0, 0x80, 0, 0, 0, 0, 0, 0, 0}, 2))),
			[]float64{1, 2, -2, 1, 2, -2},
		},
		"TIFF PackBits": {
			tiffOf(little, page(8, 1, tags{tagCompression: packBits}), []byte{0xfd, 7, 0x80, 1, 8, 9}),
			[]float64{7, 7, 7, 7, 8, 9},
		},
		"TIFF tile": {
			tiffOf(little, page(8, 1, tags{tagTileWidth: 4, tagTileHeight: 4, tagTileOffsets: 8, tagTileBytes: 16}),
				ramp[uint8](16, 0, 1)),
			[]float64{0, 1, 2, 4, 5, 6},
		},
		"TIFF half floats": {
			tiffOf(big, page(16, 3, tags{}), pack(big, []uint16{0, 0x3c00, 0xc000, 0x3800, 0x7bff, 1})),
			[]float64{0, 1, -2, 0.5, 65504, 0x1p-24},
		},
		"TIFF white is zero": {
			tiffOf(little, page(16, 1, tags{tagPhotometric: 0}), pack(little, deep)), ramp(6, 65235.0, -13000),
		},
		"TIFF fill order": {
			tiffOf(little, page(8, 1, tags{tagFillOrder: 2}), []byte{0x80, 0x40, 0xc0, 0x20, 0xa0, 0x60}),
			ramp(6, 1.0, 1),
		},
		"TIFF signed by ImageJ": {
			describedTIFF(big, "ImageJ=1.54\ncf=0\nc0=-32768.0\nc1=1.0\nvunit=Gray Value\n",
				page(16, 1, tags{}), pack(big, deep)),
			ramp(6, 300-32768.0, 13000),
		},
		"PNG with a transparent value": {withChunk(encoded(png.Encode, grey16), "tRNS", pack(big, deep[1])), counts},

		"BMP 16-bit counts": {bmp16(nil, [3]uint16(deep), [3]uint16(deep[3:])), counts},
		"BMP 16-bit mask":   {bmp16([]uint32{0xffff, 0xffff, 0xffff}, [3]uint16(deep), [3]uint16(deep[3:])), counts},
		"BMP 5-5-5 grey":    {bmp16(nil, [3]uint16{0, 0x421, 0x7fff}, [3]uint16{}), []float64{0, 8, 255, 0, 0, 0}},
		"BMP 5-6-5 grey": {
			bmp16([]uint32{0xf800, 0x7e0, 0x1f}, [3]uint16{0, 0x861, 0xffff}, [3]uint16{}),
			[]float64{0, 12, 255, 0, 0, 0},
		},

		"PNG 16 bits": {encoded(png.Encode, grey16), counts},
		"PNG RGB":     {encoded(png.Encode, rgb), ramp(6, 5.0, 50)},
		"PNG palette": {encoded(png.Encode, inverted), ramp(6, 5.0, 50)},
		"BMP":         {encoded(bmp.Encode, grey8), ramp(6, 5.0, 50)},
		"CSV":         {[]byte("BM camera\r\n0,5;1;1,5\r\n2;2,5;3\r\n"), ramp(6, 0.5, 0.5)},
	}
}

func TestFormatsGiveTheValuesAsStored(t *testing.T) {
	for name, e := range examples() {
		rows, cols, got, err := decodeAll(e.file)
		if err != nil || rows != 2 || cols != 3 || !slices.Equal(got, e.want) {
			t.Errorf("%s: %d×%d %v, %v; want %v", name, rows, cols, got, err, e.want)
		}
	}
}

func TestACutOffFileNeverGivesOtherValues(t *testing.T) {
	for name, e := range examples() {
		if name == "CSV" {
			continue // text has no end mark: Load tells by the size
		}
		for length := 0; length < len(e.file); length += 1 + len(e.file)/300 {
			_, _, got, err := decodeAll(e.file[:length])
			if err == nil && !slices.Equal(got, e.want) || err != nil && !input.Is(err) {
				t.Fatalf("%s cut to %d bytes: %v, %v", name, length, got, err)
			}
		}
	}
}

func TestHugeClaimsAreRefusedBeforeMemoryIsTaken(t *testing.T) {
	for _, side := range []uint32{8000, 1 << 20, math.MaxUint32} {
		tiny := image.NewGray(image.Rect(0, 0, 1, 1))
		pngFile, bmpFile := encoded(png.Encode, tiny), encoded(bmp.Encode, tiny)
		copy(pngFile[16:], pack(big, []uint32{side, side}))
		copy(pngFile[29:], pack(big, crc32.ChecksumIEEE(pngFile[12:29])))
		copy(bmpFile[18:], pack(little, []uint32{side, side}))
		array := npyFile("<f8", "False", fmt.Sprint(side, ", ", side), nil)
		for name, file := range map[string][]byte{
			"NPY": array, "NPZ": npzFile(map[string][]byte{"a": array}), "PNG": pngFile, "BMP": bmpFile,
			"NPY header": slices.Concat([]byte("\x93NUMPY\x02\x00"), pack(little, side<<8)),
			"NPY stack":  npyFile("<f8", "True", fmt.Sprint(side, ", ", side, ", 8, 8"), nil),
			"FITS":       fitsUnit(fmt.Sprintf("SIMPLE=T BITPIX=16 NAXIS=2 NAXIS1=%d NAXIS2=%[1]d", side), nil),
			"TIFF": tiffOf(little,
				tags{tagWidth: side, tagHeight: side, tagBits: 16, tagCompression: deflate}, deflated(nil)),
		} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, _, _, err := decodeAll(file)
			runtime.ReadMemStats(&after)
			if taken := after.TotalAlloc - before.TotalAlloc; !input.Is(err) || taken > 1<<20 {
				t.Errorf("%s of side %d: took %d bytes, %v", name, side, taken, err)
			}
		}
	}
}

// square makes the tags those of 2×2 bytes.
func square(more tags) tags {
	more[tagWidth], more[tagHeight], more[tagBits] = 2, 2, 8
	return more
}

func TestTIFFOrientations(t *testing.T) {
	for orientation, want := range []string{
		1: "2×3 [1 2 3 4 5 6]", "2×3 [3 2 1 6 5 4]", "2×3 [6 5 4 3 2 1]", "2×3 [4 5 6 1 2 3]",
		"3×2 [1 4 2 5 3 6]", "3×2 [4 1 5 2 6 3]", "3×2 [6 3 5 2 4 1]", "3×2 [3 6 2 5 1 4]",
	}[1:] {
		page := tags{tagWidth: 3, tagHeight: 2, tagBits: 8, tagOrientation: uint32(orientation + 1)}
		rows, cols, values, err := decodeAll(tiffOf(little, page, ramp[uint8](6, 1, 1)))
		if got := fmt.Sprintf("%d×%d %v", rows, cols, values); got != want {
			t.Errorf("orientation %d: %s, %v; want %s", orientation+1, got, err, want)
		}
	}
}

func TestFilesAsOtherProgramsWriteThem(t *testing.T) {
	for _, line := range slices.Collect(strings.Lines(string(must(os.ReadFile("testdata/images.tsv")))))[1:] {
		name, _, _ := strings.Cut(line, "\t")
		s, err := Inspect(t.Context(), filepath.Join("testdata", name))
		got := fmt.Sprintf("%s\t%d\t%d\t%d\t%g\t%g\t%.10g", name, s.Frames, s.Rows, s.Cols, s.Min, s.Max, s.Sum)
		if err != nil || got != strings.TrimSpace(line) {
			t.Errorf("got %s, %v; want %s", got, err, line)
		}
	}
}

func TestFramesReadAsThePlainOnesInEveryFormat(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(minSide, 12)
		count, rows, cols := rapid.IntRange(1, 5).Draw(t, "frames"), side.Draw(t, "rows"), side.Draw(t, "cols")
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var want []float64
		var frames [][]byte
		var appended, extensions, joinedFITS, text []byte
		plane, axes := fmt.Sprint(rows, ", ", cols), fmt.Sprintf("BITPIX=16 NAXIS1=%d NAXIS2=%d ", cols, rows)
		arrays := files{
			"mask": npyFile("|b1", "False", plane, make([]byte, rows*cols)),
			"x":    npyFile("|u1", "False", fmt.Sprint("1, ", cols), make([]byte, cols)),
		}
		for n := range count {
			var frame []byte
			for i := range rows * cols {
				x := rng.IntN(30000)
				want, frame = append(want, float64(x)), big.AppendUint16(frame, uint16(x))
				if i%cols == 0 {
					text = fmt.Append(text, "\n", 1+i/cols)
				}
				text = fmt.Append(text, "\t", x)
			}
			frames, arrays[fmt.Sprint("arr_", n)] = append(frames, frame), npyFile(">u2", "False", plane, frame)
			scalar := npyFile("<f8", "False", "", make([]byte, 8))
			appended = slices.Concat(appended, scalar, arrays[fmt.Sprint("arr_", n)])
			extensions = append(extensions, fitsUnit("XTENSION='IMAGE' NAXIS=2 "+axes, frame)...)
			joinedFITS = append(joinedFITS, fitsUnit("SIMPLE=T NAXIS=2 "+axes, frame)...)
		}
		all, page := slices.Concat(frames...), tags{tagWidth: uint32(cols), tagHeight: uint32(rows), tagBits: 16}
		shape := fmt.Sprintf(`{"shape": [%d, %s], "truncated": true}`, count, plane)
		metaMorph := maps.Clone(page)
		metaMorph[tagStackPlanes] = uint32(count)
		for name, file := range map[string][]byte{
			"NPY":             npyFile(">u2", "False", fmt.Sprint(count, ", ", plane), all),
			"NPY appended":    appended,
			"NPZ":             npzFile(arrays),
			"FITS cube":       fitsUnit(fmt.Sprint("SIMPLE=T NAXIS=3 ", axes, "NAXIS3=", count), all),
			"FITS extensions": append(fitsUnit("SIMPLE=T BITPIX=8 NAXIS=0", nil), extensions...),
			"FITS joined":     joinedFITS,
			"TIFF pages":      tiffOf(big, page, frames...),
			"ImageJ":          describedTIFF(big, fmt.Sprintf("ImageJ=1.54\nimages=%d\n", count), page, all),
			"tifffile":        describedTIFF(big, shape, page, all),
			"MetaMorph":       tiffOf(big, metaMorph, all),
			"text":            text,
		} {
			gotRows, gotCols, got, err := decodeAll(file)
			if err != nil || gotRows != rows || gotCols != cols || !slices.Equal(got, want) {
				t.Fatalf("%s: %d values in frames of %d×%d, %v", name, len(got), gotRows, gotCols, err)
			}
		}
	})
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	red := image.NewPaletted(image.Rect(0, 0, 2, 2), color.Palette{color.RGBA{R: 255, A: 255}})
	loop := tiffOf(little, tags{}, nil)
	copy(loop[len(loop)-4:], loop[4:8])
	for want, file := range map[string][]byte{
		"in colour":   encoded(png.Encode, red),
		"JPEG":        []byte("\xff\xd8\xff\xe0"),
		"empty":       nil,
		"real floats": npyFile("<c8", "False", "2, 2", make([]byte, 32)),
		"8-bit":       npyFile("<f1", "False", "2, 2", make([]byte, 8)),
		"funpack":     fitsUnit("SIMPLE=T ZIMAGE=T", nil),
		"its header":  tiffOf(little, tags{tagWidth: 2, tagHeight: 2, tagBits: 8, tagStripOffsets: 0}, make([]byte, 4)),
		"loop":        loop,

		"is in colour":     bmp16([]uint32{0xf800, 0x7e0, 0x1f}, [3]uint16{0xf800}, [3]uint16{}),
		"several pictures": withChunk(encoded(png.Encode, red), "fdAT", make([]byte, 4)),
		"one to a file":    bytes.Repeat(encoded(png.Encode, red), 2),
		"all as TIFF":      bytes.Repeat(encoded(bmp.Encode, red), 2),
		"goes on at byte":  append(flat(1), make([]byte, 512)...),
		"the predictor":    tiffOf(little, square(tags{tagPredictor: differences}), make([]byte, 4)),
		"no orientation":   tiffOf(little, square(tags{tagOrientation: 9}), make([]byte, 4)),
		"a volume":         tiffOf(little, square(tags{tagDepth: 2}), make([]byte, 8)),
		"not the camera's": tiffOf(little, square(tags{tagChannels: 2}), ramp[uint8](8, 0, 1)),
		"white at zero":    tiffOf(little, square(tags{tagPhotometric: 0, tagSampleFormat: 2}), make([]byte, 4)),
		"2 of its 3":       describedTIFF(little, "ImageJ=1\nimages=3\n", square(tags{}), nil, nil),
	} {
		if _, _, _, err := decodeAll(file); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mention of %q", err, want)
		}
	}
}

func TestFortranStacksReadAsTheirTransposes(t *testing.T) {
	defer func(size int) { fortranBlock = size }(fortranBlock)
	property.Check(t, func(t *rapid.T) {
		n := rapid.SliceOfN(rapid.IntRange(2, 4), 4, 4).Draw(t, "shape")
		fortranBlock = rapid.IntRange(1, 1000).Draw(t, "block")
		want := ramp(n[0]*n[1]*n[2]*n[3], 0.0, 1)
		stored := make([]float64, len(want))
		for i, x := range want {
			a, b, c, d := i/(n[1]*n[2]*n[3]), i/(n[2]*n[3])%n[1], i/n[3]%n[2], i%n[3]
			stored[a+n[0]*(b+n[1]*(c+n[2]*d))] = x
		}
		shape := fmt.Sprintf("%d, %d, %d, %d", n[0], n[1], n[2], n[3])
		_, _, got, err := decodeAll(npyFile(">f8", "True", shape, pack(big, stored)))
		if err != nil || !slices.Equal(got, want) {
			t.Fatal(got, err)
		}
	})
}

func FuzzFile(f *testing.F) {
	for _, e := range examples() {
		f.Add(e.file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		rows, cols, values, err := decodeAll(file)
		if err != nil && !input.Is(err) || err == nil && (rows*cols == 0 || len(values) < rows*cols) {
			t.Fatalf("%d×%d with %d values: %v", rows, cols, len(values), err)
		}
	})
}

func TestABitmapWithoutMasksIsReadOnlyIfItHoldsCounts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	colour := func(r, g, b float64) float64 { return float64(int(31*r)<<10 | int(31*g)<<5 | int(31*b)) }
	counts := func(light, noise float64) func(float64) float64 {
		return func(cloud float64) float64 { return light*(1-0.8*cloud) + noise*rng.NormFloat64() }
	}
	for name, word := range map[string]func(cloud float64) float64{
		"dim counts": counts(100, 2), "12-bit counts": counts(3500, 60), "bright counts": counts(25000, 400),
		"counts without noise": counts(4000, 0), "counts above the top bit": counts(50000, 200),
		"false colour":      func(x float64) float64 { return colour(x, 4*x*(1-x), 1-x) },
		"noisy colour":      func(x float64) float64 { return colour(0.8*x+0.2*rng.Float64(), 0.2*rng.Float64(), 0.5) },
		"green colour":      func(x float64) float64 { return colour(0, x, 0) },
		"colour with alpha": func(x float64) float64 { return 1<<15 + colour(x, x/2, 0) },
		"random colour":     func(float64) float64 { return float64(rng.IntN(1 << 15)) },
	} {
		const side = 40
		words := make([]uint16, side*side)
		for i := range words {
			words[i] = uint16(word(math.Exp(-math.Pow(math.Hypot(float64(i/side-20), float64(i%side-20))/8, 2))))
		}
		header := pack(little, []int32{54 + 2*side*side, 0, 54, 40, side, -side, 16<<16 | 1, 0, 0, 0, 0, 0, 0})
		_, _, got, err := decodeAll(slices.Concat([]byte("BM"), header, pack(little, words)))
		read := slices.EqualFunc(got, words, func(x float64, word uint16) bool { return x == float64(word) })
		if inColour := strings.Contains(name, "colour"); errors.Is(err, errColour) != inColour || read == inColour {
			t.Errorf("%s: read as counts: %v; error: %v", name, read, err)
		}
	}
}

func TestADamagedDeflatedTIFFNeverGivesOtherValues(t *testing.T) {
	pixels := ramp[uint8](32*32, 0, 37)
	for i := range pixels {
		pixels[i] %= 7 // so that it is compressed, and not stored
	}
	page := tags{tagWidth: 32, tagHeight: 32, tagBits: 8, tagCompression: deflate}
	sound := deflated(pixels)
	_, _, want, err := decodeAll(tiffOf(little, page, sound))
	if err != nil {
		t.Fatal(err)
	}
	for bit := range 8 * len(sound) {
		strip := slices.Clone(sound)
		strip[bit/8] ^= 1 << (bit % 8)
		if _, _, got, err := decodeAll(tiffOf(little, page, strip)); err == nil && !slices.Equal(got, want) {
			t.Errorf("with bit %d flipped, it reads as another picture", bit)
		}
	}
}
