package shell

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestAShellReadsTheWordsBack(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("no bash")
	}
	words := []string{"agent.hidden=64,64", "", "a b", "it's", "$(echo no)", "*", "é\\", "two\nlines, 'quoted' \"both\" \\"}
	line := Join(append([]string{"printf", `%s\0`}, words...))
	out, err := exec.Command(bash, "-c", line).Output()
	got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
	if err != nil || !slices.Equal(got, words) || strings.Contains(line, "\n") {
		t.Errorf("%s gave %q, %v", line, got, err)
	}
}
