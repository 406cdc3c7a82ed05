package folder

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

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

func TestWorkGoesOnWithoutLocks(t *testing.T) {
	unlock, err := lockBy(func(*flock.Flock) (bool, error) { return false, syscall.ENOSYS }, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := unlock(); err != nil {
		t.Error(err)
	}
}
