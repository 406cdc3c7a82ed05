package cli

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A bar shows progress on standard error, if that is a terminal. It is safe for concurrent use.
type bar struct {
	label string
	drawn *progressbar.ProgressBar
}

const barTicks = 1000

// progress starts a bar, which the caller closes before it prints.
func (c *console) progress(label string) *bar {
	file, ok := c.err.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return &bar{}
	}
	return &bar{label, progressbar.NewOptions(barTicks, progressbar.OptionSetWriter(file),
		progressbar.OptionSetDescription(label), progressbar.OptionFullWidth(), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionThrottle(100*time.Millisecond))}
}

// set shows the share of the work that is done, from 0 to 1, and a short note.
func (b *bar) set(done float64, note string) {
	if b.drawn != nil {
		b.drawn.Describe(b.label + " " + note)
		_ = b.drawn.Set(min(int(done*barTicks), barTicks-1)) // a bar that cannot be drawn stops no work
	}
}

// close removes the bar.
func (b *bar) close() {
	if b.drawn != nil {
		_ = b.drawn.Finish()
	}
}
