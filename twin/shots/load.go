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

// A Set holds what was kept of each shot, in the order in which they were taken.
type Set struct {
	Path  string
	Names []string    // the file, with the array's name and the frame's index from 0 where it has several
	Shots [][]float32 // from Load, each has Pixels values, row by row
	// Preparation is complete: with it, Load treats later shots as it did these.
	Preparation Preparation
	Ignored     []string // the entries of a folder that are not shots, and the frames that have no role
	LeftOut     []Flaw   // by [Set.Screen]
	Simulated   bool     // the shots lie beside a SimulatedMarker

	stored Summary // of the frames that have a role, for Survey
}

// SimulatedMarker is the name of the file by which a folder declares its shots simulated.
const SimulatedMarker = "simulated.toml"

// Simulated reports whether the shots at a path lie beside a SimulatedMarker.
func Simulated(path string) bool {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		path = filepath.Dir(path)
	}
	_, err := os.Stat(filepath.Join(path, SimulatedMarker))
	return err == nil
}

// A Reducer returns what to keep of a shot. The image is its own only during the call.
// Calls that run at the same time have different worker numbers, below GOMAXPROCS.
type Reducer func(worker int, image Image) ([]float32, error)

// Load reads every shot at a path, and resamples it.
func Load(ctx context.Context, path string, p Preparation) (*Set, error) {
	set, err := Read(ctx, path, p, MaxShots, resampling())
	if err == nil && len(p.Frames) > 0 {
		err = set.checkShadows(ctx)
	}
	if err != nil {
		return nil, err
	}
	return set, nil
}

// Read passes the shots at a path to reduce, at full resolution and one at a time on each core.
// Below MaxShots, it takes about that many: from files all over a folder, and from the start of each file.
func Read(ctx context.Context, path string, p Preparation, most int, reduce Reducer) (*Set, error) {
	return new(loader).load(ctx, path, p, most, reduce)
}

func (l *loader) load(ctx context.Context, path string, p Preparation, most int, reduce Reducer) (*Set, error) {
	cast, err := newCasting(p.Frames)
	if err != nil {
		return nil, err
	}
	files, others, err := list(ctx, path)
	if err != nil {
		return nil, err
	}
	named, spare, err := cast.group(files, "")
	if err != nil {
		return nil, err
	}
	lead := files[0]
	if named != nil {
		lead = files[named[0][atoms]]
	}
	first, err := peek(ctx, lead)
	if err != nil {
		return nil, err
	}
	l.cast, l.byFileName, l.reference = cast, named != nil, first.name
	if p.Rows != 0 {
		l.reference = "the training shots"
	}
	if l.Preparation, err = p.fit(first); err != nil {
		return nil, err
	}
	groups := l.groupFiles(files, named, first.alone)
	if len(groups) > MaxShots {
		return nil, tooMany(path)
	}
	quota := MaxShots
	if most < MaxShots {
		groups = Spread(groups, most)
		quota = (most + len(groups) - 1) / len(groups)
	}
	parts, frames := make([]Set, len(groups)), make([][roles]frame, parallel.Workers())
	err = eachGroup(ctx, groups, func(worker, group int, byFile [][]stack) error {
		shots, spare, err := l.arrange(groups[group], byFile)
		if err != nil {
			return err
		}
		parts[group].Ignored = spare
		keep := func(image Image) ([]float32, error) { return reduce(worker, image) }
		return l.read(ctx, &frames[worker], shots[:min(len(shots), quota)], keep, &parts[group])
	})
	if err != nil {
		return nil, err
	}
	set := &Set{Path: path, Preparation: l.Preparation, Ignored: append(others, spare...), Simulated: Simulated(path)}
	for _, part := range parts {
		set.stored.merge(part.stored)
		set.Names, set.Shots = append(set.Names, part.Names...), append(set.Shots, part.Shots...)
		set.Ignored = append(set.Ignored, part.Ignored...)
	}
	if l.summarize && lead != files[0] {
		first, err = peek(ctx, files[0])
	}
	if err != nil {
		return nil, err
	}
	set.stored.FirstPixel, set.stored.Ignored = first.pix[0], others
	return set, nil
}

// Spread returns at most n of the values, evenly spread among them.
func Spread[T any](values []T, n int) []T {
	some := make([]T, min(n, len(values)))
	for i := range some {
		some[i] = values[i*len(values)/len(some)]
	}
	return some
}

type loader struct {
	Preparation
	cast       *casting
	byFileName bool   // each group has a file for each role
	reference  string // what set the size of a frame
	shots      atomic.Int64
	summarize  bool
}

