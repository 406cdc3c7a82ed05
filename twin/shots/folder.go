package shots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

var imageExtensions = strings.Fields(
	".npy .npz .fits .fit .fts .tif .tiff .stk .png .bmp .csv .tsv .asc .jpg .jpeg .gz .h5 .hdf5")

// list returns the files of shots at a path, in natural order, and the other entries of a folder.
//
// A file that cannot be read is a damaged shot, and stays in the list, if it has an image's extension or
// shares its extension with a file that can be read. Otherwise it is a note kept beside the shots.
func list(ctx context.Context, path string) (files, others []string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, fault(path, cause(err))
	}
	if !info.IsDir() {
		if !info.Mode().IsRegular() {
			return nil, nil, fault(path, errors.New("shots come from a file or a folder, not a pipe or a device"))
		}
		return []string{path}, nil, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, nil, fault(path, cause(err))
	}
	if len(entries) > maxFrames {
		return nil, nil, fault(path, fmt.Errorf("%d files are over the limit of %d", len(entries), maxFrames))
	}
	extension := func(file string) string { return strings.ToLower(filepath.Ext(file)) }
	ofShots := map[string]bool{}
	for _, ext := range imageExtensions {
		ofShots[ext] = true
	}
	for _, entry := range entries {
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		name, file := strings.ToLower(entry.Name()), filepath.Join(path, entry.Name())
		switch {
		case name[0] == '.' || name == "thumbs.db" || name == "desktop.ini" || name == SimulatedMarker:
		case entry.Type()&^os.ModeSymlink != 0:
			others = append(others, file)
		default:
			files = append(files, file)
			if ext := extension(file); !ofShots[ext] {
				ofShots[ext] = withStacks(ctx, []string{file}, func([][]stack) error { return nil }) == nil
			}
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		if !ofShots[extension(file)] {
			others = append(others, file)
		}
		return !ofShots[extension(file)]
	})
	if len(files) == 0 {
		return nil, nil, cmp.Or(ctx.Err(), fault(path, fmt.Errorf("the folder holds no %s file", formatNames)))
	}
	slices.SortFunc(files, compareNatural)
	return files, others, nil
}

// compareNatural orders names with each run of digits taken as a number.
func compareNatural(a, b string) int {
	x, y := strings.ToLower(a), strings.ToLower(b)
	for x != "" && y != "" {
		restX, restY := strings.TrimLeft(x, "0123456789"), strings.TrimLeft(y, "0123456789")
		var order int
		if len(restX) < len(x) && len(restY) < len(y) {
			m, n := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
			order = cmp.Or(len(m)-len(n), strings.Compare(m, n))
		} else {
			order, restX, restY = cmp.Compare(x[0], y[0]), x[1:], y[1:]
		}
		if order != 0 {
			return order
		}
		x, y = restX, restY
	}
	return cmp.Or(len(x)-len(y), strings.Compare(a, b))
}

const maxFaults = 10

// faults gathers the errors of several shots, so that one run names them together.
type faults []error

func (f *faults) add(err error) {
	if more, ok := errors.AsType[faults](err); ok {
		*f = append(*f, more...)
	} else if err != nil {
		*f = append(*f, err)
	}
}

func (f faults) Error() string {
	text := errors.Join(f[:min(len(f), maxFaults)]...).Error()
	if len(f) > maxFaults {
		text += "\nand more"
	}
	return text
}

func (f faults) err() error {
	if len(f) == 0 {
		return nil
	}
	return input.Errorf("%w", f)
}

// eachGroup opens each group of files on some core, and passes on its stacks. It stops after enough errors.
func eachGroup(ctx context.Context, groups [][]string, use func(worker, group int, byFile [][]stack) error) error {
	errs := make([]error, len(groups))
	var failed atomic.Int32
	parallel.For(len(groups), func(worker, i int) {
		if failed.Load() > maxFaults || ctx.Err() != nil {
			return
		}
		errs[i] = withStacks(ctx, groups[i], func(byFile [][]stack) error { return use(worker, i, byFile) })
		if errs[i] != nil {
			failed.Add(1)
		}
	})
	var all faults
	for _, err := range errs {
		all.add(err)
	}
	return cmp.Or(ctx.Err(), all.err())
}
