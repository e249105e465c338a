package config

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/storage"
)

const defaultFile = "lakeql.yaml"

// file is a lakeql.yaml whose keys have been checked.
type file struct {
	path    string
	sources map[string]yaml.Node
	// jobs and defaults are read by Jobs.
	jobs, defaults map[string]yaml.Node
}

// quotedInError is a piece of the file in a syntax error, such as a password that starts with *.
var quotedInError = regexp.MustCompile(` '[^']{2,}'`)

// readFile is like parseFile, but also returns nil for a file that has only jobs.
func readFile(path string) (*file, error) {
	f, err := parseFile(path)
	if f != nil && len(f.sources) == 0 && len(f.jobs) > 0 {
		return nil, err
	}
	return f, err
}

// parseFile reads path, or else lakeql.yaml in the working folder. With neither it returns nil.
func parseFile(path string) (*file, error) {
	f := &file{path: cmp.Or(path, defaultFile)}
	text, err := os.ReadFile(f.path)
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, errs.Config("cannot read the settings: %w", err)
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, errs.Config("%s: %s", f.path, quotedInError.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), ""))
	}
	if err := (decoder{file: f.path}).decode(&root, "top level", keys{"sources": &f.sources, "jobs": &f.jobs, "defaults": &f.defaults}); err != nil {
		return nil, err
	}
	for _, name := range f.names() {
		if _, err := f.decode(name, true); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *file) names() []string { return slices.Sorted(maps.Keys(f.sources)) }

func (f *file) has(name string) bool {
	return f != nil && slices.Contains(f.names(), name)
}

func (f *file) decode(name string, keysOnly bool) (*Settings, error) {
	node, path := new(f.sources[name]), "sources."+name
	d := decoder{file: f.path, keysOnly: keysOnly}
	entries, err := d.mapping(node, path)
	if err != nil {
		return nil, err
	}
	s := &Settings{Name: name, Type: entries["type"].Value, createTables: true}
	if s.keys() == nil {
		return nil, d.fail(node, path, errors.New("needs a type: iceberg, trino, postgres, mysql or fabric"))
	}
	return s, d.decode(node, path, s.keys())
}

// source returns the settings of one source, with its variables expanded.
func (f *file) source(name string) (*Settings, error) {
	s, err := f.decode(name, false)
	if err != nil {
		return nil, err
	}
	s.Trino.NoCreateTables = !s.createTables
	for _, path := range []*string{&s.Iceberg.Location, &s.Trino.Location, &s.Trino.CAFile, &s.Storage.SFTP.KeyFile, &s.Storage.SFTP.KnownHosts} {
		*path = f.beside(*path)
	}
	if path, ok := strings.CutPrefix(s.Iceberg.Catalog, "sqlite:"); ok {
		s.Iceberg.Catalog = "sqlite:" + f.beside(path)
	}
	if s.lakeName == "" {
		return s, nil
	}
	if lake, err := f.decode(s.lakeName, true); err != nil || lake.Type != Iceberg {
		return nil, errs.Config("%s: sources.%s.lake must name a source of type iceberg", f.path, name)
	}
	if s.Lake, err = f.source(s.lakeName); err != nil {
		return nil, err
	}
	s.Schema = cmp.Or(s.Schema, s.Lake.Schema)
	if s.Storage == (storage.Config{}) {
		s.Storage = s.Lake.Storage
	}
	return s, nil
}

// beside makes a relative path start at the file, so that it means the same from any folder.
func (f *file) beside(path string) string {
	if _, rest := location.Scheme(path); path == "" || rest != path || filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return path
	}
	return filepath.Join(filepath.Dir(f.path), path)
}
