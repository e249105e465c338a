package journal

import "context"

// Newest returns the entry of the last load that was not rolled back, or nil.
func (j *Journal) Newest(ctx context.Context) (*Entry, error) { return j.search(ctx, nil, j.counts) }

// KeySetter returns the entry of the last load that stored a key, or nil. A rollback leaves the key.
func (j *Journal) KeySetter(ctx context.Context) (*Entry, error) {
	return j.search(ctx, []byte(`"key":[`), func(e Entry) bool { return len(e.Key) > 0 })
}
