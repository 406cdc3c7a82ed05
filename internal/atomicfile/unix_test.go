//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"
)

func TestALinksTargetIsWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.MkdirAll("deep/er", 0o777), os.Symlink("deep/er", "short"),
		os.Symlink("../target.csv", "deep/er/link.csv"), os.Symlink("loop", "loop")); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"the link dangles", "its target exists"} {
		err := WriteBytes("short/link.csv", []byte(text))
		data, _ := os.ReadFile("deep/target.csv")
		if link, _ := os.Readlink("short/link.csv"); err != nil || string(data) != text || link == "" {
			t.Errorf("%s: the target has %q, and the link is %q (%v)", text, data, link, err)
		}
	}
	if WriteBytes("loop", nil) == nil {
		t.Error("a link to itself was written")
	}
}

func TestTheUmaskHoldsAndAPrivateFileStaysSo(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0))
	for _, c := range []struct {
		name  string
		umask int
		want  fs.FileMode
	}{{"private", 0o077, 0o600}, {"private", 0o022, 0o600}, {"shared", 0o002, 0o664}, {"shared", 0o077, 0o600}} {
		syscall.Umask(c.umask)
		if err := WriteBytes(c.name, nil); err != nil {
			t.Fatal(err)
		}
		if info, _ := os.Stat(c.name); info.Mode() != c.want {
			t.Errorf("%s under umask %03o has the mode %v", c.name, c.umask, info.Mode())
		}
	}
}
