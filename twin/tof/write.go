package tof

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/twin/shots"
)

const maxBytes = 16 << 30

// Write saves the next n shots in a new or empty folder as shots.npy, beside a note of how they were made.
func (s *Simulator) Write(ctx context.Context, dir string, n int, progress report.Progress) (err error) {
	shape := []int{n, s.Size, s.Size}
	if s.RawFrames {
		shape = slices.Insert(shape, 1, s.Frames())
	}
	if n < 1 || n > shots.MaxShots || n > maxBytes/(4*s.Frames()*s.Size*s.Size) {
		return input.Errorf("%d shots of this size: the limits are 1 to %d shots, and %d GiB",
			n, shots.MaxShots, maxBytes>>30)
	}
	unlock, err := output.Shots.Lock(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()

	done := 0
	err = atomicfile.Write(filepath.Join(dir, "shots.npy"), func(w io.Writer) error {
		return shots.WriteNPY(w, shape, func(dst []float32) error {
			s.Next(dst)
			done++
			progress.Tell(float64(done)/float64(n), "")
			return ctx.Err()
		})
	})
	if err != nil {
		return err
	}
	note := settings.Values{"format": 1, "shots": n, "force": s.force, "seed": int64(s.seed)}
	note = note.With("", settings.Of(s.Settings))
	return atomicfile.Write(filepath.Join(dir, shots.SimulatedMarker), note.Write)
}
