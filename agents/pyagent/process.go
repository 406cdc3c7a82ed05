package pyagent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gyrogym/gyrogym/python"
)

// A job is what _agent.py is to run.
type job struct {
	Path       string    `json:"path"`
	Env        string    `json:"env"`
	ActionSize int       `json:"action_size"`
	Steps      int       `json:"steps"`
	Bound      bool      `json:"bound"`
	Seed       int       `json:"seed"`
	Settings   []keyword `json:"settings"`
}

// A process is _launch.py, with the script as its child. It ends them all when its standard input is closed,
// which the system does if this program dies.
type process struct {
	dir      string
	listener net.Listener
	command  *exec.Cmd
	lifeline io.WriteCloser
	exited   chan struct{}
}

// stopTimeout is how long a process may take over each stage of its end.
const stopTimeout = 5 * time.Second

func startProcess(source []byte, j job) (_ *process, err error) {
	p := &process{exited: make(chan struct{})}
	if p.dir, err = os.MkdirTemp("", "gyrogym-"); err != nil {
		return nil, err
	}
	if err := p.start(source, j); err != nil {
		if p.listener != nil {
			_ = p.listener.Close() // nobody has connected
		}
		return nil, errors.Join(err, os.RemoveAll(p.dir))
	}
	go func() {
		_ = p.command.Wait() // failure reads its state
		killGroup(p.command.Process)
		close(p.exited)
	}()
	return p, nil
}

func (p *process) path(name string) string { return filepath.Join(p.dir, name) }

func (p *process) start(source []byte, j job) (err error) {
	if err := p.unpack(source, j); err != nil {
		return err
	}
	if p.listener, err = net.Listen("unix", p.path("socket")); err != nil {
		return fmt.Errorf("%w (TMPDIR chooses the folder, and must be short)", err)
	}
	p.command = exec.Command(interpreter, "-u", p.path("gyrogym_launch.py"))
	p.command.Stdout, p.command.Stderr = os.Stderr, os.Stderr // standard output is for results
	// Runs share the cores, and their numbers should not depend on how many there are. A user's own value wins.
	p.command.Env = append([]string{"OMP_NUM_THREADS=1"}, os.Environ()...)
	if err := isolate(p.command); err != nil {
		return err
	}
	if p.lifeline, err = p.command.StdinPipe(); err != nil {
		return err
	}
	return p.command.Start()
}

// unpack puts the package beside the launcher, where Python finds it before any that is installed.
func (p *process) unpack(source []byte, j job) error {
	files, err := fs.Sub(python.Source, "src")
	if err != nil {
		return err
	}
	text, err := json.Marshal(j)
	return errors.Join(err,
		os.CopyFS(p.dir, files),
		os.Rename(p.path("gyrogym/_launch.py"), p.path("gyrogym_launch.py")),
		os.WriteFile(p.path("gyrogym_agent.py"), source, 0o600),
		os.WriteFile(p.path("job.json"), text, 0o600),
	)
}

func (p *process) wait() {
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
	}
}

// failure says why a process that has exited did so.
func (p *process) failure() string {
	cause := fmt.Sprintf("ended early (%v)", p.command.ProcessState)
	switch code := p.command.ProcessState.ExitCode(); {
	case code > 128: // as a shell says it
		cause = fmt.Sprintf("ended early (signal: %v)", syscall.Signal(code-128))
	case code == 1 && p.report() != "":
		cause = "failed"
	}
	return cause + p.report()
}

// interrogate ends a process that hangs, and says where it did.
func (p *process) interrogate() string {
	_, _ = p.lifeline.Write([]byte{0}) // if it has gone there is no answer
	p.wait()
	return p.report()
}

// report returns the traceback that the process has left, if any, after a colon.
func (p *process) report() string {
	data, _ := os.ReadFile(p.path("failure.txt")) // there may be none
	var report strings.Builder
	for line := range strings.Lines(string(data)) {
		if !strings.Contains(line, `File "`+p.dir) || !strings.Contains(line, " in ") {
			report.WriteString(line)
		}
	}
	if report.Len() == 0 {
		return ""
	}
	return ":\n" + strings.TrimSpace(report.String())
}

func (p *process) stop() error {
	_ = p.listener.Close() // its file goes with the folder
	_ = p.lifeline.Close() // Wait may have closed it
	p.wait()
	_ = p.command.Process.Kill() // it has gone, unless it was stuck
	<-p.exited
	return os.RemoveAll(p.dir)
}
