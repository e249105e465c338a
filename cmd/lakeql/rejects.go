package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/rejects"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// openRejects refuses a location that is an input or the catalog, or would become one.
func openRejects(ctx context.Context, at string, inputs []string, settings *config.Settings) (*rejects.File, error) {
	for _, input := range inputs {
		if reaches(input, at) {
			return nil, errs.Hint(errs.Config("--rejects %s is part of the input %s", at, input), "Name a file outside the input.")
		}
	}
	if isCatalog(at, settings) {
		return nil, errs.Hint(errs.Config("--rejects %s is the lake's catalog", at), "Name another file.")
	}
	return rejects.Open(ctx, at, settings.Storage, func(to string) { notify("the earlier rejects are now in " + to) })
}

// isCatalog reports whether a location is the lake's SQLite catalog, or its -wal or -shm.
func isCatalog(at string, settings *config.Settings) bool {
	lake := cmp.Or(settings.Lake, settings).Iceberg
	catalog, isFile := strings.CutPrefix(cmp.Or(lake.Catalog, "sqlite:"+objstore.Join(lake.Location, "catalog.db")), "sqlite:")
	return isFile && strings.HasPrefix(resolve(at)+"-", resolve(catalog)+"-")
}

// reaches reports whether a file, a folder, a pattern or "-" takes in the file at a location.
func reaches(input, at string) bool {
	existing, _ := os.Stat(at)
	if input == "-" {
		stat, _ := os.Stdin.Stat()
		return os.SameFile(existing, stat) && stat.Mode().IsRegular()
	}
	matches, _ := filepath.Glob(input)
	for _, match := range append(matches, input) {
		stat, _ := os.Stat(match)
		if os.SameFile(existing, stat) && stat.Mode().IsRegular() {
			return true
		}
	}
	input = resolve(input)
	for at = resolve(at); strings.Contains(at, "/"); at = at[:strings.LastIndex(at, "/")] {
		if matched, _ := path.Match(input, at); matched || input == at {
			return true
		}
	}
	return false
}

// resolve spells a location without links, as far as it exists.
func resolve(at string) string {
	at = objstore.Canonical(at)
	if !objstore.IsLocal(at) || filepath.Dir(at) == filepath.Clean(at) {
		return at
	}
	if target, err := filepath.EvalSymlinks(at); err == nil {
		return filepath.ToSlash(target)
	}
	return objstore.Join(resolve(filepath.Dir(at)), filepath.Base(at))
}

// closeRejects leaves the file with this load's rejects or none. A retry of a load that has landed,
// and one that could not start, leave it as it is.
func closeRejects(file *rejects.File, result lakeql.Result, failure error) {
	if result.Status != lakeql.AlreadyLoaded && !errors.Is(failure, lakeql.ErrConfig) && !errors.Is(failure, lakeql.ErrCancelled) {
		if err := file.Clear(); err != nil {
			notify("the rejects file is that of an earlier load, and cannot be moved: " + err.Error())
		}
	}
	if err := file.Close(); err != nil {
		notify("cannot write the rejects: " + err.Error())
	}
}
