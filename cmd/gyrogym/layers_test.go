package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// A package imports only from its own top folder, and from the layers below.
var layers = [][]string{
	{"cmd", "examples"},
	{"cli"},
	{"tune", "benchmarks"},
	{"train", "analysis", "internal/toy"},
	{"agents", "lab"},
	{"serve", "python"},
	{"replay", "apparatus", "twin"},
	{"env"},
	{"protocol"},
	{"task", "internal/exact"},
	{"nn", "lattice"},
	{"spaces", "metrology", "settings"},
	{"report"},
	{"internal"},
}

// The core knows nothing of lattices.
var (
	core = []string{
		"train", "tune", "tune/temporal", "serve", "apparatus", "replay", "env", "env/classic", "env/envtest",
		"agents", "agents/pyagent", "agents/random", "agents/ddqn", "agents/ppo", "agents/sac",
		"agents/es",
	}
	physics = []string{"lattice", "task", "protocol", "lab", "analysis", "env/shaken", "agents/internal/script"}
)

func within(dir string) func(string) bool {
	return func(top string) bool { return dir == top || strings.HasPrefix(dir, top+"/") }
}

// place returns a package's layer, and its top folder there.
func place(t *testing.T, dir string) (layer int, top string) {
	for layer, tops := range layers {
		if i := slices.IndexFunc(tops, within(dir)); i >= 0 {
			return layer, tops[i]
		}
	}
	t.Fatalf("%s belongs to no layer", dir)
	return 0, ""
}

// It reads the sources, so as to cover every build tag. Tests may import what they like.
func TestImportsRunOneWay(t *testing.T) {
	module, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (name == "runs" || name == ".git") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("../..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/gyrogym/gyrogym/")
			if !ours {
				continue
			}
			checked++
			layer, top := place(t, path.Dir(name))
			if importedLayer, importedTop := place(t, imported); importedLayer <= layer && importedTop != top {
				t.Errorf("%s imports %s, which is not below it", name, imported)
			}
			if slices.Contains(core, path.Dir(name)) && slices.ContainsFunc(physics, within(imported)) {
				t.Errorf("%s is in the core, and imports %s", name, imported)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Errorf("checked %d imports: %v", checked, err)
	}
}
