// Package condition is the small part of SQL that says which rows are meant.
package condition

// Condition is a parsed one.
type Condition struct{}
