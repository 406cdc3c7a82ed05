package analysis

import (
	"bytes"
	"math"
	"os"
	"testing"

	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
)

// must returns the value, and fails the test that it is given if there was an error.
func must[T any](value T, err error) func(t testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func within(t testing.TB, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= share) {
		t.Errorf("%s is %v, not %v within %g%%", what, got, want, 100*share)
	}
}

func load(t testing.TB, path string) protocol.File {
	return must(protocol.Read(bytes.NewReader(must(os.ReadFile(path))(t)), path))(t)
}

// searched returns a reference protocol: the one for a plane wave, or for the paper's packet.
func searched(t testing.TB, sigma float64) protocol.File {
	name := "searched-wave-packet"
	if sigma == 0 {
		name = "searched-plane-wave"
	}
	f := load(t, "../task/testdata/"+name+".csv")
	f.Problem = must(f.Problem.With(settings.Values{"sigma_p": sigma}))(t)
	return f
}
