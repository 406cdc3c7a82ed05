package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
)

// asideFolder has a numbered folder for each set of files that was moved out of an output folder.
const asideFolder = ".gyrogym-aside"

// An Aside keeps what one command clears out of its output folder, until [Aside.Settle] learns how the command ended.
// The new output is written in its own place from the start, so that it can be watched and resumed there.
type Aside struct {
	guard Guard
	dir   string // the output folder, once that has been checked
	kind  *Folder

	place   string   // that has the old files; empty if there are none
	moved   []string // their paths before
	cleared []clearing
}

// A clearing is a folder that was cleared for an output of some kind: the command's own, or one of its runs.
type clearing struct {
	dir    string
	kind   *Folder
	stayed []string // which that output did not write
}

func (a *Aside) watch(g Guard, dir string, kind *Folder) {
	a.guard, a.dir, a.kind = g, filepath.Clean(dir), kind
}

// take moves paths out of the way of an output in dir.
func (a *Aside) take(paths []string, dir string, kind *Folder) error {
	if a.place == "" {
		a.place = a.nextPlace()
		if err := a.copyTables(dir); err != nil {
			return err
		}
	}
	for _, path := range paths {
		if isFolder(path) {
			return input.Errorf("%s is a folder, and in the way of %s: move it, or choose another", path, kind.name)
		}
		if err := move(path, a.dir, a.place); err != nil {
			return fmt.Errorf("cannot clear %s: %w", dir, err)
		}
		a.moved = append(a.moved, path)
	}
	a.cleared = append(a.cleared, clearing{dir, kind, kind.contents(dir)})
	return nil
}

// copyTables keeps a comparison's own files with the run in dir that is set aside, since they tell of it.
// The comparison has yet to read them, so they cannot move.
func (a *Aside) copyTables(dir string) error {
	if filepath.Clean(dir) == a.dir {
		return nil
	}
	for _, path := range glob(a.dir, a.kind.parts...) {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		kept := rebased(path, a.dir, a.place)
		if err := os.MkdirAll(filepath.Dir(kept), 0o777); err != nil {
			return err
		}
		if err := atomicfile.WriteBytes(kept, data); err != nil {
			return err
		}
		a.moved = append(a.moved, path)
	}
	return nil
}

// Settle deletes all that is aside if the command has succeeded, and puts back what it has moved if it has failed.
// An interrupted command's output stays, to be resumed. The note tells the user where any files are kept.
func (a *Aside) Settle(succeeded, interrupted bool) (note string, err error) {
	if a.dir == "" || folder.Holds(a.dir, asideFolder) == "" || a.place == "" && !succeeded {
		return "", nil
	}
	const until = "until a command that writes there succeeds"
	kept := fmt.Sprintf("what %s held is kept in %s, %s", a.dir, a.place, until)
	if interrupted && a.kind.isAt(a.dir) {
		return kept, nil
	}
	unlock, err := folder.Lock(a.dir)
	if err != nil && succeeded {
		return "", nil // the next command has begun, and will see to it
	} else if err != nil {
		return kept, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if succeeded {
		return "", a.discard()
	}
	failed := a.nextPlace()
	if err := a.restore(failed); err != nil {
		return kept, err
	}
	note = a.dir + " has its old files again"
	if isFolder(failed) {
		note += fmt.Sprintf("; this command's are kept in %s, %s", failed, until)
	}
	return note, nil
}

// restore moves the new files to another place, and the old ones back.
func (a *Aside) restore(other string) error {
	for _, c := range a.cleared {
		for _, path := range c.kind.contents(c.dir) {
			if slices.Contains(c.stayed, path) {
				continue
			}
			if err := move(path, a.dir, other); err != nil {
				return err
			}
		}
	}
	for _, path := range a.moved {
		if err := move(rebased(path, a.dir, a.place), a.place, a.dir); err != nil {
			return err
		}
	}
	removeEmpty(a.place, a.dir)
	return nil
}

// discard deletes nothing if the command has read any of it.
func (a *Aside) discard() error {
	root, read := filepath.Join(a.dir, asideFolder), false
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		read = read || a.guard.reads(path)
		return err
	})
	if err != nil || read {
		return err
	}
	return os.RemoveAll(root)
}

func (a *Aside) nextPlace() string {
	root, number := filepath.Join(a.dir, asideFolder), 1
	for folder.Holds(root, fmt.Sprint(number)) != "" {
		number++
	}
	return filepath.Join(root, fmt.Sprint(number))
}

// move gives a file within one folder the same place within another.
func move(path, from, to string) error {
	target := rebased(path, from, to)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	if err := os.Rename(path, target); err != nil {
		return err
	}
	removeEmpty(filepath.Dir(path), from)
	return nil
}

func rebased(path, from, to string) string {
	within, _ := filepath.Rel(from, path) // path was joined to from
	return filepath.Join(to, within)
}

// removeEmpty removes dir and its parents below root, as far as they are empty: they would still mark their kind.
func removeEmpty(dir, root string) {
	for dir != root && isFolder(dir) {
		if err := os.Remove(dir); err != nil {
			return
		}
		dir = filepath.Dir(dir)
	}
}

// isFolder is false for a link to one.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
