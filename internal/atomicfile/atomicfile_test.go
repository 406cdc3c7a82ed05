package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "best.csv")
	if err := WriteBytes(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := Write(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<16))
		return syscall.ENOSPC
	})
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v, want the cause and the file's name", err)
	}
	data, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); string(data) != "old" || len(entries) != 1 {
		t.Errorf("the folder has %v, and the file %.10q", entries, data)
	}
}

func TestSweepRemovesOnlyUnfinishedFiles(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".best.csv" + unfinished + "123", ".notes.tmp1"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	Sweep(dir)
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || entries[0].Name() != ".notes.tmp1" {
		t.Errorf("the folder has %v", entries)
	}
}
