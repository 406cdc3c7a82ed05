package serve_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/serve"
)

// A device is an adder that must be closed. Its action 4 earns NaN, and scoring its design ends only with a context.
type device struct {
	adder
}

var (
	openDevices int
	onScore     func()
)

func init() {
	type settings struct{ Most int }
	env.Register("Device-v0", settings{Most: 9}, func(s settings) (env.Env, error) {
		if openDevices == s.Most {
			return nil, errors.New("no device is free")
		}
		openDevices++
		return env.TimeLimit(&device{}, 1), nil
	})
}

func (d *device) Step(action []float32) (env.Step, error) {
	step, err := d.adder.Step(action)
	if action[0] == 4 {
		step.Reward = math.NaN()
	}
	return step, err
}

func (*device) Close() error {
	openDevices--
	return nil
}

func (d *device) Design() env.Design { return endless{d.sum} }

type endless struct{ total }

func (endless) ScoreContext(ctx context.Context) (float64, error) {
	onScore()
	<-ctx.Done()
	return 0, ctx.Err()
}

// A writerFunc is a client that acts on each reply.
type writerFunc func()

func (f writerFunc) Write(reply []byte) (int, error) {
	f()
	return len(reply), nil
}

func TestEnvironmentsAreClosedHoweverItEnds(t *testing.T) {
	create := message("M", `{"version":1,"env":"Device-v0","count":2}`)
	reset := message("S", u64{0, 0}, f32{0, 0}, "\x01\x01")
	step := func(action float32) []byte { return message("S", u64{0, 0}, f32{1, action}, "\x00\x00") }
	for name, c := range map[string]struct {
		in         []byte
		reply, err string
	}{
		"the client quits":   {in: pack(create, message("Q")), reply: "max_steps"},
		"it goes away":       {in: create, err: "went away"},
		"a step is faulty":   {in: pack(create, reset, step(4), message("Q")), reply: "the reward NaN"},
		"scoring is stopped": {in: pack(create, reset, step(1), message("D", `{}`)), err: "canceled"},
		"one cannot be made": {
			in:    pack(message("M", `{"version":1,"env":"Device-v0","count":3,"settings":{"most":2}}`), message("Q")),
			reply: "no device is free",
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		onScore = cancel
		var out strings.Builder
		err := serve.Serve(ctx, bytes.NewReader(c.in), &out)
		cancel()
		if (err != nil) != (c.err != "") || err != nil && !strings.Contains(err.Error(), c.err) ||
			!strings.Contains(out.String(), c.reply) || openDevices != 0 {
			t.Errorf("%s: %v, with %d open, after %q", name, err, openDevices, &out)
		}
	}

	// The client stays, and says nothing more.
	silence, client := io.Pipe()
	defer client.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := serve.Serve(ctx, io.MultiReader(bytes.NewReader(create), silence), writerFunc(cancel))
	if !errors.Is(err, context.Canceled) || openDevices != 0 {
		t.Errorf("while waiting: %v, with %d open", err, openDevices)
	}
}
