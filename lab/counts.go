package lab

import (
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/lattice"
)

// Limits on counts.
const (
	maxBins  = 1_000_000
	maxCells = 1 << 24 // shots times bins
	maxAtoms = 1e12
)

// Counts are the atoms that were seen in evenly spaced bins of momentum. Atoms outside the bins were not looked for.
type Counts struct {
	lattice.Bins
	Shots     []Shot
	Simulated bool // as the file notes
}

// A Shot is the counts of one cloud.
type Shot struct {
	File, Name string
	Cycle      float64   // the cycles since the first shot
	Atoms      []float64 // in each bin; a camera's may be fractional or negative
	Variance   []float64 // of the camera's error in each bin; nil if that is not stated

	repeats float64 // how many rows beyond the first were added up in a bin, on average
	// saturationError is how the counts move with an error that all the shots of one call of count share; or nil.
	saturationError []float64
}

// ReadCounts reads a table with the columns order and count, or momentum (in ħk) and count, and perhaps shot and sigma.
// A shot's rows for one bin add up, and a bin that is missing between two others is empty. Errors call the file name.
func ReadCounts(r io.Reader, name string) (*Counts, error) {
	t, err := table.Read(r, name,
		[]string{"momentum", "count", "sigma?", "$shot?"}, []string{"order", "count", "sigma?", "$shot?"})
	if err != nil {
		return nil, err
	}
	bins, err := binsOf(t)
	if err != nil {
		return nil, err
	}
	simulated := func(n table.Note) bool { return n.Key == "simulated" && n.Value == "true" }
	c := &Counts{Bins: bins, Simulated: slices.ContainsFunc(t.Notes, simulated)}
	if err := c.fill(t); err != nil {
		return nil, err
	}
	if err := c.readSaturationError(t); err != nil {
		return nil, err
	}
	c.setCycles()
	return c, nil
}

// binsOf checks the rows, and turns orders into momenta.
func binsOf(t *table.Table) (bins lattice.Bins, err error) {
	momenta, atoms, sigmas, width := t.Columns[0], t.Columns[1], t.Columns[2], 2.0
	for row := range atoms {
		switch byOrder := t.Layout == 1; {
		case math.Abs(atoms[row]) > maxAtoms:
			return bins, t.Errorf(row, "the count %g is past the limit of %g atoms", atoms[row], maxAtoms)
		case sigmas != nil && (sigmas[row] < 0 || sigmas[row] > maxAtoms):
			return bins, t.Errorf(row, "sigma is %g, and must be from 0 to %g", sigmas[row], maxAtoms)
		case byOrder && momenta[row] != math.Trunc(momenta[row]):
			return bins, t.Errorf(row, "the order %g is not a whole number", momenta[row])
		case math.Abs(momenta[row]) > 1000:
			return bins, t.Errorf(row, "%g is past the limit of ±1000 for an order, or a momentum in ħk", momenta[row])
		case byOrder:
			momenta[row] *= 2
		}
	}
	if total := floats.Sum(atoms); total < 1 || total > maxAtoms {
		return bins, input.Errorf("%s counts %g atoms: there must be from 1 to %g", t.Name, total, maxAtoms)
	}
	low, high := floats.Min(momenta), floats.Max(momenta)
	if t.Layout == 0 && low < high {
		width = spacing(momenta)
	} else if low == high {
		if math.Mod(low, 2) != 0 {
			return bins, t.Errorf(0,
				"one momentum does not tell the width of its bin: list the empty bins too, with the count 0")
		}
		low, high = min(low, -200), max(high, 200) // a detector of one order could tell nothing, so the rest were empty
	}
	if !((high-low)/width < maxBins) {
		return bins, input.Errorf("%s has momenta %.3g apart, which makes more than the limit of %d bins",
			t.Name, width, maxBins)
	}
	return lattice.Bins{First: low, Width: width, Count: int(math.Round((high-low)/width)) + 1}, nil
}

// spacing finds the width of the bins from some of their centres, which may have been rounded.
func spacing(centres []float64) float64 {
	centres = slices.Compact(slices.Sorted(slices.Values(centres)))
	gaps := floats.SubTo(make([]float64, len(centres)-1), centres[1:], centres[:len(centres)-1])
	slices.Sort(gaps)
	length, bins := gaps[0], 1.0
	for _, gap := range gaps[1:] {
		length, bins = length+gap, bins+math.Round(gap*bins/length)
	}
	return length / bins
}

