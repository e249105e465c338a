package load

import (
	"context"
	"fmt"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// newFiles returns the input without the files in the table's ledger, or nil if that leaves none.
func (r *run) newFiles(ctx context.Context, table Table) (rows.Source, error) {
	source, ok := r.input.(rows.FileSource)
	if !ok {
		return nil, errs.Config("--new-files-only needs files, folders or s3:// URLs")
	}
	files, err := source.List(ctx)
	if err != nil {
		return nil, err
	}
	var ledger map[string]rows.File
	if table.State().Exists {
		if ledger, err = table.Ledger(ctx); err != nil {
			return nil, err
		}
	}
	r.result.ChangedFiles = nil
	var fresh []rows.File
	for _, file := range files {
		loaded, ok := ledger[file.Location]
		if !ok {
			fresh = append(fresh, file)
			continue
		}
		changed, err := r.changed(ctx, source, file, loaded)
		if err != nil {
			return nil, err
		}
		if changed {
			r.result.ChangedFiles = append(r.result.ChangedFiles, file.Location)
			r.notices.add(fmt.Sprintf("%s has changed since it was loaded, and was not loaded again", file.Location))
		}
	}
	if len(fresh) == 0 {
		return nil, nil
	}
	return source.Only(fresh), nil
}

// changed reads a file only if it was written again at the same size.
func (r *run) changed(ctx context.Context, source rows.FileSource, file, loaded rows.File) (bool, error) {
	if file.Size != loaded.Size || file.Version == loaded.Version {
		return file.Size != loaded.Size, nil
	}
	reader, err := source.Only([]rows.File{file}).Open(ctx, rows.Options{
		Workers: 1, Memory: r.Memory / inputShare, Notice: func(string) {}, Progress: func(int64) {},
	})
	if err != nil {
		return isRefusal(err), ignoreRefusal(err)
	}
	defer closeInput(reader)
	if _, err := reader.Digest(ctx); err != nil {
		return false, err
	}
	return reader.(rows.FileReader).Files()[0].Digest != loaded.Digest, nil
}

// withLocations tells a new file from a loaded one with the same bytes. Under that one's id it would
// be skipped and stay out of the ledger, only to be loaded along with the next new file.
func withLocations(digest string, files []rows.File) string {
	parts := []string{digest}
	for _, file := range files {
		parts = append(parts, file.Location)
	}
	return digestOf(parts...)
}

// unledgered makes a load start again if a racing one has taken some of its new files.
func unledgered(ctx context.Context, current Table, receipts []Receipt) error {
	for _, receipt := range receipts {
		if len(receipt.Files) == 0 || !current.State().Exists {
			continue
		}
		ledger, err := current.Ledger(ctx)
		if err != nil {
			return err
		}
		for _, file := range receipt.Files {
			if _, ok := ledger[file.Location]; ok {
				return ErrStale
			}
		}
	}
	return nil
}