// groupFiles returns groups of files that each hold whole shots.
func (l *loader) groupFiles(files []string, named [][]int, frameEach bool) (groups [][]string) {
	for _, indices := range named {
		var group []string
		for _, i := range indices {
			group = append(group, files[i])
		}
		groups = append(groups, group)
	}
	switch {
	case named != nil:
		return groups
	case frameEach:
		return slices.Collect(slices.Chunk(files, len(l.cast.order)))
	}
	return slices.Collect(slices.Chunk(files, 1))
}

func tooMany(name string) error {
	return input.Errorf("%s: the shots are more than the limit of %d", name, MaxShots)
}

// A source is where a frame lies.
type source struct {
	*stack
	index int
}

func sourcesOf(stacks []stack) (all []source) {
	for at := range stacks {
		for i := range stacks[at].count {
			all = append(all, source{&stacks[at], i})
		}
	}
	return all
}

// arrange returns the frames of each shot in a group of files, by role, and the arrays that have no role.
func (l *loader) arrange(files []string, byFile [][]stack) (shots [][roles]source, spare []string, err error) {
	stacks := slices.Concat(byFile...)
	names, frames := make([]string, len(stacks)), 0
	for i, s := range stacks {
		names[i], frames = s.name, frames+s.count
	}
	if frames > maxFrames {
		return nil, nil, tooMany(names[0])
	}
	var named [][]int
	if len(files) == 1 {
		named, spare, err = l.cast.group(names, files[0])
	}
	switch {
	case err != nil:
	case l.byFileName:
		shots, err = inParallel(byFile)
	case named == nil:
		shots, err = l.inTurn(stacks)
	}
	for i := 0; i < len(named) && err == nil; i++ {
		var byRole [][]stack
		for _, at := range named[i] {
			byRole = append(byRole, stacks[at:at+1])
		}
		var more [][roles]source
		more, err = inParallel(byRole)
		shots = append(shots, more...)
	}
	if l.shots.Add(int64(len(shots))) > MaxShots {
		return nil, nil, tooMany(names[0])
	}
	return shots, spare, err
}

// inParallel makes shots of a series of frames for each role.
func inParallel(byRole [][]stack) ([][roles]source, error) {
	shots := make([][roles]source, len(sourcesOf(byRole[atoms])))
	for role, stacks := range byRole {
		series := sourcesOf(stacks)
		if len(series) != len(shots) {
			return nil, input.Errorf("%s has %d frames, but %s has %d",
				stacks[0].name, len(series), byRole[atoms][0].name, len(shots))
		}
		for i, from := range series {
			shots[i][role] = from
		}
	}
	return shots, nil
}

// inTurn makes shots of consecutive frames.
func (l *loader) inTurn(stacks []stack) ([][roles]source, error) {
	if err := l.cast.checkUnnamed(stacks[0].name); err != nil {
		return nil, err
	}
	series, each := sourcesOf(stacks), len(l.cast.order)
	if odd := len(series) % each; odd != 0 {
		return nil, input.Errorf("%s: the last shot has %d of its %d frames", stacks[len(stacks)-1].name, odd, each)
	}
	shots := make([][roles]source, len(series)/each)
	for i, from := range series {
		shots[i/each][l.cast.order[i%each]] = from
	}
	return shots, nil
}

func (l *loader) read(
	ctx context.Context, frames *[roles]frame, shots [][roles]source, keep func(Image) ([]float32, error), into *Set,
) error {
	var bad faults
	for _, sources := range shots {
		if len(bad) > maxFaults || ctx.Err() != nil {
			break
		}
		before := len(bad)
		for _, role := range l.cast.order {
			from, f := sources[role], &frames[role]
			if err := from.read(from.index, f); err != nil {
				return append(bad, fault(from.frameName(from.index), err)) // a stream cannot go on
			}
			if err := l.admit(f, l.reference); err != nil {
				bad.add(fault(from.frameName(from.index), err))
			}
			if l.summarize {
				into.stored.merge(summaryOf(f))
			}
		}
		if len(bad) > before {
			continue
		}
		var shot []float32
		image, err := l.image(frames)
		if err == nil {
			shot, err = keep(image)
		}
		name := sources[atoms].frameName(sources[atoms].index)
		if err != nil {
			bad.add(fault(name, err))
		}
		into.Names, into.Shots = append(into.Names, filepath.Base(name)), append(into.Shots, shot)
	}
	return bad.err()
}

// Need returns an error unless the set has at least n shots, for the stated purpose.
func (s *Set) Need(n int, purpose string) error {
	if len(s.Shots) >= n {
		return nil
	}
	err := fmt.Errorf("too few shots: %s needs at least %d, and there are %d", purpose, n, len(s.Shots))
	if len(s.LeftOut) > 0 {
		err = fmt.Errorf("%w, with %d left out: %s", err, len(s.LeftOut), s.LeftOut[0])
	}
	return fault(s.Path, err)
}
