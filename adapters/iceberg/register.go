package iceberg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Register implements driver.Registrar.
func (l *warehouse) Register(ctx context.Context, name driver.Name, file string) (driver.Name, driver.Update, error) {
	name, err := l.Resolve(ctx, name)
	if object.Except(err, catalog.ErrOthersTables) != nil {
		return name, nil, err
	}
	update, err := l.registration(ctx, name, file)
	return name, update, err
}

func (l *warehouse) registration(ctx context.Context, name driver.Name, file string) (driver.Update, error) {
	registrar, ok := l.catalog.(catalog.Registrar)
	if !ok {
		return nil, errs.Unsupported("the catalog %s cannot register a table", l.address)
	}
	t, err := l.candidate(ctx, name, file)
	if err != nil {
		return nil, err
	}
	if err := t.checkUnregistered(ctx); err != nil {
		return nil, err
	}
	if err := t.checkNewest(ctx); err != nil {
		return nil, err
	}
	step := fmt.Sprintf("Register %s, whose files stay in %s.", name, t.state.Location)
	return &driver.Action{On: t, Effect: driver.Effect{Steps: []string{step}}, Do: func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		return t.register(ctx, registrar)
	}}, nil
}

// candidate returns the table that has this metadata file.
func (l *warehouse) candidate(ctx context.Context, name driver.Name, file string) (*table, error) {
	if err := errs.NoLogin(file); err != nil {
		return nil, err
	}
	if objstore.IsLocal(file) {
		file = objstore.Canonical(file)
		if strings.HasPrefix(file, "/") && !strings.ContainsAny(file, "?#") {
			file = "file://" + file
		}
	}
	meta, err := catalog.ReadMetadata(ctx, l.store, file)
	if err != nil && errs.Typed(err).Kind == nil {
		return nil, errs.Hint(errs.Validation("%s is not the metadata file of an Iceberg table: %w", shown(file), err),
			"Give the newest file in the table's folder metadata whose name ends in .metadata.json.")
	}
	if err != nil {
		return nil, err
	}
	folder := file[:max(strings.LastIndex(file, "/"), 0)]
	written := func(in string) bool {
		return in != "" && (objstore.Same(folder, in) || sameFile(objstore.Canonical(folder), objstore.Canonical(in)))
	}
	if !written(catalog.MetadataFolder(meta)) && !written(objstore.Join(meta.Location(), "metadata")) && !written(meta.Properties()[catalog.FolderProperty]) {
		return nil, errs.Hint(errs.Config("%s was copied or moved: its table has its files in %s", shown(file), shown(meta.Location())),
			"Iceberg records absolute paths. Put the table back there, and register the file in that place.")
	}
	t, err := l.tableAt(ctx, name, catalog.Version{Metadata: meta, Location: file}, manifest.NewReader(l.store))
	if err != nil {
		return nil, err
	}
	_, err = t.manifests.List(ctx, t.current())
	return t, t.named(err)
}

// checkUnregistered refuses a name that is taken, and a second name for a table: dropping one would
// delete the files of the other.
func (t *table) checkUnregistered(ctx context.Context) error {
	l := t.lake
	now, err := l.catalog.Load(ctx, t.name)
	if errors.Is(err, catalog.ErrOthersTables) && l.bucket == nil {
		return nil // The catalog is new.
	}
	if object.Except(err, catalog.ErrOthersTables) != nil {
		return err
	}
	if now.Metadata != nil {
		return t.taken()
	}
	twice := errs.Hint(errs.New(lakeql.ErrConflict, "the catalog already has the table in %s, under another name", t.state.Location),
		"`lakeql describe` shows the location of a table.")
	pointers, err := l.catalog.Pointers(ctx)
	if err != nil {
		return err
	}
	same := func(pointer string) bool {
		return objstore.Same(pointer, t.pointer) || homeOf(pointer) == objstore.Canonical(t.location())
	}
	if slices.ContainsFunc(pointers, same) {
		return twice
	}
	if l.bucket == nil {
		return nil
	}
	names, err := l.Tables(ctx, "")
	if err != nil {
		return object.Except(err, catalog.ErrOthersTables)
	}
	_, err = object.Map(ctx, names, func(ctx context.Context, name driver.Name) (any, error) {
		other, err := l.catalog.Load(ctx, name)
		if other.Metadata != nil && other.Metadata.TableUUID() == t.meta.TableUUID() {
			return nil, twice
		}
		return nil, err
	})
	return err
}

func (t *table) taken() error {
	return errs.Hint(errs.New(lakeql.ErrConflict, "table %s already exists", t.name), "Choose another name.")
}

// checkNewest refuses a version that lakeql is known to have committed over: the rows of those commits would be lost.
func (t *table) checkNewest(ctx context.Context) error {
	seen, err := t.witness(ctx)
	if err != nil || seen == nil || t.checkCurrent(ctx, seen) == nil {
		return err
	}
	return errs.Hint(errs.New(lakeql.ErrConflict, "the table has newer commits than %s", shown(t.pointer)),
		"Register %s. `lakeql rollback` then goes back, if you want that.", shown(seen.Metadata))
}

func (t *table) register(ctx context.Context, registrar catalog.Registrar) error {
	if err := t.adopt(ctx); err != nil {
		return err
	}
	err := registrar.Register(ctx, t.name, t.version())
	if err == nil || errors.Is(err, catalog.ErrRefused) {
		return err
	}
	now, reloadErr := t.reload(context.WithoutCancel(ctx))
	switch {
	case reloadErr == nil && now.is(t):
		return now.Recover(ctx, false)
	case errors.Is(err, driver.ErrLost):
		return t.taken()
	case reloadErr != nil && errs.Typed(err).Kind != nil && !errors.Is(err, lakeql.ErrConfig):
		return errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "cannot tell whether table %s was registered: %w", t.name, err), "Run it again.")
	}
	return err
}

// adoptionFile holds the path of the folder whose catalog.db a table from another lake was registered
// in. That tells the table from one in a copy of a lake. It is a stored format, whose version is in its name.
func (t *table) adoptionFile() string {
	return objstore.Join(t.lake.config.Location, ".lakeql-registered-v1", t.meta.TableUUID().String())
}

func (t *table) adopt(ctx context.Context) error {
	if origin, _ := t.origin(); origin == "" || t.lake.bucket != nil {
		return nil
	}
	return t.lake.store.Put(ctx, t.adoptionFile(), []byte(t.lake.config.Location))
}

func (t *table) adopted() bool {
	lake, err := os.ReadFile(t.adoptionFile())
	return err == nil && sameFile(string(lake), t.lake.config.Location)
}
