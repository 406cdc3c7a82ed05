// Package atomicfile replaces files whole, so that a crash or a full disk leaves the old content.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// unfinished is in the name of a file until it is whole.
const unfinished = ".gyrogym-tmp"

// Write replaces the file at path, or the one that it links to, with what write produces.
func Write(path string, write func(io.Writer) error) error {
	draft, err := NewDraft(path, write)
	if err != nil {
		return err
	}
	defer draft.Discard()
	return draft.Commit()
}

// WriteBytes is [Write] for data that is at hand.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// A Draft is a whole file on disk that has not yet taken the old one's place.
type Draft struct{ path, target, temporary string }

// NewDraft saves what write produces beside the file that it is to replace.
func NewDraft(path string, write func(io.Writer) error) (*Draft, error) {
	target, err := Target(path)
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", path, err)
	}
	d := &Draft{path, target, filepath.Join(filepath.Dir(target), unfinished+rand.Text())}
	if err := d.fill(write); err != nil {
		d.Discard()
		return nil, fmt.Errorf("writing %s: %w", path, err)
	}
	return d, nil
}

func (d *Draft) fill(write func(io.Writer) error) error {
	// The mode is set at creation, so the umask holds, and the file system needs no chmod.
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(d.target); err == nil {
		mode = old.Mode().Perm() | 0o600 // a private file stays private
	}
	file, err := os.OpenFile(d.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	if err := write(buffer); err != nil {
		return errors.Join(err, file.Close())
	}
	return errors.Join(buffer.Flush(), file.Sync(), file.Close())
}

// Commit puts the draft in the old file's place.
func (d *Draft) Commit() error {
	if err := os.Rename(d.temporary, d.target); err != nil {
		return fmt.Errorf("writing %s: %w", d.path, err)
	}
	// Until the folder is synced, a power cut can undo the rename. Some systems cannot sync one.
	if dir, err := os.Open(filepath.Dir(d.target)); err == nil {
		_ = errors.Join(dir.Sync(), dir.Close())
	}
	return nil
}

// Discard removes the draft, unless it has been committed.
func (d *Draft) Discard() { _ = os.Remove(d.temporary) }

// Target follows symbolic links to the file that writing path would replace or make.
func Target(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		dir, name := filepath.Split(path) // uncleaned, since ".." after a link leads elsewhere
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		link, _ := os.Readlink(path)
		switch {
		case link == "":
			return path, nil
		case filepath.IsAbs(link):
			path = link
		default:
			path = dir + string(filepath.Separator) + link
		}
	}
	return "", errors.New("too many symbolic links")
}

// Sweep removes what writers that were killed have left in dir. No other process may be writing there.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir) // what stays only takes room
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") && strings.Contains(entry.Name(), unfinished) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
