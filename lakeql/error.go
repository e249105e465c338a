package lakeql

import "errors"

// The kinds of error, for [errors.Is]. After any but ErrOutcomeUnknown, the rows are as they were.
var (
	// ErrValidation means that the input was refused.
	ErrValidation = errors.New("input refused")
	// ErrConfig means that an option or a setting is wrong.
	ErrConfig = errors.New("wrong settings")
	// ErrUnsupported means that the source lacks a needed capability.
	ErrUnsupported = errors.New("not supported")
	// ErrNotFound means that there is no such table, snapshot or staged load.
	ErrNotFound = errors.New("not found")
	// ErrAuth means that credentials are missing or were refused.
	ErrAuth = errors.New("not authorised")
	// ErrQuery means that a server refused or failed a statement.
	ErrQuery = errors.New("query failed")
	// ErrNetwork means that a server could not be reached.
	ErrNetwork = errors.New("network failure")
	// ErrTimeout means that a deadline passed.
	ErrTimeout = errors.New("timed out")
	// ErrCancelled means that the context was cancelled.
	ErrCancelled = errors.New("cancelled")
	// ErrConflict means that other writers kept the change from committing.
	ErrConflict = errors.New("conflict")
	// ErrOutcomeUnknown means that the load may have committed, in whole or in part. Repeating it
	// with [Error.LoadID] settles it.
	ErrOutcomeUnknown = errors.New("outcome unknown")
)

// Error is the error that sources return, for [errors.As]. It holds no secret.
type Error struct {
	// Kind is one of this package's Err values, or nil for any other failure, such as a full disk.
	Kind error
	// Message says what went wrong, and where.
	Message string
	// Hint says what to do about it, in whole sentences.
	Hint string
	// Option is the field that the error is about, or else the first that its hint suggests, as the
	// text spells it: "Load.AllowEmpty", or "Options.DateFormat" of package input. It may be empty.
	Option string
	// LoadID is the id of the load that failed.
	LoadID string
	// Row is the bad row that failed the load, if one did.
	Row *BadRow
	// Cause is the error underneath, if any. Message includes its text.
	Cause error
}

// Error returns the message, and the hint on a second line.
func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + "\n" + e.Hint
}

// Is reports whether target is the error's kind.
func (e *Error) Is(target error) bool { return e.Kind != nil && target == e.Kind }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// BadRow is a row with a value that does not fit its column or breaks a validation.
type BadRow struct {
	File string `json:"file"`
	// Line counts from 1. In an input that has no lines it counts rows.
	Line int64 `json:"line"`
	// Column and Value are empty when the row as a whole is wrong.
	Column string `json:"column,omitempty"`
	Value  string `json:"value,omitempty"`
	Reason string `json:"reason"`
}
