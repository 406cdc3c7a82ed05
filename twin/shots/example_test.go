package shots_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gyrogym/gyrogym/twin/shots"
)

func ExampleLoad() {
	dir, err := os.MkdirTemp("", "shots")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for name, counts := range map[string]string{"1_atoms.csv": "600 ", "1_light.csv": "1100 ", "1_dark.csv": "100 "} {
		frame := strings.Repeat(strings.Repeat(counts, 100)+"\n", 80)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(frame), 0o600); err != nil {
			panic(err)
		}
	}

	set, err := shots.Load(context.Background(), dir, shots.Preparation{Frames: []string{"atoms", "light", "dark"}})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s: %d pixels, optical density %.3f\n", set.Names[0], len(set.Shots[0]), set.Shots[0][0])
	// Output: 1_atoms.csv: 4096 pixels, optical density 0.693
}
