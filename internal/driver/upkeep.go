package driver

import "context"

// SelfKeeper is a Committer of a load into a table that looks after itself.
type SelfKeeper interface {
	// DueUpkeep follows the commit. It returns nil, or a bounded piece of work that leaves the rows as
	// they are, and holds no more than so many bytes.
	DueUpkeep(ctx context.Context, memory int64) (Update, error)
}
