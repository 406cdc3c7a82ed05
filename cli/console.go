package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/gyrogym/gyrogym/report"
)

// A console is where a command speaks: results on out, progress and warnings on err.
type console struct {
	in       io.Reader
	out, err io.Writer
	json     bool
	command  []string // as it was typed
}

// result prints object under --json, and otherwise what text writes.
func (c *console) result(object any, text func(w io.Writer)) error {
	if c.json {
		encoder := json.NewEncoder(c.out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(object)
	}
	w := bufio.NewWriter(c.out)
	text(w)
	return w.Flush()
}

// warnf prints one line on standard error.
func (c *console) warnf(format string, args ...any) {
	fmt.Fprintf(c.err, "gyrogym: "+format+"\n", args...)
}

// warn is warnf as the library takes it.
func (c *console) warn(message string) { c.warnf("%s", message) }

// A number is a result that may be missing: NaN is null in JSON, and a dash in text.
type number float64

func (n number) missing() bool { return math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) }

func (n number) MarshalJSON() ([]byte, error) {
	if n.missing() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

func (n number) String() string {
	if n.missing() {
		return "-"
	}
	return report.Number(float64(n))
}
