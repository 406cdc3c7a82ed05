package agents

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/gyrogym/gyrogym/internal/input"
)

// A Loader makes an entry of a file's content. The entry's Name must be the path, and its Source the content.
type Loader func(path string, source []byte) (*Entry, error)

var loaders, loaded sync.Map

// RegisterFiles lets the path of a file with this extension, such as ".py", be the name of an agent.
func RegisterFiles(extension string, load Loader) { loaders.Store(extension, load) }

// IsFile reports whether an agent's name is the path of a file.
func IsFile(name string) bool {
	_, ok := loaders.Load(filepath.Ext(name))
	return ok
}

// maxSource is what a search can send with each trial.
const maxSource = 1 << 20

// ReadFile returns the content of an agent's file.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, input.Errorf("the agent's file: %w", err)
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, maxSource+1))
	if err != nil {
		return nil, input.Errorf("the agent's file: %w", err)
	}
	if len(source) > maxSource {
		return nil, input.Errorf("%s is past the limit of %d bytes for an agent's file", path, maxSource)
	}
	return source, nil
}

// Load returns the agent that a file at path would be, if it had this content.
func Load(path string, source []byte) (*Entry, error) {
	loader, ok := loaders.Load(filepath.Ext(path))
	if !ok {
		return nil, input.Errorf("%s is no agent's file", path)
	}
	key := [2]string{path, Fingerprint(source)}
	if entry, ok := loaded.Load(key); ok {
		return entry.(*Entry), nil
	}
	entry, err := loader.(Loader)(path, source)
	if err == nil {
		loaded.Store(key, entry)
	}
	return entry, err
}

// Fingerprint tells the contents of agents' files apart.
func Fingerprint(source []byte) string {
	sum := sha256.Sum256(source)
	return fmt.Sprintf("%x", sum[:16])
}

// LookupCopy is [Lookup] for the agent's file at path, with the content of another.
func LookupCopy(path, copyPath string) (*Entry, error) {
	source, err := ReadFile(copyPath)
	if err != nil {
		return nil, err
	}
	return Load(path, source)
}
