package registry

import (
	"slices"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
)

func TestRegistry(t *testing.T) {
	r := Of[int]{Kind: "number"}
	r.Add("two", 2)
	r.Add("one", 1)
	if got, err := r.Lookup("two"); got != 2 || err != nil || !slices.Equal(r.Names(), []string{"one", "two"}) {
		t.Errorf("got %v, %v among %v", got, err, r.Names())
	}
	if _, err := r.Lookup("tow"); !input.Is(err) {
		t.Errorf("an unknown name gave %v", err)
	}
	defer func() {
		if recover() == nil {
			t.Error("a name was registered twice")
		}
	}()
	r.Add("one", 3)
}