// fill shares the rows among the shots, which stand in the order of their first rows.
func (c *Counts) fill(t *table.Table) error {
	places, sigmas := map[string]int{}, t.Columns[2]
	var rows []float64
	for row, p := range t.Columns[0] {
		bin := int(math.Round((p - c.First) / c.Width))
		if math.Abs(p-c.Centre(bin)) > c.Width/10 {
			return t.Errorf(row,
				"the momentum %g is not on an even grid with the others: count the atoms in bins of one width", p)
		}
		name := "0"
		if t.Labels != nil {
			name = t.Labels[row]
		}
		if _, known := places[name]; !known {
			if (len(c.Shots)+1)*c.Count > maxCells {
				return t.Errorf(row, "the shots have more than the limit of %d bins in all", maxCells)
			}
			shot := Shot{File: t.Name, Name: name, Atoms: make([]float64, c.Count)}
			if sigmas != nil {
				shot.Variance = make([]float64, c.Count)
			}
			places[name], c.Shots, rows = len(c.Shots), append(c.Shots, shot), append(rows, 0)
		}
		shot := &c.Shots[places[name]]
		shot.Atoms[bin] += t.Columns[1][row]
		if sigmas != nil {
			shot.Variance[bin] += sigmas[row] * sigmas[row]
		}
		rows[places[name]]++
	}
	for i, n := range rows {
		c.Shots[i].repeats = max(0, n/float64(c.Count)-1)
	}
	return nil
}

// setCycles goes by the shots' numbers, so that a missing one leaves a gap, or else by their order.
func (c *Counts) setCycles() {
	numbers, numbered := make([]int, len(c.Shots)), true
	for i, shot := range c.Shots {
		number, err := strconv.ParseInt(shot.Name, 10, 32)
		numbers[i], numbered = int(number), numbered && err == nil
	}
	first := slices.Min(numbers)
	for i := range c.Shots {
		c.Shots[i].Cycle = float64(i)
		if numbered {
			c.Shots[i].Cycle = float64(numbers[i] - first)
		}
	}
	slices.SortStableFunc(c.Shots, func(a, b Shot) int { return int(a.Cycle - b.Cycle) })
}

// Align cuts counts down to the bins that all of them have.
func Align(all ...*Counts) error {
	first, low, high := all[0], 0, all[0].Count
	offsets := make([]int, len(all))
	for i, c := range all {
		offsets[i] = int(math.Round((c.First - first.First) / first.Width))
		low, high = max(low, offsets[i]), min(high, offsets[i]+c.Count)
		off := func(bin int) bool { return math.Abs(c.Centre(bin)-first.Centre(bin+offsets[i])) > first.Width/10 }
		if off(0) || off(c.Count-1) || high-low < 2 {
			return input.Errorf("%s and %s do not have the same orders or bins", first.Shots[0].File, c.Shots[0].File)
		}
	}
	bins := lattice.Bins{First: first.Centre(low), Width: first.Width, Count: high - low}
	for i, c := range all {
		c.Bins = bins
		for k := range c.Shots {
			shot := &c.Shots[k]
			for _, column := range []*[]float64{&shot.Atoms, &shot.Variance, &shot.saturationError} {
				if *column != nil {
					*column = (*column)[low-offsets[i]:][:bins.Count]
				}
			}
		}
	}
	return nil
}

// Join returns the shots of aligned counts, each file's after those of the one before.
func Join(all ...*Counts) *Counts {
	joined, next := &Counts{Bins: all[0].Bins}, 0.0
	for _, c := range all {
		for _, shot := range c.Shots {
			shot.Cycle += next
			joined.Shots = append(joined.Shots, shot)
		}
		next = joined.Shots[len(joined.Shots)-1].Cycle + 1
		joined.Simulated = joined.Simulated || c.Simulated
	}
	return joined
}

// Write saves the counts as CSV. It leaves out the columns shot and sigma where they would say nothing.
func (c *Counts) Write(w io.Writer) error {
	name, unit := "momentum", 1.0
	if c.AreOrders() {
		name, unit = "order", 2
	}
	from, to := 0, 4
	if len(c.Shots) == 1 {
		from = 1
	}
	if c.Shots[0].Variance == nil {
		to = 3
	}
	out := table.NewWriter(w)
	if c.Simulated {
		out.Note("simulated", true)
	}
	out.Row([]any{"shot", name, "count", "sigma"}[from:to]...)
	for _, shot := range c.Shots {
		for bin, n := range shot.Atoms {
			row := []any{shot.Name, math.Round(c.Centre(bin)/unit*1e9) / 1e9, strconv.FormatFloat(n, 'f', -1, 64), 0}
			if shot.Variance != nil {
				row[3] = math.Sqrt(shot.Variance[bin])
			}
			out.Row(row[from:to]...)
		}
	}
	return out.Flush()
}
