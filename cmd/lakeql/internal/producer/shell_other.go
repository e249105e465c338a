//go:build !windows

package producer

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// shell makes a pipeline fail if any of its steps does, where the machine has a shell that can.
func shell(command string) *exec.Cmd {
	cmd := exec.Command("bash", "-o", "pipefail", "-c", command)
	if cmd.Err != nil {
		cmd = exec.Command("/bin/sh", "-c", "(set -o pipefail) 2>/dev/null && set -o pipefail\n"+command)
	}
	// In a session of its own, the command is signalled together with its children. In a mere process
	// group, one that asked at the terminal would hang.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// terminate asks the shell's process group to end, and kills what is left of it after a while.
func terminate(shell *os.Process, ended <-chan struct{}) {
	const grace = 3 * time.Second
	deadline := time.Now().Add(grace)
	for err := syscall.Kill(-shell.Pid, syscall.SIGTERM); err == nil; err = syscall.Kill(-shell.Pid, 0) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(-shell.Pid, syscall.SIGKILL)
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	<-ended
}
