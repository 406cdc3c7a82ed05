package folder

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
)

// Update writes a file of results. If the old one cannot be replaced, as on Windows while a spreadsheet has it open,
// the new one is put beside it until a later Update succeeds, and warn is told.
func Update(path string, write func(io.Writer) error, warn func(message string)) error {
	ext := filepath.Ext(path)
	beside := strings.TrimSuffix(path, ext) + ".gyrogym-new" + ext
	err := atomicfile.Write(path, write)
	if err == nil {
		_ = os.Remove(beside) // there is seldom one
		return nil
	}
	if atomicfile.Write(beside, write) != nil {
		return err
	}
	warn(fmt.Sprintf("%s cannot be replaced (is it open in another program?): until it can, see %s", path, beside))
	return nil
}
