package lab

import (
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/lattice"
)

// Limits on counts.
const (
	maxBins  = 1_000_000
	maxAtoms = 1e12
)

// Counts are the atoms that were seen in evenly spaced bins of momentum. Atoms outside the bins were not looked for.
type Counts struct {
	lattice.Bins
	Atoms     []float64 // in each bin
	Simulated bool      // which Write notes in the file
}

// ReadCounts reads a table with the columns order and count, or momentum (in ħk) and count. Rows for one bin add up,
// and a bin that is missing between two others is empty. Errors call the file name.
func ReadCounts(r io.Reader, name string) (*Counts, error) {
	t, err := table.Read(r, name, []string{"momentum", "count"}, []string{"order", "count"})
	if err != nil {
		return nil, err
	}
	momenta, atoms, width := t.Columns[0], t.Columns[1], 2.0
	for row, n := range atoms {
		switch byOrder := t.Layout == 1; {
		case n < 0 || n != math.Trunc(n):
			return nil, t.Errorf(row, "the count %g is not a whole number of atoms, from 0 up", n)
		case byOrder && momenta[row] != math.Trunc(momenta[row]):
			return nil, t.Errorf(row, "the order %g is not a whole number", momenta[row])
		case math.Abs(momenta[row]) > 1000:
			return nil, t.Errorf(row, "%g is past the limit of ±1000 for an order, or a momentum in ħk", momenta[row])
		case byOrder:
			momenta[row] *= 2
		}
	}
	if total := floats.Sum(atoms); total < 1 || total > maxAtoms {
		return nil, input.Errorf("%s counts %g atoms: there must be from 1 to %g", name, total, maxAtoms)
	}
	low, high := floats.Min(momenta), floats.Max(momenta)
	if t.Layout == 0 && low < high {
		width = spacing(momenta)
	} else if low == high {
		if math.Mod(low, 2) != 0 {
			return nil, t.Errorf(0,
				"one momentum does not tell the width of its bin: list the empty bins too, with the count 0")
		}
		low, high = min(low, -200), max(high, 200) // a detector of one order could tell nothing, so the rest were empty
	}
	if !((high-low)/width < maxBins) {
		return nil, input.Errorf("%s has momenta %.3g apart, which makes more than the limit of %d bins",
			name, width, maxBins)
	}
	bins := lattice.Bins{First: low, Width: width, Count: int(math.Round((high-low)/width)) + 1}
	c := &Counts{Bins: bins, Atoms: make([]float64, bins.Count)}
	for row, p := range momenta {
		bin := int(math.Round((p - low) / width))
		if math.Abs(p-c.Centre(bin)) > width/10 {
			return nil, t.Errorf(row,
				"the momentum %g is not on an even grid with the others: count the atoms in bins of one width", p)
		}
		c.Atoms[bin] += atoms[row]
	}
	return c, nil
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

// Write saves the counts as CSV.
func (c *Counts) Write(w io.Writer) error {
	name, unit := "momentum", 1.0
	if c.AreOrders() {
		name, unit = "order", 2
	}
	out := table.NewWriter(w)
	if c.Simulated {
		out.Note("simulated", true)
	}
	out.Row(name, "count")
	for bin, n := range c.Atoms {
		out.Row(math.Round(c.Centre(bin)/unit*1e9)/1e9, int64(n))
	}
	return out.Flush()
}
