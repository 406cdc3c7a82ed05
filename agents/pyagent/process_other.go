//go:build !unix

package pyagent

import (
	"errors"
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) error { return errors.New("a Python agent needs Linux, macOS or WSL") }

func killGroup(*os.Process) {}
