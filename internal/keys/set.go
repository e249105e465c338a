// Package keys compares the keys of a load, exactly and in bounded memory.
package keys

// Set is the distinct keys of an input.
type Set struct{}
