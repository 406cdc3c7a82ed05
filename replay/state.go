package replay

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

const version = 1

// A header begins a saved buffer. The open rows, the stored rows and any priorities follow, all little-endian.
type header struct {
	Shape       shape
	Added, Open int64
	Highest     float64
}

type shape struct{ Version, Capacity, Obs, Actions, Steps, Prioritized int64 }

func (b *Buffer) shape() shape {
	s := shape{version, int64(b.settings.Capacity), int64(b.obs), int64(b.actions), int64(b.settings.Steps), 0}
	if b.priorities != nil {
		s.Prioritized = 1
	}
	return s
}

// SaveState writes all that the buffer holds.
func (b *Buffer) SaveState(w io.Writer) error {
	var bytes []byte // reused: garbage as large as the replay would double a run's memory
	write := func(data any) (err error) {
		if bytes, err = binary.Append(bytes[:0], binary.LittleEndian, data); err == nil {
			_, err = w.Write(bytes)
		}
		return err
	}
	if err := write(header{b.shape(), int64(b.added), int64(len(b.open) / b.width), b.highest}); err != nil {
		return err
	}
	return b.eachChunk(write)
}

// LoadState restores a buffer with the same settings, and reads no further than its end.
// After an error the buffer must not be used.
func (b *Buffer) LoadState(r io.Reader) error {
	var bytes []byte
	read := func(data any) error {
		bytes = slices.Grow(bytes[:0], binary.Size(data))[:binary.Size(data)]
		if _, err := io.ReadFull(r, bytes); err != nil {
			return fmt.Errorf("reading the replay: %w", err)
		}
		_, err := binary.Decode(bytes, binary.LittleEndian, data)
		return err
	}
	var h header
	switch err := read(&h); {
	case err != nil:
		return err
	case h.Shape != b.shape():
		return fmt.Errorf("the saved replay is %+v, not %+v", h.Shape, b.shape())
	case h.Added < 0 || h.Added > math.MaxInt64/2 || h.Open < 0 || h.Open >= h.Shape.Steps:
		return errors.New("the saved replay's counts are impossible")
	}
	b.added, b.open, b.highest = int(h.Added), make([]float32, int(h.Open)*b.width), h.Highest
	b.rows, b.priorities = nil, nil
	b.grow(b.Len())
	if err := b.eachChunk(read); err != nil || b.priorities == nil {
		return err
	}
	b.priorities.sumAll()
	return nil
}

// eachChunk visits the content in small pieces, since package binary copies what it is given.
func (b *Buffer) eachChunk(visit func(data any) error) error {
	err := chunks(b.open, visit)
	if err == nil {
		err = chunks(b.rows[:b.Len()*b.width], visit)
	}
	if err == nil && b.priorities != nil {
		err = chunks(b.priorities.levels[0][:b.Len()], visit)
	}
	return err
}

func chunks[T any](data []T, visit func(data any) error) error {
	for chunk := range slices.Chunk(data, 1<<14) {
		if err := visit(chunk); err != nil {
			return err
		}
	}
	return nil
}
