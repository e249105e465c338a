package driver

// Shaping is how a table's inputs are shaped. Its JSON is a stored format.
type Shaping struct {
	Version int `json:"version"`
}
