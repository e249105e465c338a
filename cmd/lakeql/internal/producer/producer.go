// Package producer runs the shell command of load --exec, and reads what it prints.
package producer

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/pipe"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Producer is a command's output, which ends with io.EOF only if the command exits with 0. The first
// Read starts the command. No error quotes it, as it may hold a password.
type Producer struct {
	ctx context.Context
	cmd *exec.Cmd

	start, stop sync.Once
	// output stays nil if the command does not start.
	output  *os.File
	stopped atomic.Bool
	// ended is closed once err says how the output ends.
	ended chan struct{}
	err   error
}

// New returns the output of command. Reads end when ctx does. The caller must call Stop.
func New(ctx context.Context, command string) *Producer {
	return &Producer{ctx: ctx, cmd: shell(command), ended: make(chan struct{})}
}

func (p *Producer) run() {
	output, input, err := os.Pipe()
	if err == nil {
		defer input.Close()
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = os.Stdin, input, os.Stderr
		err = p.cmd.Start()
	}
	if err != nil {
		_ = output.Close()
		p.end(errs.New(nil, "cannot start the command of --exec: %w", err))
		return
	}
	p.output = output
	context.AfterFunc(p.ctx, func() {
		p.Stop()
		_ = output.Close()
	})
	go func() {
		err := p.cmd.Wait()
		p.end(p.outcome(err))
		if err != nil {
			p.Stop() // A child that outlives the shell would hold the output open.
		}
	}()
}

func (p *Producer) end(err error) {
	p.err = err
	close(p.ended)
}

func (p *Producer) outcome(err error) error {
	const brokenPipe = 141
	switch {
	case p.stopped.Load():
		return pipe.ErrStopped
	case err == nil:
		return io.EOF
	}
	failure := errs.New(nil, "the command of --exec failed: %w", err)
	if p.cmd.ProcessState.ExitCode() == brokenPipe {
		failure.Hint = "One of its steps stopped reading, as head does. If that is meant, start the command with `set +o pipefail;`."
	}
	return failure
}

// Read implements io.Reader.
func (p *Producer) Read(data []byte) (int, error) {
	p.start.Do(p.run)
	if p.output == nil {
		return 0, p.err
	}
	n, err := p.output.Read(data)
	if errors.Is(err, io.EOF) {
		<-p.ended
		err = p.err
	}
	if p.ctx.Err() != nil {
		return 0, errs.New(lakeql.ErrCancelled, "interrupted: %w", p.ctx.Err())
	}
	return n, err
}

// Stop ends the command and its children, and waits for that. What they printed can still be read,
// and ends with [pipe.ErrStopped] if the command was running.
func (p *Producer) Stop() {
	p.start.Do(func() { p.end(pipe.ErrStopped) })
	p.stop.Do(func() {
		p.stopped.Store(true)
		if p.output != nil {
			terminate(p.cmd.Process, p.ended)
		}
	})
}

// Whole returns the output with its last byte held back until the command has exited with 0. So the
// reader of a format that marks its own end, as Arrow does, cannot finish before that.
func (p *Producer) Whole() io.Reader { return heldBack{bufio.NewReaderSize(p, 64<<10)} }

type heldBack struct{ ahead *bufio.Reader }

func (h heldBack) Read(data []byte) (int, error) {
	_, err := h.ahead.Peek(2)
	switch {
	case err == nil:
		return h.ahead.Read(data[:min(len(data), h.ahead.Buffered()-1)])
	case errors.Is(err, io.EOF):
		return h.ahead.Read(data)
	}
	return 0, err
}
