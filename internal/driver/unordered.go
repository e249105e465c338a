package driver

// Unorderer is a Table that gives some columns as text which does not sort as their values do, such as
// numbers that no decimal holds.
type Unorderer interface {
	// CheckOrder refuses to go by the order of such a column.
	CheckOrder(column string) error
}
