//go:build unix

package pyagent

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the command a process group that Ctrl-C does not reach, and that can be ended as a whole.
func isolate(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return nil
}

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) } // it is empty as a rule
