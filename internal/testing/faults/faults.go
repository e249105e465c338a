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
	// At is the number of the call to break, from 1. With a Kind, only calls of that [Kind] count.
	At   int
	Kind string
	Mode Mode

	mu      sync.Mutex
	calls   []string
	counted int
}

// Call runs do, unless the fault prevents it. op is the call's name, or its SQL.
func (in *Injector) Call(op string, do func() error) error {
	if in == nil {
		return do()
	}
	hit, later := in.count(op)
	switch {
	case hit && in.Mode != Fail:
		_ = do() // whatever it answers is lost
		return ErrInjected
	case hit, later && in.Mode == Die:
		return ErrInjected
	}
	return do()
}

// count reports whether this is the call to break, or a later one.
func (in *Injector) count(op string) (hit, later bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.calls = append(in.calls, op)
	if in.counted >= in.At {
		return false, true
	}
	if in.Kind == "" || in.Kind == Kind(op) {
		in.counted++
	}
	return in.counted == in.At, false
}

// Fired reports whether the call to break has come.
func (in *Injector) Fired() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.At > 0 && in.counted == in.At
}

// Calls returns the names of the calls so far.
func (in *Injector) Calls() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.calls[:len(in.calls):len(in.calls)]
}
