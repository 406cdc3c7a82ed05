package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
)

// Lock claims dir for an output of this kind, as [folder.Lock] does, unless that would replace anything.
func (f *Folder) Lock(dir string) (unlock func() error, err error) {
	if err := f.check(dir); err != nil { // a refusal leaves no trace
		return nil, err
	}
	unlock, err = folder.Lock(dir)
	if err != nil {
		return nil, err
	}
	if err := f.check(dir); err != nil { // another process may have finished meanwhile
		return nil, errors.Join(err, unlock())
	}
	return unlock, nil
}

func (f *Folder) check(dir string) error {
	if f.alone {
		for _, path := range glob(dir, "[^.]*") {
			if !f.writes(filepath.Base(path)) {
				return input.Errorf("%s is not empty, and %s would be read with the %s: choose another folder",
					dir, path, f.name)
			}
		}
	}
	held := glob(dir, f.parts...)
	switch {
	case len(held) == 0, f.resumed && f.isAt(dir):
		return nil
	case f.isAt(dir):
		return f.Occupied(dir, input.Errorf("%s holds %s already%s", dir, f.name, f.hint))
	}
	return f.Occupied(dir, input.Errorf("%s would replace %s", f.name, held[0]))
}

// An occupied error is a refusal that clearing a folder lifts.
type occupied struct {
	error
	kind *Folder
	dir  string
}

func (o occupied) Unwrap() error { return o.error }

// Occupied marks err as caused by what dir holds, which [Guard.Into] may then clear for an output of this kind.
func (f *Folder) Occupied(dir string, err error) error { return occupied{err, f, dir} }

// CheckFolder refuses a folder that may not be written, before any work.
func (g Guard) CheckFolder(dir string, kind *Folder) error {
	g.Aside.watch(g, dir, kind)
	if err := g.spare(glob(dir, kind.parts...)); err != nil {
		return err
	}
	err := kind.check(dir)
	switch {
	case err == nil:
		return g.CheckUpdate(dir, kind)
	case !errors.As(err, new(occupied)):
		return err
	case g.Overwrite:
		return nil
	}
	return g.refusal(err)
}

// CheckUpdate refuses to go on with the output in dir if a part of it is read-only.
func (g Guard) CheckUpdate(dir string, kind *Folder) error {
	g.Aside.watch(g, dir, kind)
	for _, path := range kind.contents(dir) {
		if !g.Overwrite && readOnly(path) {
			return input.Errorf("%s is read-only: make it writable, or give %s", path, g.Option)
		}
	}
	return nil
}

// Into calls start, which checks its settings and then calls [Folder.Lock]. Under Overwrite, it sets aside
// what start finds in the way, and calls it again. So a command with bad settings moves nothing.
func (g Guard) Into(dir string, kind *Folder, start func() error) error {
	if err := g.CheckFolder(dir, kind); err != nil {
		return err
	}
	cleared := map[string]bool{}
	for {
		err := start()
		var o occupied
		switch {
		case !errors.As(err, &o), cleared[o.dir]:
			return err
		case !g.Overwrite:
			return g.refusal(err)
		}
		if err := g.clear(o.dir, o.kind); err != nil {
			return err
		}
		cleared[o.dir] = true
	}
}

// clear sets aside the output that dir holds, and the files that one of this kind would replace. All else stays.
func (g Guard) clear(dir string, kind *Folder) (err error) {
	paths := glob(dir, kind.parts...)
	for _, f := range folders {
		if f.isAt(dir) && (f == kind || slices.ContainsFunc(kind.parts, f.writes)) {
			paths = append(paths, f.contents(dir)...)
		}
	}
	if err := g.spare(paths); err != nil {
		return err
	}
	for _, locked := range slices.Compact([]string{g.Aside.dir, filepath.Clean(dir)}) { // dir may be one of its runs
		unlock, refused := folder.Lock(locked)
		if refused != nil {
			return refused
		}
		defer func() { err = errors.Join(err, unlock()) }()
	}
	return g.Aside.take(slices.Compact(slices.Sorted(slices.Values(paths))), dir, kind)
}

// spare refuses to replace files among which is an input.
func (g Guard) spare(paths []string) error {
	if i := slices.IndexFunc(paths, g.reads); i >= 0 {
		return destroysInput(paths[i])
	}
	return nil
}

// contents lists the parts in dir, with those of its runs.
func (f *Folder) contents(dir string) []string {
	paths := glob(dir, f.parts...)
	if f.runs != "" {
		for _, run := range glob(dir, f.runs) {
			paths = slices.Concat(paths, Run.contents(run), glob(run, folder.LockFile))
		}
	}
	return paths
}

func (f *Folder) isAt(dir string) bool {
	missing := func(pattern string) bool { return len(glob(dir, pattern)) == 0 }
	return slices.ContainsFunc(f.marks, func(mark []string) bool { return !slices.ContainsFunc(mark, missing) })
}

func (f *Folder) writes(name string) bool {
	return slices.ContainsFunc(f.parts, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, strings.ToLower(name)) // some file systems ignore case
		return matches
	})
}

// ownerOf returns the kind of folder that path is a part of, or will be when that is finished, or nil.
func ownerOf(path string) (owner *Folder, dir string) {
	path, _ = filepath.Abs(path) // the working folder may be the subfolder
	dir, name := filepath.Dir(path), filepath.Base(path)
	for range 2 { // a part may lie in a subfolder
		for _, f := range folders {
			if f.writes(name) && f.isAt(dir) {
				return f, dir
			}
		}
		dir, name = filepath.Join(dir, ".."), filepath.Base(dir)+"/"+name
	}
	return nil, ""
}

// glob lists what matches in dir, whose own name is no pattern.
func glob(dir string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // only a malformed pattern fails
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
