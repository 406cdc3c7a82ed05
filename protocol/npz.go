package protocol

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npz"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/lattice"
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

// readTable reads the columns and notes of a CSV or NPZ file.
func readTable(r *bufio.Reader, name string) (*table.Table, error) {
	if magic, _ := r.Peek(4); string(magic) != "PK\x03\x04" { // the table reader reports a failed read
		return table.Read(r, name, waveformLayout, protocolLayout)
	}
	notes, columns, err := unpackNPZ(r)
	if err != nil {
		return nil, input.Errorf("%s is an archive that is cut off, or no exported NPZ file "+
			"(save a spreadsheet as CSV): %w", name, err)
	}
	return table.FromArrays(name, notes, waveformLayout, columns)
}

func unpackNPZ(r io.Reader) (notes string, columns [][]float64, err error) {
	data, err := io.ReadAll(io.LimitReader(r, table.MaxBytes))
	if err != nil {
		return "", nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", nil, err
	}
	columns = make([][]float64, len(waveformLayout))
	for i, name := range waveformLayout {
		name, optional := strings.CutSuffix(name, "?")
		err := readArray(archive, name, &columns[i])
		if err != nil && (!optional || !errors.Is(err, fs.ErrNotExist)) {
			return "", nil, fmt.Errorf("the array %q: %w", name, err)
		}
	}
	if err := readArray(archive, "notes", &notes); err != nil {
		return "", nil, fmt.Errorf(`the array "notes": %w`, err)
	}
	return notes, columns, nil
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
	const mostBytes = 8*lattice.MaxRows + 1<<16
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
	d := array.Header.Descr
	if len(d.Shape) > 1 || len(d.Shape) == 1 && d.Shape[0] > len(data)/8 || len(d.Type) > len("'<U999999'") {
		return fmt.Errorf("it is cut off, or not a list of at most %d values", lattice.MaxRows)
	}
	return array.Read(to)
}
