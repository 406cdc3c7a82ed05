package shots

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/internal/robust"
)

// A Flaw is why a shot is no measurement: it repeats an earlier one, it stands out, or else it has no atoms.
type Flaw struct {
	Path    string `json:"path"` // of its set
	Shot    string `json:"shot"`
	Index   int    `json:"index"` // among the shots that were loaded, from 0
	Repeats string `json:"repeats,omitempty"`
	Outlier string `json:"outlier,omitempty"` // how it stands out, such as "is unlike the others"
}

// Empty reports whether the shot has no atoms.
func (f Flaw) Empty() bool { return f.Repeats == "" && f.Outlier == "" }

func (f Flaw) String() string {
	what := cmp.Or(f.Outlier, "has no atoms")
	if f.Repeats != "" {
		what = "repeats " + f.Repeats
	}
	if f.Path == "" {
		return fmt.Sprintf("the shot %s %s", f.Shot, what)
	}
	return fmt.Sprintf("the shot %s of %s %s", f.Shot, f.Path, what)
}

// Flaw returns that of shot i, if it has no atoms. For another, set Repeats or Outlier.
func (s *Set) Flaw(i int) Flaw { return Flaw{Path: s.Path, Shot: s.Name(i), Index: i} }

// Repeats returns the shots that equal an earlier one, apart from the rounding of another file format.
func (s *Set) Repeats(ctx context.Context) (flaws []Flaw, err error) {
	seen, err := newRegister(ctx, s.Shots)
	for i := 0; i < len(s.Shots) && err == nil; i++ {
		if first := seen.enter(i); first != i {
			flaw := s.Flaw(i)
			flaw.Repeats = s.Name(first)
			flaws = append(flaws, flaw)
		}
		err = ctx.Err()
	}
	return flaws, err
}

// Screen returns the set without its flawed shots, which LeftOut lists. A shot has no atoms if it shows neither the
// usual picture's cloud nor one like it elsewhere. If usual is nil, it is the median of the shots.
func (s *Set) Screen(ctx context.Context, usual []float32) (*Set, error) {
	if len(s.Shots) == 0 {
		return s, nil
	}
	empty, err := s.findEmpty(ctx, usual)
	if err != nil {
		return nil, err
	}
	repeats, err := s.Repeats(ctx)
	if err != nil {
		return nil, err
	}
	flaws := map[int]Flaw{}
	for _, flaw := range repeats {
		flaws[flaw.Index] = flaw
	}
	kept := *s
	kept.Names, kept.Shots, kept.LeftOut = nil, nil, slices.Clone(s.LeftOut)
	for i, shot := range s.Shots {
		switch flaw, repeated := flaws[i]; {
		case empty[i]:
			kept.LeftOut = append(kept.LeftOut, s.Flaw(i))
		case repeated:
			kept.LeftOut = append(kept.LeftOut, flaw)
		default:
			kept.Names, kept.Shots = append(kept.Names, s.Name(i)), append(kept.Shots, shot)
		}
	}
	return &kept, nil
}

// outliers returns, in their order, the shots that [Set.Screen] leaves out, and those whose outline is further from
// the median's than five times the usual distance.
func (s *Set) outliers(ctx context.Context) ([]Flaw, error) {
	screened, err := s.Screen(ctx, nil)
	if err != nil {
		return nil, err
	}
	usual, distances := medianOutline(s.Shots), make([]float64, len(s.Shots))
	err = s.eachOutline(ctx, func(i int, o outline) { distances[i] = floats.Distance(o[:], usual[:], 2) })
	limit, flaws := 5*robust.Median(distances), screened.LeftOut
	for i, distance := range distances {
		if distance > limit {
			flaw := s.Flaw(i)
			flaw.Outlier = "is unlike the others"
			flaws = append(flaws, flaw)
		}
	}
	slices.SortStableFunc(flaws, func(a, b Flaw) int { return a.Index - b.Index })
	return slices.CompactFunc(flaws, func(a, b Flaw) bool { return a.Index == b.Index }), err
}

// Name is that of shot i. It also serves a set that a program made without names.
func (s *Set) Name(i int) string {
	if i < len(s.Names) && s.Names[i] != "" {
		return s.Names[i]
	}
	return fmt.Sprint(i)
}

func (s *Set) findEmpty(ctx context.Context, picture []float32) ([]bool, error) {
	var usual outline
	if picture != nil {
		usual = outlineOf(picture)
	} else {
		usual = medianOutline(s.Shots)
	}
	usualHeight, usualSpan := usual.relief()
	floats.AddConst(-stat.Mean(usual[:], nil), usual[:])
	whole := floats.Dot(usual[:], usual[:])
	empty := make([]bool, len(s.Shots))
	return empty, s.eachOutline(ctx, func(i int, o outline) {
		if floats.Dot(o[:], usual[:]) >= whole/4 {
			return
		}
		// A force may have moved the cloud. And a shot far rougher than the usual picture says that this has no cloud.
		height, span := o.relief()
		empty[i] = span < usualSpan/4 || math.Abs(height) < math.Abs(usualHeight)/2 && span < 1.5*usualSpan
	})
}

// medianOutline takes about a thousand shots from all over the set.
func medianOutline(all [][]float32) (median outline) {
	var sample []outline
	for i := 0; i < len(all); i += 1 + len(all)/1000 {
		sample = append(sample, outlineOf(all[i]))
	}
	values := make([]float64, len(sample))
	for block := range median {
		for i := range sample {
			values[i] = sample[i][block]
		}
		slices.Sort(values)
		median[block] = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return median
}

// A register finds the shots that differ by no more than the rounding of another file format.
type register struct {
	shots     [][]float32
	tolerance float64
	pixel     int               // the one that varies most
	byValue   map[float64][]int // of that pixel, in tolerances
}

// newRegister allows a thousandth of the picture's range, if that is far less than shots usually differ by.
func newRegister(ctx context.Context, all [][]float32) (*register, error) {
	squares := make([]float64, len(all[0]))
	var spans, sizes, distances []float64
	for i := 0; i < len(all) && ctx.Err() == nil; i += 1 + len(all)/1000 {
		low, high, sum := float64(slices.Min(all[i])), float64(slices.Max(all[i])), 0.0
		for pixel, x := range all[(i+len(all)/2+1)%len(all)] {
			change := float64(x) - float64(all[i][pixel])
			squares[pixel] += change * change
			sum += change * change
		}
		spans, sizes = append(spans, high-low), append(sizes, max(high, -low))
		distances = append(distances, math.Sqrt(sum/float64(len(squares))))
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	tolerance := min(1e-3*robust.Median(spans), 0.1*robust.Median(distances))
	tolerance = max(tolerance, 1e-6*robust.Median(sizes), math.SmallestNonzeroFloat32)
	return &register{all, tolerance, floats.MaxIdx(squares), map[float64][]int{}}, nil
}

// enter returns the earlier shot that shot i repeats, or else i.
func (r *register) enter(i int) int {
	key := math.Floor(float64(r.shots[i][r.pixel]) / r.tolerance)
	for _, near := range [...]float64{key, key - 1, key + 1} {
		for _, earlier := range r.byValue[near] {
			if r.same(r.shots[earlier], r.shots[i]) {
				return earlier
			}
		}
	}
	r.byValue[key] = append(r.byValue[key], i)
	return i
}

// same starts from the pixel that varies most, around which other shots soon differ.
func (r *register) same(a, b []float32) bool {
	for n := range a {
		if i := (r.pixel + n) % len(a); !(math.Abs(float64(a[i])-float64(b[i])) <= r.tolerance) {
			return false
		}
	}
	return true
}
