package serve_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gyrogym/gyrogym/env"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/serve"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

// An adder shows its seed plus its actions, and after two steps its design is that sum.
type adder struct {
	sum   total
	delay time.Duration
}

type total float32

type adderSettings struct {
	Slow bool
	Idle int
}

func (adderSettings) Needs() settings.Needs { return settings.Needs{"idle": "slow"} }

func init() {
	env.Register("Adder-v0", adderSettings{}, func(s adderSettings) (env.Env, error) {
		a := &adder{}
		if s.Slow {
			a.delay = time.Millisecond
		}
		return env.TimeLimit(a, 2), nil
	})
}

func (*adder) Spec() env.Spec {
	return env.Spec{Observation: spaces.NewBox(1, 0, float32(math.Inf(1))), Action: spaces.Discrete{N: 5}}
}

func (a *adder) Reset(seed uint64) []float32 {
	a.sum = total(seed)
	return []float32{float32(a.sum)}
}

func (a *adder) Step(action []float32) (env.Step, error) {
	time.Sleep(a.delay)
	a.sum += total(action[0])
	return env.Step{Obs: []float32{float32(a.sum)}, Reward: float64(action[0])}, nil
}

func (a *adder) Score() float64         { return float64(a.sum) }
func (a *adder) Design() env.Design     { return a.sum }
func (t total) Score() (float64, error) { return float64(t) + 0.5, nil }

func (t total) Write(w io.Writer, command string) error {
	_, err := fmt.Fprint(w, command, ": ", t)
	return err
}

// pack lays strings and fixed-size values end to end.
func pack(parts ...any) (body []byte) {
	for _, part := range parts {
		if text, ok := part.(string); ok {
			part = []byte(text)
		}
		body, _ = binary.Append(body, binary.LittleEndian, part)
	}
	return body
}

func message(kind string, parts ...any) []byte {
	body := pack(parts...)
	return pack(kind, uint32(len(body)), body)
}

type (
	u64 = []uint64
	f64 = []float64
	f32 = []float32
)

func TestConversation(t *testing.T) {
	path, nan := filepath.Join(t.TempDir(), "design.csv"), math.NaN()
	for _, slow := range []bool{false, true} { // a slow batch is spread over the cores
		conversation := [][2][]byte{
			{message("S"), message("I", `the request 'S' is unknown or out of turn: 'M' comes first, and once`)},
			{
				message("M", `{"version":1,"env":"Adder-v1"}`),
				message("I", `unknown environment "Adder-v1": did you mean "Adder-v0"?`),
			},
			{
				message("M", `{"version":2}`),
				message("I", "the client speaks version 2 of the protocol, and this program version 1"),
			},
			{
				message("M", `{"version":1,"count":4097}`),
				message("I", "4097 environments are outside the limits of 1 to 4096"),
			},
			{
				message("M", `{"version":1,"env":"Adder-v0","settings":{"idle":1}}`),
				message("I", "env.idle has no effect while env.slow is false"),
			},
			{
				message("M", fmt.Sprintf(`{"version":1,"env":"Adder-v0","count":2,"settings":{"slow":%v}}`, slow)),
				message("K", `{"observation":{"low":[0],"high":[null]},"action":{"n":5},"max_steps":2}`),
			},
			{message("S", u64{0, 0}, f32{0, 0}, "\x01\x00"), message("R", "environment 1: ", env.ErrEnded.Error())},
			{
				message("S", u64{10, 20}, f32{9, 9}, "\x01\x01"),
				message("K", f64{0, 0, nan, nan}, f32{10, 20}, "\x00\x00\x00\x00"),
			},
			{
				message("S", u64{0, 0}, f32{1, 5}, "\x00\x00"),
				message("I", "environment 1: ", env.ErrAction.Error(), ": [5] is not in Discrete(5)"),
			},
			{message("S", "short"), message("I", "a step request has 5 bytes, not 26")},
			{
				message("S", u64{0, 0}, f32{1, 2}, "\x00\x00"),
				message("K", f64{1, 2, nan, nan}, f32{11, 22}, "\x00\x00\x00\x00"),
			},
			{message("D", `{}`), message("I", "no episode has ended yet")},
			{
				message("S", u64{0, 0}, f32{0, 3}, "\x02\x00"),
				message("K", f64{1, 3, nan, 25}, f32{11, 25}, "\x00\x00\x00\x01"),
			},
			{
				message("S", u64{0, 7}, f32{4, 0}, "\x00\x01"),
				message("K", f64{4, 0, 15, nan}, f32{15, 7}, "\x00\x00\x01\x00"),
			},
			{message("D", `{"index":0}`), message("K", `{"score":15.5}`)},
			{message("D", `{"index":2}`), message("I", "there is no environment 2 among 2")},
			{message("D", fmt.Sprintf(`{"path":%q}`, path)), message("K", `{"score":25.5}`)},
			{message("E", "token"), message("K", "token")},
			{message("Q"), nil},
		}
		var in, out bytes.Buffer
		for _, exchange := range conversation {
			in.Write(exchange[0])
		}
		if err := serve.Serve(t.Context(), &in, &out); err != nil {
			t.Fatal(err)
		}
		for _, exchange := range conversation {
			if got := out.Next(len(exchange[1])); !bytes.Equal(got, exchange[1]) {
				t.Fatalf("%q got %q, want %q", exchange[0], got, exchange[1])
			}
		}
		if saved, err := os.ReadFile(path); string(saved) != "gyrogym serve: 25" {
			t.Errorf("saved %q, %v", saved, err)
		}
	}
}

