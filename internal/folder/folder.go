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

// LockFile stays in a folder that has been locked.
const LockFile = ".lock"

// Lock makes the folder if need be, and holds it until unlock is called or the process ends, however it ends.
// On a file system without locks it keeps nobody out.
func Lock(dir string) (unlock func() error, err error) { return lockBy((*flock.Flock).TryLock, dir) }

func lockBy(try func(*flock.Flock) (bool, error), dir string) (unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the folder %s: %w", dir, err)
	}
	path := filepath.Join(dir, LockFile)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot write in the folder %s: %w", dir, err)
	}
	_ = file.Close() // nothing was written
	lock := flock.New(path, flock.SetFlag(os.O_RDWR))
	free, err := try(lock)
	switch {
	case err != nil: // the file opens, so it is the locking that the system lacks
	case !free:
		return nil, input.Errorf("the folder %s is in use by another gyrogym process", dir)
	default:
		atomicfile.Sweep(dir)
	}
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
