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
func (s *Simulator) Write(ctx context.Context, dir string, n int, progress report.Progress) error {
	note := settings.Values{"force": s.force, "seed": int64(s.seed)}.With("", settings.Of(s.Settings))
	return s.camera.Write(ctx, dir, n, note, func(int) { s.release() }, progress)
}

// Write saves n shots in a new or empty folder as shots.npy, beside the note, which marks them as simulated.
// It calls release to add the clouds of each.
func (c *Camera) Write(
	ctx context.Context, dir string, n int, note settings.Values, release func(shot int), progress report.Progress,
) (err error) {
	shape, size := []int{n, c.Rows, c.Cols}, 4*c.Rows*c.Cols
	if c.RawFrames {
		shape, size = slices.Insert(shape, 1, rawFrames), rawFrames*size
	}
	if n < 1 || n > shots.MaxShots || n > maxBytes/size {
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
			release(done)
			c.Photograph(dst)
			done++
			progress.Tell(float64(done)/float64(n), "")
			return ctx.Err()
		})
	})
	if err != nil {
		return err
	}
	note = settings.Values{"format": 1, "shots": n}.With("", note)
	return atomicfile.Write(filepath.Join(dir, shots.SimulatedMarker), note.Write)
}
