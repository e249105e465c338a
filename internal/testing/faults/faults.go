// Package faults injects one fault into a sequence of calls, for tests.
package faults

import (
	"net"
	"sync"
	"syscall"
)

// Mode is what goes wrong.
type Mode string

// The modes.
const (
	// Fail makes the call fail without effect.
	Fail Mode = "fail"
	// LoseReply makes the call take effect, and then fail.
	LoseReply Mode = "lose-reply"
	// Die makes the call take effect, and then it and every later one fail, as if the process had
	// been killed on the spot.
	Die Mode = "die"
)

// ErrInjected is the error of a faulty call. It looks like a connection that broke.
var ErrInjected error = &net.OpError{Op: "injected fault", Net: "tcp", Err: syscall.ECONNRESET}

// Injector counts calls, and breaks one. The zero value and nil break none.
type Injector struct {
	// At is the number of the call to break, from 1.
	At   int
	Mode Mode

	mu    sync.Mutex
	calls []string
}

// Call runs do, unless the fault prevents it. op names the call in a test's output.
func (in *Injector) Call(op string, do func() error) error {
	if in == nil {
		return do()
	}
	in.mu.Lock()
	in.calls = append(in.calls, op)
	n := len(in.calls)
	in.mu.Unlock()
	switch {
	case n == in.At && in.Mode != Fail:
		_ = do() // whatever it answers is lost
		return ErrInjected
	case n == in.At, n > in.At && in.Mode == Die:
		return ErrInjected
	}
	return do()
}

// Calls returns the names of the calls so far.
func (in *Injector) Calls() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.calls[:len(in.calls):len(in.calls)]
}
