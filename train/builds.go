package train

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/version"
)

// buildsFile has a line for each program that has trained a run, in turn.
const buildsFile = "builds.txt"

func readBuilds(dir string) string {
	data, _ := os.ReadFile(filepath.Join(dir, buildsFile)) // a run may lack it
	return cmp.Or(strings.TrimSpace(string(data)), "unknown")
}

// Build names the code that runs: the program, and the content of the agent's file if it is one.
func (c Config) Build() string {
	if c.script == nil {
		return version.Build()
	}
	return version.Build() + " " + agents.Fingerprint(c.script.Source)
}

// SameBuild reports whether config's build, and no other, has trained the run in dir.
func SameBuild(dir string, config Config) bool { return readBuilds(dir) == config.Build() }

func (f *Folder) writeBuilds(builds string) error {
	return atomicfile.WriteBytes(f.path(buildsFile), []byte(builds+"\n"))
}

// addBuild records that this program goes on with the run.
func (f *Folder) addBuild() error {
	builds := readBuilds(f.dir)
	if strings.HasSuffix(builds, f.run.config.Build()) || f.run.Progress() == 1 {
		return nil
	}
	if f.run.config.PlugIn() {
		f.warn(f.dir + " was trained by another build: if the plug-in has changed, the run now mixes both")
	}
	return f.writeBuilds(builds + "\n" + f.run.config.Build())
}
