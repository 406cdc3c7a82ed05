package folder

import (
	"path/filepath"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
)

func TestOneHolderAtATime(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "runs", "new")
	for range 2 {
		unlock, err := Lock(dir)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Lock(dir); !input.Is(err) {
			t.Errorf("a second lock gave %v", err)
		}
		if err := unlock(); err != nil {
			t.Fatal(err)
		}
	}
}
