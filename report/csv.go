package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/gyrogym/gyrogym/internal/table"
)

// WriteCSV writes the plot's data, a row per point: the series, x and y, then the band or the heat map's value.
// The header starts with "series", by which the file says what it is.
func (p Plot) WriteCSV(w io.Writer) error {
	if err := p.check(); err != nil {
		return err
	}
	header := []string{"series", table.Text(cmp.Or(p.X.Label, "x")), table.Text(cmp.Or(p.Y.Label, "y"))}
	if slices.ContainsFunc(p.Series, func(s Series) bool { return s.Low != nil }) {
		header = append(header, "low", "high")
	}
	if p.Heat != nil {
		header = append(header, table.Text(cmp.Or(p.Heat.Label, "value")))
	}
	out := csv.NewWriter(w)
	_ = out.Write(header) // Error reports a failed write
	row := make([]string, len(header))
	for _, s := range p.Series {
		clear(row)
		for i, y := range s.Y {
			row[0], row[1], row[2] = table.Text(s.Name), p.X.cell(s.x(i)), p.Y.cell(y)
			if s.Low != nil {
				row[3], row[4] = p.Y.cell(s.Low[i]), p.Y.cell(s.High[i])
			}
			_ = out.Write(row)
		}
	}
	if h := p.Heat; h != nil {
		clear(row)
		for i, value := range h.Values {
			x, y := h.centre(i/h.Cols, i%h.Cols)
			row[0], row[1], row[2], row[len(row)-1] = "map", p.X.cell(x), p.Y.cell(y), Axis{}.cell(value)
			_ = out.Write(row)
		}
	}
	out.Flush()
	return out.Error()
}

func (a Axis) cell(x float64) string {
	if i := int(x); float64(i) == x && i >= 0 && i < len(a.Names) {
		return table.Text(a.Names[i])
	}
	return strconv.FormatFloat(x, 'g', 10, 64)
}
