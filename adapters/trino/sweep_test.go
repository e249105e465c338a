package trino

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"
	"testing"

	"github.com/lakeqlgo/lakeql-go/internal/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/faults"
	"github.com/lakeqlgo/lakeql-go/internal/source"
	"github.com/lakeqlgo/lakeql-go/internal/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

func TestSweepInsert(t *testing.T) {
	newRig(t, "iceberg", func(_ *testing.T, c *Config) { c.BatchSize = 2 }).sweep(1, false)
}

func TestSweepHiveInsert(t *testing.T) { newRig(t, "hive").sweep(1, false) }

func TestSweepHiveFiles(t *testing.T) { newRig(t, "hive", withFiles).sweep(2, true) }

// sweep tries so many fault points of each scenario, and all of them in a soak.
func (r *rig) sweep(sample int, mixed bool) {
	if testenv.Soak() {
		sample = 0
	}
	config := conformance.SweepConfig{Sample: sample, Seed: 1, Mixed: mixed, Open: func(_ *testing.T, injector *faults.Injector) source.Source {
		s := r.reopen()
		s.client.Intercept = func(statement string, do func() error) error {
			return injector.Call(statement[:min(len(statement), 90)], do)
		}
		if s.store != nil {
			s.store = faultyStore{s.store, injector}
		}
		return s
	}}
	conformance.Sweep(r.t, conformance.Target{Source: r.Source, Schema: r.settings.Schema, Read: r.readAcrossTheGap}, config)
}

// readAcrossTheGap reads a table. A writer that dies between two renames leaves it missing, as the
// capabilities say; its rows must then be whole under the other name.
func (r *rig) readAcrossTheGap(ctx context.Context, schema, table string) ([]conformance.Row, error) {
	read := conformance.SQLReader(r.db, r.settings.Catalog+".")
	rows, err := read(ctx, schema, table)
	if errors.Is(err, lakeql.ErrNotFound) && r.settings.Catalog == "hive" && strings.HasPrefix(table, "full_load") {
		if aside := r.query(`SHOW TABLES FROM ~ LIKE '\_lakeql\_old%' ESCAPE '\'`); len(aside) == 1 {
			return read(ctx, schema, aside[0])
		}
	}
	return rows, err
}

// faultyStore sends each call that a load makes through an injector.
type faultyStore struct {
	storage.Store
	injector *faults.Injector
}

func through[T any](s faultyStore, op string, do func() (T, error)) (value T, err error) {
	err = s.injector.Call(op, func() (err error) {
		value, err = do()
		return err
	})
	return value, err
}

func (s faultyStore) Put(ctx context.Context, location string, data []byte) error {
	return s.injector.Call("put", func() error { return s.Store.Put(ctx, location, data) })
}

func (s faultyStore) Delete(ctx context.Context, locations ...string) error {
	return s.injector.Call("delete", func() error { return s.Store.Delete(ctx, locations...) })
}

func (s faultyStore) Get(ctx context.Context, location string) (io.ReadCloser, error) {
	return through(s, "get", func() (io.ReadCloser, error) { return s.Store.Get(ctx, location) })
}

func (s faultyStore) Open(ctx context.Context, location string) (storage.Object, error) {
	return through(s, "open", func() (storage.Object, error) { return s.Store.Open(ctx, location) })
}

func (s faultyStore) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	if err := s.injector.Call("list", func() error { return nil }); err != nil {
		return func(yield func(storage.Info, error) bool) { yield(storage.Info{}, err) }
	}
	return s.Store.List(ctx, folder)
}

func (s faultyStore) Create(ctx context.Context, location string) (storage.Writer, error) {
	writer, err := s.Store.Create(ctx, location)
	return faultyWriter{writer, s.injector}, err
}

type faultyWriter struct {
	storage.Writer
	injector *faults.Injector
}

func (w faultyWriter) Close() error { return w.injector.Call("upload", w.Writer.Close) }
