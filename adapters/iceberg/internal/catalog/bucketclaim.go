package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"regexp"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/objstore/bucket"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// claimFile shows that a lake keeps its own catalog, and in which format.
const (
	claimFile = "_lakeql_catalog.json"
	claimText = `{"version":1}`
)

var (
	metadataFile = regexp.MustCompile(`\.metadata\.json(\.gz)?$`)
	// tablePart is a table's folder in a lake, and a file in one of its subfolders.
	tablePart = regexp.MustCompile(`^/((?:[^/]+/)?[^/]+)/(metadata|_lakeql)/[^/]+$`)
)

// readClaim returns the version of the claimFile's object, or "" if there is none.
func (b *Bucket) readClaim(ctx context.Context) (etag string, _ error) {
	data, etag, err := b.store.Read(ctx, objstore.Join(b.lake, claimFile))
	if err != nil {
		return "", object.Except(err, fs.ErrNotExist)
	}
	var claim struct{ Version int }
	if json.Unmarshal(data, &claim) != nil || claim.Version != 1 {
		return "", errs.Unsupported("the catalog in %s was written by a newer lakeql, or its %s is damaged", b.lake, claimFile)
	}
	return etag, nil
}

// checkOwn refuses to start a catalog over the tables of another: loads would start those tables
// again, with no memory of their ids.
func (b *Bucket) checkOwn(ctx context.Context) error {
	if b.own.Load() {
		return nil
	}
	etag, err := b.readClaim(ctx)
	if err == nil && etag == "" {
		err = b.refuseOthers(ctx)
	}
	if err == nil {
		b.own.Store(true)
	}
	return err
}

func (b *Bucket) refuseOthers(ctx context.Context) error {
	var ours string // the last table with lakeql's own files, which are listed before its metadata
	for file, err := range b.store.List(ctx, b.lake) {
		if err != nil {
			return err
		}
		part := tablePart.FindStringSubmatch(strings.TrimPrefix(file.Location, b.lake))
		switch {
		case part == nil:
		case part[2] == "_lakeql":
			ours = part[1]
		case metadataFile.MatchString(file.Location) && (part[1] != ours || VersionNumber(file.Location) == 0):
			// Another writer may have just started the catalog, and then this table.
			if etag, err := b.readClaim(ctx); err != nil || etag != "" {
				return err
			}
			return b.notOurs(file.Location)
		}
	}
	return nil
}

func (b *Bucket) notOurs(file string) error {
	return errs.Hint(othersTables("%s already holds tables of another catalog (%s)", b.lake, file),
		"Give that catalog as Config.Catalog, or choose another prefix. If it is lost, `lakeql register` takes its tables over.")
}

// claim comes before this process's first write. It refuses a store on which racing writers would
// overwrite each other.
func (b *Bucket) claim(ctx context.Context) error {
	if b.claimed.Load() {
		return nil
	}
	at := objstore.Join(b.lake, claimFile)
	etag, err := b.readClaim(ctx)
	if err != nil {
		return err
	}
	if etag == "" {
		err = b.found(ctx, at)
	} else {
		err = checkRefusals(ctx, b.store, at, []byte(claimText), etag)
	}
	if err == nil {
		b.claimed.Store(true)
	}
	return err
}

// found starts the catalog.
func (b *Bucket) found(ctx context.Context, at string) error {
	if err := b.checkOwn(ctx); err != nil {
		return err
	}
	err := b.store.PutIf(ctx, at, []byte(claimText), "")
	if errors.Is(err, fs.ErrExist) {
		return checkRefusals(ctx, b.store, at, []byte(claimText), otherVersion)
	}
	if err != nil {
		return unconditional(at, err)
	}
	err = b.CheckConditions(ctx, at)
	if errors.Is(err, lakeql.ErrUnsupported) {
		_ = b.store.Delete(ctx, at) // If it stays, the next load is refused all the same.
	}
	return err
}

// otherVersion stands for a version that is not known.
const otherVersion = "0x8D0000000000000"

// CheckConditions tries conditional writes on an object that nobody else writes, and leaves it as it was.
func (b *Bucket) CheckConditions(ctx context.Context, at string) error {
	store := b.store
	data, etag, err := store.Read(ctx, at)
	if err != nil {
		return err
	}
	if err := checkRefusals(ctx, store, at, data, etag); err != nil {
		return err
	}
	// A refusal may be that of a second try, after the reply to the first was lost.
	for range 2 {
		err = store.PutIf(ctx, at, data, etag)
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if _, etag, err = store.Read(ctx, at); err != nil {
			return err
		}
	}
	return unsafeStore(at, "refuses a write whose condition holds")
}

// checkRefusals makes two writes of an object's own data, each on a condition that does not hold.
func checkRefusals(ctx context.Context, store storage.Conditional, at string, data []byte, etag string) error {
	wrong := strings.TrimSuffix(etag, "0") + "1"
	if etag != "" && !strings.HasSuffix(etag, "0") {
		wrong = etag[:len(etag)-1] + "0"
	}
	_, err := object.Map(ctx, []string{"", wrong}, func(ctx context.Context, version string) (any, error) {
		err := store.PutIf(ctx, at, data, version)
		if err == nil {
			return nil, unsafeStore(at, "ignores the condition of a write (If-None-Match or If-Match)")
		}
		return nil, unconditional(at, object.Except(err, fs.ErrExist))
	})
	return err
}

// unconditional explains the error of a store that says it has no conditional writes.
func unconditional(at string, err error) error {
	refusal, refused := errors.AsType[*bucket.Refusal](err)
	if errors.Is(err, lakeql.ErrUnsupported) || refused && refusal.Status == http.StatusNotImplemented {
		return unsafeStore(at, "has no conditional writes")
	}
	return err
}

func unsafeStore(at, fault string) error {
	return errs.Hint(errs.Unsupported("the store of %s %s, so it cannot hold a catalog", at[:strings.LastIndex(at, "/")], fault),
		"Give Config.Catalog: sqlite:PATH, postgres://…, https://… (REST), thrift://… (Hive Metastore) or glue:.")
}
