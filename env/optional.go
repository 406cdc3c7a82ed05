package env

import (
	"context"
	"image"
)

// A Renderer draws the state of its episode, always at one size.
type Renderer interface {
	Render() (image.Image, error)
}

// A Baseliner is a [Designer] that knows a conventional design, to compare its episodes' with.
type Baseliner interface {
	Baseline(ctx context.Context) (Design, error)
}

// A Conditioner has [Chance], and finds the seed of an episode that draws the conditions which are asked for.
type Conditioner interface {
	SeedOf(conditions map[string]float64) (uint64, error)
}
