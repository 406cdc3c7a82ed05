package count

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/twin/shots"
)

// A Source passes up to about that many of its shots to reduce, as [shots.Read] does. It is read several times.
type Source func(ctx context.Context, most int, reduce shots.Reducer) (*shots.Set, error)

// Files is the source of a file or a folder, which it streams.
func Files(path string, p shots.Preparation) Source {
	return func(ctx context.Context, most int, reduce shots.Reducer) (*shots.Set, error) {
		return shots.Read(ctx, path, p, most, reduce)
	}
}

// Images is the source of arrays in memory, which it leaves as they are.
func Images(images ...shots.Image) Source {
	return func(ctx context.Context, most int, reduce shots.Reducer) (*shots.Set, error) {
		set := &shots.Set{}
		if len(images) == 0 || len(images) > shots.MaxShots {
			return nil, input.Errorf("there must be from 1 to %d images, not %d", shots.MaxShots, len(images))
		}
		for i := 0; i < len(images) && ctx.Err() == nil; i += (len(images) + most - 1) / most {
			if err := checkImage(images[i], images[0]); err != nil {
				return nil, input.Errorf("image %d %w", i, err)
			}
			shot, err := reduce(0, images[i])
			if err != nil {
				return nil, err
			}
			set.Names, set.Shots = append(set.Names, strconv.Itoa(i)), append(set.Shots, shot)
		}
		return set, ctx.Err()
	}
}

func checkImage(m, first shots.Image) error {
	notFinite := func(x float64) bool { return math.IsNaN(x - x) }
	switch {
	case min(m.Width, m.Height) < 1 || len(m.Values) != m.Width*m.Height:
		return input.Errorf("has %d values for %d rows of %d", len(m.Values), m.Height, m.Width)
	case m.Region != first.Region || len(m.Light) != len(first.Light),
		m.Light != nil && len(m.Light) != len(m.Values):
		return input.Errorf("differs in size from the first, or from its light frame")
	case slices.ContainsFunc(m.Values, notFinite) || slices.ContainsFunc(m.Light, notFinite):
		return input.Errorf("holds a value that is not finite")
	}
	return nil
}
