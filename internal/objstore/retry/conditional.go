package retry

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/storage"
)

type conditional struct {
	store
	inner storage.Conditional
}

func (c conditional) Read(ctx context.Context, at string) (data []byte, version string, err error) {
	err = Run(ctx, func() (err error) {
		data, version, err = c.inner.Read(ctx, at)
		return err
	})
	return data, version, err
}

// PutIf may report that the condition failed because its own earlier try, whose reply was lost, succeeded.
func (c conditional) PutIf(ctx context.Context, at string, data []byte, version string) error {
	return Run(ctx, func() error { return c.inner.PutIf(ctx, at, data, version) })
}

func (c conditional) Folders(ctx context.Context, folder string) ([]string, error) {
	return Do(ctx, func() ([]string, error) { return c.inner.Folders(ctx, folder) })
}