func TestEndsWithAnError(t *testing.T) {
	for in, want := range map[string]string{
		"": "went away", "E\x09\x00\x00\x00cut": "went away", "hello\n": "above the limit",
	} {
		err := serve.Serve(t.Context(), strings.NewReader(in), io.Discard)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", in, err, want)
		}
	}
}

func FuzzServe(f *testing.F) {
	f.Add(pack(message("M", `{"version":1,"env":"Pendulum-v1","count":1,"settings":{"max_steps":1}}`),
		message("S", u64{1}, f32{0}, "\x01"), message("S", u64{1}, f32{0}, "\x00"),
		message("D", `{"index":0}`), message("Q")))
	f.Fuzz(func(t *testing.T, in []byte) {
		if bytes.Contains(in, []byte("Adder")) || bytes.Contains(in, []byte("Device")) {
			t.Skip("its designs could be saved anywhere")
		}
		var out bytes.Buffer
		_ = serve.Serve(t.Context(), bytes.NewReader(in), &out) // most inputs end in an error
		for out.Len() > 0 {
			header := out.Next(5)
			size := int(binary.LittleEndian.Uint32(header[1:]))
			if !bytes.ContainsAny(header[:1], "KIRF") || len(out.Next(size)) != size {
				t.Fatalf("a malformed reply, with the header %q", header)
			}
		}
	})
}

func BenchmarkStep(b *testing.B) {
	for _, n := range []int{64, 640} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			order := func(o string) []byte { return message("S", make(u64, n), make(f32, n), strings.Repeat(o, n)) }
			episode := append(order("\x01"), bytes.Repeat(order("\x00"), 199)...)
			create := message("M", fmt.Sprintf(`{"version":1,"env":"Pendulum-v1","count":%d}`, n))
			in := pack(create, bytes.Repeat(episode, 10), message("Q"))
			for b.Loop() {
				if err := serve.Serve(b.Context(), bytes.NewReader(in), io.Discard); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*2000*n), "ns/env-step")
		})
	}
}

func ExampleServe() {
	in := pack(message("M", `{"version": 1, "env": "Pendulum-v1"}`), message("Q"))
	var out bytes.Buffer
	if err := serve.Serve(context.Background(), bytes.NewReader(in), &out); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%c %s\n", out.Bytes()[0], out.Bytes()[5:])
	// Output: K {"observation":{"low":[-1,-1,-8],"high":[1,1,8]},"action":{"low":[-2],"high":[2]},"max_steps":200}
}
