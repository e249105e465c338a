package config

import (
	"cmp"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// DefaultSource is the source that is used when none is named.
const DefaultSource = "default"

// Flags is what the command line and the LAKEQL_* variables say about the source. It beats the file.
type Flags struct {
	Config, Source             string
	Lake, Catalog, CatalogName string
	Schema                     string
	S3Endpoint, Storage        string
}

// Resolve returns the source that flags pick. The dataSource of an endpoint.json, if there is one,
// names it where the flags do not, and rules out the fall back to ./lake.
func Resolve(flags Flags, dataSource string) (*Settings, error) {
	s, err := pick(flags, dataSource)
	if err != nil {
		return nil, err
	}
	if err := s.override(flags); err != nil {
		return nil, err
	}
	s.share(flags)
	return s, errs.NoLogin(s.Iceberg.Location, s.Trino.Location)
}

func pick(flags Flags, dataSource string) (*Settings, error) {
	adHoc := &Settings{Type: Iceberg}
	// A folder brings its own catalog, and has nothing to take from a source that nobody named.
	if flags.Lake != "" && objstore.IsLocal(flags.Lake) && flags.Source == "" && flags.Config == "" {
		return adHoc, nil
	}
	f, err := readFile(flags.Config)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(flags.Source, dataSource, DefaultSource)
	if flags.Lake != "" && flags.Source == "" {
		if !f.has(name) {
			return adHoc, nil
		}
		if s, err := f.decode(name, true); err == nil && s.Type != Iceberg {
			return adHoc, nil
		}
	}
	switch {
	case f.has(name):
		return f.source(name)
	case f != nil:
		return nil, errs.Hint(errs.Config("%s has no source %s", f.path, errs.Quote(name)),
			"Pick one of its sources with --source (%s), or a lake with --lake.", cmp.Or(strings.Join(f.names(), ", "), "it has none"))
	case dataSource != "" && flags.Source == "":
		return nil, errs.Hint(errs.Config("the endpoint's source %s is not configured", errs.Quote(name)),
			"Describe it in %s or a file given by --config, or name a lake with --lake.", defaultFile)
	case flags.Source != "" && (name != DefaultSource || dataSource != ""):
		return nil, errs.Hint(errs.Config("no source %s, as there is no %s in this folder", errs.Quote(name), defaultFile),
			"Name the file with --config.")
	}
	adHoc.Iceberg.Location = "lake"
	return adHoc, nil
}

func (s *Settings) override(flags Flags) error {
	if s.Type == Iceberg {
		if flags.Lake != "" && objstore.IsLocal(flags.Lake) {
			// Tables in a local folder must not end up in the catalog of the lake that it replaces.
			s.Iceberg.Catalog, s.Iceberg.CatalogName = "", ""
		}
		s.Iceberg.Location = cmp.Or(flags.Lake, s.Iceberg.Location)
		s.Iceberg.Catalog = cmp.Or(flags.Catalog, s.Iceberg.Catalog)
		s.Iceberg.CatalogName = cmp.Or(flags.CatalogName, s.Iceberg.CatalogName)
		return nil
	}
	for flag, given := range map[string]bool{
		"--lake":         flags.Lake != "",
		"--catalog-name": flags.CatalogName != "",
		// A URL is for a lake, and may hold a password. The lake behind a Trino source is that of one catalog only.
		"--catalog": flags.Catalog != "" && (s.Type == Postgres || s.Type == MySQL || strings.Contains(flags.Catalog, ":") || s.Lake != nil && flags.Catalog != s.Trino.Catalog),
	} {
		if given {
			return errs.Config("%s does not apply to the %s source %s", flag, s.Type, errs.Quote(s.Name))
		}
	}
	s.Trino.Catalog = cmp.Or(flags.Catalog, s.Trino.Catalog)
	s.Fabric.Catalog = cmp.Or(flags.Catalog, s.Fabric.Catalog)
	return nil
}

// share hands the settings that all types have to each adapter's Config.
func (s *Settings) share(flags Flags) {
	s.Schema = cmp.Or(flags.Schema, s.Schema)
	s.Storage.Endpoint = cmp.Or(flags.S3Endpoint, s.Storage.Endpoint)
	s.Storage.Client = cmp.Or(storage.Client(flags.Storage), s.Storage.Client)
	s.Iceberg.Schema, s.Trino.Schema, s.Postgres.Schema, s.MySQL.Schema, s.Fabric.Schema = s.Schema, s.Schema, s.Schema, s.Schema, s.Schema
	s.Iceberg.Storage, s.Trino.Storage = s.Storage, s.Storage
	if s.Lake != nil {
		flags.Schema = s.Schema
		s.Lake.share(flags)
	}
}
