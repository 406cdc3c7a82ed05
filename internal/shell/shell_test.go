package shell

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/internal/table"
)

func TestAShellReadsTheWordsBack(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("no bash")
	}
	words := []string{
		"agent.hidden=64,64", "", "a b", "it's", "$(echo no)", "*", "é\\", "two\nlines, 'quoted' \"both\" \\",
	}
	words = append(words, "a,=1+1.csv", "a;@b,,-1", `it's,"=1`, "a, +1", "\t,=1;=2", "ends,", "--flag")
	// As a protocol's note has it.
	var file strings.Builder
	table.NewWriter(&file).Note("command", Join(append([]string{"printf", `%s\0`}, words...)))
	line := strings.TrimSuffix(strings.TrimPrefix(file.String(), "# command = "), "\n")
	out, err := exec.Command(bash, "-c", line).Output()
	got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
	if err != nil || !slices.Equal(got, words) || strings.Contains(line, "\n") {
		t.Errorf("%s gave %q, %v", line, got, err)
	}
}
