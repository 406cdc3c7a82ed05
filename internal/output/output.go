// Package output decides whether a command may write a file or a folder, by the rule in docs/files.md.
package output

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A Guard applies the rule for one command.
type Guard struct {
	Inputs    []string // the files and folders that the command reads
	Overwrite bool     // lifts every refusal but that of an input
	Option    string   // how the user asks for Overwrite
	Aside     *Aside   // needed for a folder
}

// A File is an output. One without a path was not asked for, and is passed over.
type File struct {
	Path  string
	Kind  *Kind
	Write func(io.Writer) error // Check needs none
}

// Check refuses files that may not be written. A command calls it before any work.
func (g Guard) Check(files ...File) error {
	if g.Overwrite && !slices.ContainsFunc(files, func(f File) bool { return f.Path != "" }) {
		return input.Errorf("%s goes with an output, and none was asked for", g.Option)
	}
	for _, file := range files {
		if file.Path == "" {
			continue
		}
		if err := g.check(file.Path, file.Kind); err != nil {
			return err
		}
	}
	return nil
}

// Write checks the files again, and writes them. It replaces none until all are whole, and none once ctx has ended.
func (g Guard) Write(ctx context.Context, files ...File) error {
	if err := g.Check(files...); err != nil {
		return err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file File) bool { return file.Path == "" })
	written := map[string]bool{}
	for _, file := range files {
		target, _ := atomicfile.Target(file.Path) // checked above
		target, _ = filepath.Abs(target)
		if written[target] {
			return input.Errorf("two outputs would be written to %s", file.Path)
		}
		written[target] = true
	}
	drafts, err := parallel.Map(ctx, files, func(file File) (*atomicfile.Draft, error) {
		return atomicfile.NewDraft(file.Path, func(w io.Writer) error { return file.Write(stoppable{ctx, w}) })
	})
	for _, draft := range drafts {
		if draft != nil {
			defer draft.Discard()
		}
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	for _, draft := range drafts {
		if err := draft.Commit(); err != nil {
			return err
		}
	}
	return nil
}

// A stoppable writer fails once its context has ended.
type stoppable struct {
	ctx context.Context
	w   io.Writer
}

func (s stoppable) Write(data []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.w.Write(data)
}

func (g Guard) check(path string, kind *Kind) error {
	if kind.extensions != nil && !slices.Contains(kind.extensions, strings.ToLower(filepath.Ext(path))) {
		return input.Errorf("%s must end in %s, to hold %s", path, strings.Join(kind.extensions, " or "), kind.name)
	}
	target, err := atomicfile.Target(path)
	if err != nil {
		return input.Errorf("there is no folder for %s: %w", path, err)
	}
	old, _ := os.Stat(target)
	owner, ownerDir := ownerOf(target)
	switch {
	case old != nil && !old.Mode().IsRegular():
		return input.Errorf("%s is there already, and is not a plain file", path)
	case g.reads(target), old != nil && owner != nil && g.reads(ownerDir):
		return destroysInput(path)
	case g.Overwrite:
		return nil
	case owner != nil:
		return g.refusal(fmt.Errorf("%s is part of %s", path, owner.name))
	case old == nil:
		return nil
	case readOnly(target):
		return g.refusal(fmt.Errorf("%s is read-only", path))
	case old.Size() > 0 && kindOf(head(target)) != kind:
		return g.refusal(fmt.Errorf("%s is there already, and does not say that it holds %s", path, kind.name))
	}
	return nil
}

// reads reports whether path is an input, by whatever name.
func (g Guard) reads(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(g.Inputs, func(name string) bool {
		source, err := os.Stat(name)
		return err == nil && os.SameFile(source, info)
	})
}

func destroysInput(path string) error {
	return input.Errorf("replacing %s would destroy an input of this command: choose another name", path)
}

func (g Guard) refusal(reason error) error {
	return input.Errorf("%w: choose another name, or give %s", reason, g.Option)
}

// readOnly also goes by the mode, which does not bind an administrator. A rename heeds neither.
func readOnly(path string) bool {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	defer file.Close()
	info, err := file.Stat()
	return err == nil && info.Mode().Perm()&0o200 == 0
}

// head returns the start of a file, or the names of a NumPy archive's arrays as a CSV header.
// A file that cannot be read says nothing.
func head(path string) []byte {
	if archive, err := zip.OpenReader(path); err == nil {
		defer archive.Close()
		var names []string
		for _, array := range archive.File {
			names = append(names, strings.TrimSuffix(array.Name, ".npy"))
		}
		return []byte(strings.Join(names, ","))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1<<14))
	return start
}
