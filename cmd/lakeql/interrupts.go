package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// interrupts turns Ctrl-C and SIGTERM into ever firmer requests: a stream commits what it holds,
// then the context ends and the command cleans up, and then the process is killed.
type interrupts struct {
	flush atomic.Pointer[chan struct{}]
}

func (i *interrupts) watch(parent context.Context) context.Context {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		for ctx.Err() == nil {
			<-signals
			if flush := i.flush.Swap(nil); flush != nil {
				close(*flush)
			} else {
				cancel()
			}
			// Wrappers such as timeout send one signal twice, which is not a firmer request.
			time.Sleep(time.Second)
			select {
			case <-signals:
			default:
			}
		}
		signal.Stop(signals)
	}()
	return ctx
}

// flushFirst returns a channel that the first signal closes, in place of ending the context.
func (i *interrupts) flushFirst() <-chan struct{} {
	flush := make(chan struct{})
	i.flush.Store(&flush)
	return flush
}

// stdin returns the standard input, with reads that end when ctx does.
func stdin(ctx context.Context) io.Reader {
	if stdinIsFile() {
		return os.Stdin
	}
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(errs.New(lakeql.ErrCancelled, "interrupted: %w", ctx.Err())) })
	go func() {
		_, err := io.CopyBuffer(w, struct{ io.Reader }{os.Stdin}, make([]byte, 1<<20))
		w.CloseWithError(err)
	}()
	return stdinCopy{r}
}

func stdinIsFile() bool {
	stat, err := os.Stdin.Stat()
	return err == nil && stat.Mode().IsRegular()
}

// stdinCopy lets a load see that its input comes from a pipe.
type stdinCopy struct{ io.Reader }

func (stdinCopy) Stat() (os.FileInfo, error) { return os.Stdin.Stat() }
