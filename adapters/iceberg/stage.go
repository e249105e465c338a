package iceberg

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// A staged load is a record file, and a table property that names it. So staging, publishing and
// discarding are commits, and of two that race, one sees the other. The property of a load for several
// tables is on the first, and starts with begunMark from the moment that table has the rows.
const (
	stagedPrefix = "lakeql.staged."
	begunMark    = "begun:"
)

func stagedKey(id string) string {
	hash := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s%x", stagedPrefix, hash[:16])
}

// stagedLoad and stagedPart are stored formats: fields may be added, and none may change its meaning.
type stagedLoad struct {
	CommitRecord driver.CommitRecord `json:"receipt"`
	Parts        []stagedPart        `json:"tables"`

	// value is that of the property, and location that of the record.
	value, location string
	begun           bool
}

type stagedPart struct {
	Table       uuid.UUID      `json:"table_uuid"`
	Remove      driver.Removal `json:"remove"`
	Add         bool           `json:"add"`
	Key         []string       `json:"key,omitempty"`
	ResetSchema bool           `json:"reset_schema,omitempty"`
	// Schema and Spec are those of the files. Fields with an id above LastColumnID were new.
	Schema       *ice.Schema       `json:"schema"`
	Spec         ice.PartitionSpec `json:"spec"`
	LastColumnID int               `json:"last_column_id"`
	// Manifest lists the files, if there are any.
	Manifest string `json:"manifest,omitempty"`
	Bytes    int64  `json:"bytes"`

	// columns are those of Schema.
	columns schema.Schema
}

func (p stagedPart) files(ctx context.Context, manifests *manifest.Reader) ([]manifest.File, error) {
	if p.Manifest == "" {
		return nil, nil
	}
	return manifests.Detached(ctx, p.Manifest, p.Spec.ID())
}

// locations returns the load's record and manifests, and its data files.
func (s *stagedLoad) locations(ctx context.Context, manifests *manifest.Reader) (own, data []string, err error) {
	own = []string{s.location}
	for _, p := range s.Parts {
		files, err := p.files(ctx, manifests)
		if err != nil {
			return nil, nil, err
		}
		if p.Manifest != "" {
			own, data = append(own, p.Manifest), append(data, manifest.Paths(files)...)
		}
	}
	return own, data, nil
}

func (t *table) stagedFolder() string { return objstore.Join(journal.Folder(t.meta), "staged") }

