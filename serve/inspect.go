package serve

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"image/color"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
)

// history returns what plays each environment's episode again, or null for one that has had no reset.
func (b *batch) history() ([]byte, error) {
	type history struct {
		Seed    uint64    `json:"seed"`
		Actions []float32 `json:"actions"`
	}
	histories := make([]*history, len(b.slots))
	for i := range histories {
		if episode := b.Episode(i); b.slots[i].begun {
			histories[i] = &history{episode.Seed, append([]float32{}, episode.Actions...)}
		}
	}
	return json.Marshal(histories)
}

// seedOf returns the seed of an episode with the conditions in body.
func (b *batch) seedOf(body []byte) ([]byte, error) {
	var conditions map[string]float64
	if err := decode(body, &conditions); err != nil {
		return nil, input.Errorf("the options of a reset are numbers: %w", err)
	}
	conditioner, ok := env.As[env.Conditioner](b.Episode(0).Env)
	if !ok || b.hosted {
		return nil, input.Errorf("reset has no options here: settings are fixed, and any draws are left to chance")
	}
	seed, err := conditioner.SeedOf(conditions)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]uint64{"seed": seed})
}

// picture returns a height and a width as uint32, and then rows of red, green and blue bytes.
func (b *batch) picture(body []byte) ([]byte, error) {
	var request struct{ Index int }
	if err := errors.Join(decode(body, &request), b.checkIndex(request.Index)); err != nil {
		return nil, err
	}
	renderer, ok := env.As[env.Renderer](b.Episode(request.Index).Env)
	switch {
	case !ok:
		return nil, input.Errorf("this environment has no picture")
	case !b.slots[request.Index].begun:
		return nil, env.ErrEnded
	}
	picture, err := renderer.Render()
	if err != nil {
		return nil, err
	}
	bounds := picture.Bounds()
	reply := make([]byte, 0, 8+3*bounds.Dx()*bounds.Dy())
	reply = binary.LittleEndian.AppendUint32(reply, uint32(bounds.Dy()))
	reply = binary.LittleEndian.AppendUint32(reply, uint32(bounds.Dx()))
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			c := color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)
			reply = append(reply, c.R, c.G, c.B)
		}
	}
	return reply, nil
}

func (b *batch) checkIndex(i int) error {
	if i < 0 || i >= len(b.slots) {
		return input.Errorf("there is no environment %d among %d", i, len(b.slots))
	}
	return nil
}
