package producer

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func shell(command string) *exec.Cmd {
	cmd := exec.Command("cmd.exe")
	// cmd.exe has its own rules for quotes. A group of its own keeps Ctrl-C from it.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + command + `"`, CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return cmd
}

// terminate kills the shell and its children.
func terminate(shell *os.Process, ended <-chan struct{}) {
	select {
	case <-ended: // its id may be another process's by now
		return
	default:
	}
	_ = exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(shell.Pid)).Run()
	_ = shell.Kill()
	<-ended
}
