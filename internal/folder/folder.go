// Package folder gives one process at a time an output folder.
package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/input"
)

// Lock makes the folder if need be, and holds it until unlock is called or the process ends, however it ends.
func Lock(dir string) (unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot make the folder %s: %w", dir, err)
	}
	lock := flock.New(filepath.Join(dir, ".lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o644))
	switch free, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("cannot write in the folder %s: %w", dir, err)
	case !free:
		return nil, input.Errorf("the folder %s is in use by another gyrogym process", dir)
	}
	atomicfile.Sweep(dir)
	return lock.Unlock, nil
}

var unsafeInName = regexp.MustCompile(`[^\pL\d._-]+`)

// Name turns a label into a folder's name that every system takes.
func Name(label string) string { return unsafeInName.ReplaceAllString(label, "_") }

// Holds returns the first of the names that exists in dir, or "".
func Holds(dir string, names ...string) string {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return name
		}
	}
	return ""
}
