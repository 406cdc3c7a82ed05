package shots

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// This file makes the files that the tests read.

var little, big = binary.LittleEndian, binary.BigEndian

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pack(order binary.ByteOrder, values any) []byte { return must(binary.Append(nil, order, values)) }

func ramp[T uint8 | int16 | uint16 | int32 | uint32 | float32 | float64](n int, start, step T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = start + T(i)*step
	}
	return values
}

func npyFile(descr, fortran, shape string, data []byte) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, fortran, shape)
	return slices.Concat([]byte("\x93NUMPY\x01\x00"), pack(little, uint16(len(header))), []byte(header), data)
}

// flat is an NPY stack of 8×8 frames, each of one value.
func flat(values ...float64) []byte {
	var data []float64
	for _, x := range values {
		data = append(data, ramp(64, x, 0)...)
	}
	return npyFile("<f8", "False", fmt.Sprint(len(values), ", 8, 8"), pack(little, data))
}

func npzFile(arrays map[string][]byte) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, key := range slices.Sorted(maps.Keys(arrays)) {
		must(must(archive.Create(key + ".npy")).Write(arrays[key]))
	}
	must(0, archive.Close())
	return out.Bytes()
}

// fitsUnit takes its cards as "KEY=value" words.
func fitsUnit(cards string, data []byte) []byte {
	var header []byte
	for card := range strings.FieldsSeq(cards) {
		key, value, _ := strings.Cut(card, "=")
		header = fmt.Appendf(header, "%-8s= %20s / %-47s", key, value, "a comment")
	}
	padding := make([]byte, (fitsBlock-len(data)%fitsBlock)%fitsBlock)
	return slices.Concat(fmt.Appendf(header, "%-*s", fitsBlock-len(header), "END"), data, padding)
}

type tags map[uint16]uint32

// tiffOf writes pages of one strip each, with the same tags.
func tiffOf(order binary.ByteOrder, given tags, pages ...[]byte) []byte {
	return describedTIFF(order, "", given, pages...)
}

func describedTIFF(order binary.ByteOrder, description string, given tags, pages ...[]byte) []byte {
	out := slices.Concat([]byte(map[binary.ByteOrder]string{little: "II", big: "MM"}[order]), pack(order, uint16(42)))
	for _, page := range pages {
		all := tags{tagStripOffsets: uint32(len(out) + 4), tagStripBytes: uint32(len(page))}
		if description != "" {
			all[tagDescription] = uint32(len(out) + 4 + len(page))
			page = append(slices.Clip(page), description...)
		}
		maps.Copy(all, given)
		out = slices.Concat(out, pack(order, uint32(len(out)+4+len(page))), page, pack(order, uint16(len(all))))
		for _, tag := range slices.Sorted(maps.Keys(all)) {
			kind, count, value := uint16(4), uint32(1), all[tag]
			switch tag {
			case tagDescription:
				kind, count = 2, uint32(len(description))
			case tagStackPlanes: // only the number of its items matters
				kind, count, value = 5, value, 0
			}
			out = slices.Concat(out, pack(order, []uint16{tag, kind}), pack(order, []uint32{count, value}))
		}
	}
	return append(out, 0, 0, 0, 0)
}

func deflated(data []byte) []byte {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

func encoded(encode func(io.Writer, image.Image) error, picture image.Image) []byte {
	var out bytes.Buffer
	must(0, encode(&out, picture))
	return out.Bytes()
}

// bmp16 has rows of three words, from the bottom up.
func bmp16(masks []uint32, top, bottom [3]uint16) []byte {
	start := uint32(54 + 4*len(masks))
	return slices.Concat([]byte("BM"),
		pack(little, []uint32{start + 16, 0, start, 40, 3, 2, 16<<16 | 1, uint32(len(masks))}),
		make([]byte, 20), pack(little, masks), pack(little, bottom), []byte{0, 0}, pack(little, top), []byte{0, 0})
}

// withChunk puts a chunk after a PNG's header.
func withChunk(file []byte, kind string, data []byte) []byte {
	chunk := append([]byte(kind), data...)
	return slices.Concat(file[:33], pack(big, uint32(len(data))), chunk,
		pack(big, crc32.ChecksumIEEE(chunk)), file[33:])
}

func folder(t testing.TB, files map[string][]byte) string {
	t.Helper()
	dir := t.TempDir()
	for name, data := range files {
		must(0, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

// decodeAll returns the last frame's shape and the values of every frame.
func decodeAll(data []byte) (rows, cols int, values []float64, err error) {
	file := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	stacks, err := openContent(context.Background(), "file", file)
	var f frame
	for _, s := range stacks {
		for i := range s.count {
			if err := s.read(i, &f); err != nil {
				return 0, 0, nil, fault(s.frameName(i), err)
			}
			values = append(values, f.pix...)
		}
	}
	return f.rows, f.cols, values, err
}
