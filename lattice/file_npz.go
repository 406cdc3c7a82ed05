package lattice

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npz"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
)

// WriteNPZ saves the waveform for NumPy: an array for each column of the CSV form, and its notes as the string "notes".
func (w *Waveform) WriteNPZ(to io.Writer) error {
	var notes strings.Builder
	out := table.NewWriter(&notes)
	w.writeNotes(out)
	archive := npz.NewWriter(to)
	err := errors.Join(out.Flush(), archive.Write("notes.npy", notes.String()))
	names, columns := w.columns()
	for i, name := range names {
		err = errors.Join(err, archive.Write(name+".npy", columns[i]))
	}
	return errors.Join(err, archive.Close())
}

// asText turns a waveform's NPZ form into its CSV form, and leaves any other file as it is.
func asText(r *bufio.Reader, name string) (io.Reader, error) {
	if magic, _ := r.Peek(4); string(magic) != "PK\x03\x04" { // the table reader reports a failed read
		return r, nil
	}
	text, err := unpackNPZ(r)
	if err != nil {
		return nil, input.Errorf("%s is an archive, but not an exported NPZ file (save a spreadsheet as CSV): %w", name, err)
	}
	return text, nil
}

func unpackNPZ(r io.Reader) (io.Reader, error) {
	data, err := io.ReadAll(io.LimitReader(r, table.MaxBytes))
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	var (
		notes           string
		seconds, phases []float64
	)
	for _, array := range []struct {
		name string
		to   any
	}{{"time_s", &seconds}, {"phase", &phases}, {"notes", &notes}} {
		if err := readArray(archive, array.name, array.to); err != nil {
			return nil, fmt.Errorf("the array %q: %w", array.name, err)
		}
	}
	if len(seconds) != len(phases) {
		return nil, fmt.Errorf("it has %d times but %d phases", len(seconds), len(phases))
	}
	text := bytes.NewBufferString(notes + "\n")
	out := table.NewWriter(text)
	out.Columns([]string{"time_s", "phase"}, seconds, phases)
	return text, out.Flush()
}

func readArray(archive *zip.Reader, name string, to any) (err error) {
	defer func() {
		if recover() != nil { // as the library does on a damaged header
			err = errors.New("it is damaged")
		}
	}()
	file, err := archive.Open(name + ".npy")
	if err != nil {
		return err
	}
	defer file.Close()
	const mostBytes = 8*MaxRows + 1<<16
	data, err := io.ReadAll(io.LimitReader(file, mostBytes)) // to the end, where the checksum is tested
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(data, append(npy.Magic[:], 1)) && !bytes.HasPrefix(data[min(10, len(data)):], []byte{0, 0}) {
		return errors.New("its header is too long")
	}
	array, err := npy.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	// The library allocates what the header claims.
	if d := array.Header.Descr; len(d.Shape) > 1 || len(d.Shape) == 1 && d.Shape[0] > len(data)/8 || len(d.Type) > len("'<U999999'") {
		return fmt.Errorf("it is cut off, or not a list of at most %d values", MaxRows)
	}
	return array.Read(to)
}
