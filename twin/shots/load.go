package shots

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A Set is a series of prepared shots, in the order in which they were taken.
type Set struct {
	Path  string
	Names []string    // the file, with the array's name and the frame's index from 0 where it has several
	Shots [][]float32 // each has Pixels values, row by row
	// Preparation is complete: with it, Load treats later shots as it did these.
	Preparation Preparation
	Ignored     []string // the entries of a folder that are not shots
	Simulated   bool     // the shots lie beside a SimulatedMarker
}

// SimulatedMarker is the name of the file by which a folder declares its shots simulated.
const SimulatedMarker = "simulated.toml"

// Load reads and prepares every shot at a path.
func Load(ctx context.Context, path string, p Preparation) (*Set, error) {
	order, err := parseRoles(p.Frames)
	if err != nil {
		return nil, err
	}
	files, others, err := list(path)
	if err != nil {
		return nil, err
	}
	first, err := peek(files[0])
	if err != nil {
		return nil, err
	}
	l := &loader{order: order, reference: first.name}
	if p.Rows != 0 {
		l.reference = "the training shots"
	}
	if l.Preparation, err = p.fit(first); err != nil {
		return nil, err
	}
	groups, err := l.groupFiles(files, first.alone)
	if err != nil {
		return nil, err
	}
	parts, preparers := make([]Set, len(groups)), make([]*preparer, parallel.Workers())
	err = eachGroup(ctx, groups, func(worker, group int, stacks []stack) error {
		if preparers[worker] == nil {
			preparers[worker] = newPreparer(l.Preparation)
		}
		return l.read(ctx, preparers[worker], stacks, &parts[group])
	})
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(filepath.Join(filepath.Dir(files[0]), SimulatedMarker))
	set := &Set{Path: path, Preparation: l.Preparation, Ignored: others, Simulated: err == nil}
	for _, part := range parts {
		set.Names, set.Shots = append(set.Names, part.Names...), append(set.Shots, part.Shots...)
	}
	return set, nil
}

type loader struct {
	Preparation
	order     []int  // the role of each of a shot's frames
	reference string // what set the size of a frame
	shots     atomic.Int64
}

// groupFiles returns groups of files that each hold whole shots.
func (l *loader) groupFiles(files []string, frameEach bool) ([][]string, error) {
	named, err := groupByRole(files, l.Frames)
	if err != nil {
		return nil, err
	}
	var groups [][]string
	switch {
	case named != nil:
		for _, indices := range named {
			var group []string
			for _, role := range l.order {
				group = append(group, files[indices[role]])
			}
			groups = append(groups, group)
		}
	case frameEach:
		groups = slices.Collect(slices.Chunk(files, len(l.order)))
	default:
		groups = slices.Collect(slices.Chunk(files, 1))
	}
	if len(groups) > MaxShots {
		return nil, tooMany(filepath.Dir(files[0]))
	}
	return groups, nil
}

func tooMany(name string) error {
	return input.Errorf("%s: the shots are more than the limit of %d", name, MaxShots)
}

// A source is where a frame lies.
type source struct {
	*stack
	index int
}

// arrange returns the frames of each shot in the stacks, by role.
func (l *loader) arrange(stacks []stack) ([][roles]source, error) {
	names, frames := make([]string, len(stacks)), 0
	for i, s := range stacks {
		names[i], frames = s.name, frames+s.count
	}
	if l.shots.Add(int64(frames/len(l.order))) > MaxShots {
		return nil, tooMany(names[0])
	}
	named, err := groupByRole(names, l.Frames)
	if err != nil {
		return nil, err
	}
	var shots [][roles]source
	for _, group := range named {
		start, lead := len(shots), stacks[group[atoms]]
		shots = append(shots, make([][roles]source, lead.count)...)
		for role, at := range group {
			if stacks[at].count != lead.count {
				return nil, input.Errorf("%s has %d frames, but %s has %d", stacks[at].name, stacks[at].count, lead.name, lead.count)
			}
			for i := range lead.count {
				shots[start+i][role] = source{&stacks[at], i}
			}
		}
	}
	if named != nil {
		return shots, nil
	}
	if frames%len(l.order) != 0 {
		return nil, input.Errorf("%s: the last shot has %d of its %d frames", names[len(names)-1], frames%len(l.order), len(l.order))
	}
	shots = make([][roles]source, frames/len(l.order))
	n := 0
	for at := range stacks {
		for i := range stacks[at].count {
			shots[n/len(l.order)][l.order[n%len(l.order)]] = source{&stacks[at], i}
			n++
		}
	}
	return shots, nil
}

func (l *loader) read(ctx context.Context, p *preparer, stacks []stack, into *Set) error {
	shots, err := l.arrange(stacks)
	if err != nil {
		return err
	}
	var bad faults
	for _, sources := range shots {
		if len(bad) > maxFaults || ctx.Err() != nil {
			break
		}
		before := len(bad)
		for _, role := range l.order {
			from, f := sources[role], &p.frames[role]
			if err := from.read(from.index, f); err != nil {
				return append(bad, fault(from.frameName(from.index), err)) // a stream cannot go on
			}
			if err := l.admit(f, l.reference); err != nil {
				bad.add(fault(from.frameName(from.index), err))
			}
		}
		if len(bad) > before {
			continue
		}
		name, shot := sources[atoms].frameName(sources[atoms].index), make([]float32, Pixels)
		if err := p.prepare(shot); err != nil {
			bad.add(fault(name, err))
		}
		into.Names, into.Shots = append(into.Names, filepath.Base(name)), append(into.Shots, shot)
	}
	return bad.err()
}

// Need returns an error unless the set has at least n shots, for the stated purpose.
func (s *Set) Need(n int, purpose string) error {
	if len(s.Shots) < n {
		return fault(s.Path, fmt.Errorf("too few shots: %s needs at least %d, and there are %d", purpose, n, len(s.Shots)))
	}
	return nil
}