// staged returns the load that is staged under this property, or nil.
func (t *table) staged(ctx context.Context, key string) (*stagedLoad, error) {
	s := &stagedLoad{value: t.properties()[key]}
	if s.value == "" {
		return nil, nil
	}
	name, begun := strings.CutPrefix(s.value, begunMark)
	s.location, s.begun = objstore.Join(t.stagedFolder(), name), begun
	data, err := object.Read(ctx, t.lake.store, s.location)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, s); err != nil || len(s.Parts) == 0 {
		return nil, fmt.Errorf("the staged load %s is damaged: %w", s.location, cmp.Or(err, errors.New("it names no table")))
	}
	for i, p := range s.Parts {
		if s.Parts[i].columns, err = icetype.Columns(cmp.Or(p.Schema, ice.NewSchema(0))); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// allStaged returns the table's staged loads, oldest first.
func (t *table) allStaged(ctx context.Context) (all []*stagedLoad, err error) {
	for key := range t.properties() {
		if strings.HasPrefix(key, stagedPrefix) {
			s, err := t.staged(ctx, key)
			if err != nil {
				return nil, err
			}
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b *stagedLoad) int { return a.CommitRecord.LoadedAt.Compare(b.CommitRecord.LoadedAt) })
	return all, nil
}

func (s *stagedLoad) summary() driver.Staged {
	first := s.Parts[0]
	return driver.Staged{CommitRecord: s.CommitRecord, Key: first.Key, ResetSchema: first.ResetSchema, Bytes: first.Bytes, Begun: s.begun}
}

func (t *table) Staged(ctx context.Context, id string) (*driver.Staged, error) {
	s, err := readLatest(ctx, t, func(t *table) (*stagedLoad, error) { return t.staged(ctx, stagedKey(id)) })
	if s == nil {
		return nil, err
	}
	return new(s.summary()), nil
}

func (t *table) AllStaged(ctx context.Context) (all []driver.Staged, err error) {
	loads, err := readLatest(ctx, t, func(t *table) ([]*stagedLoad, error) { return t.allStaged(ctx) })
	for _, s := range loads {
		all = append(all, s.summary())
	}
	return all, err
}

// ReadStaged reads the files of the load's last table.
func (t *table) ReadStaged(ctx context.Context, id string, read driver.Read) (array.RecordReader, error) {
	s, err := t.staged(ctx, stagedKey(id))
	if s == nil {
		return nil, cmp.Or(err, driver.NotStaged(t.name, id))
	}
	last := s.Parts[len(s.Parts)-1]
	files, err := last.files(ctx, t.manifests)
	if err != nil {
		return nil, err
	}
	return t.read(ctx, files, last.columns, read)
}

func (w *write) Stage(ctx context.Context, commitRecord driver.CommitRecord) (driver.Committer, error) {
	record, name, err := w.describe(commitRecord)
	if err != nil {
		return nil, err
	}
	w.record, w.staging = record, newCommitter(w.parts[0].planned, func(context.Context, *table) (*edit, error) {
		return &edit{set: map[string]string{stagedKey(commitRecord.ID): name}}, nil
	})
	return w.staging, w.lake.put(ctx, record)
}

// describe returns the files that describe the write as a staged load, and the name of the first.
func (w *write) describe(commitRecord driver.CommitRecord) (files object.Batch, name string, err error) {
	s, files := stagedLoad{CommitRecord: commitRecord}, object.Batch{}
	for _, p := range w.parts {
		t, change := p.planned, p.change
		if t.meta == nil {
			return nil, "", errs.NoTable(t.name, t.state.Location)
		}
		staged := stagedPart{Table: t.meta.TableUUID(), Remove: change.Remove, Add: change.Add, Key: change.Key, ResetSchema: change.ResetSchema,
			Schema: icetype.Schema(0, p.layout.columns, ice.NewSchema(0)), Spec: p.layout.spec, LastColumnID: t.meta.LastColumnID(), Bytes: sizeOf(p.files)}
		if len(p.files) > 0 {
			staged.Manifest = objstore.Join(t.stagedFolder(), t.mark().NewName()+".avro")
			if files[staged.Manifest], _, err = manifest.Encode(p.shape, 0, staged.Manifest, manifest.Entries{Added: p.files}); err != nil {
				return nil, "", err
			}
		}
		s.Parts = append(s.Parts, staged)
	}
	name = w.parts[0].planned.mark().NewName() + ".json"
	files[objstore.Join(w.parts[0].planned.stagedFolder(), name)], err = json.Marshal(s)
	return files, name, err
}

func (t *table) Discard(id string) driver.Update {
	var own, data []string
	u := t.newUpdate(func(ctx context.Context, base *table) (*edit, error) {
		s, err := base.staged(ctx, stagedKey(id))
		if s == nil {
			return nil, cmp.Or(err, driver.NotStaged(t.name, id))
		}
		own, data, err = s.locations(ctx, base.manifests)
		if err != nil {
			return nil, err
		}
		if s.begun {
			if published, err := base.Find(ctx, id); published != nil || err != nil {
				return nil, cmp.Or(err, errs.Hint(errs.New(lakeql.ErrConflict, "the load %s is half published", errs.Quote(id)), "Publish it again to finish it."))
			}
			data = nil // The snapshot that was rolled back still has them.
		}
		return &edit{operation: "discard", rewrite: true, fence: true, unset: []string{stagedKey(id)}}, nil
	})
	u.unused = func() []string { return append(data, own...) }
	return u
}
