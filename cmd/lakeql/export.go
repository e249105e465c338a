package main

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"os"
	"path"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/klauspost/compress/zstd"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/storage"
)

var formatsByEnding = map[string]display.Format{
	".csv": display.CSV, ".jsonl": display.JSONL, ".ndjson": display.JSONL, ".parquet": display.Parquet,
	".arrow": display.Arrow, ".feather": display.Arrow, ".arrows": display.Arrow,
}

var compressors = map[string]func(io.Writer) (io.WriteCloser, error){
	".gz":  func(to io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(to), nil },
	".zst": func(to io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(to) },
}

// export is the file of --to. It appears whole, or not at all.
type export struct {
	rows     display.Rows
	store    storage.Store
	at       string
	compress func(io.Writer) (io.WriteCloser, error)
}

func (a *app) newExport() (*export, error) {
	settings, err := config.Resolve(a.settings, "")
	if err != nil {
		return nil, err
	}
	name := strings.ToLower(a.rows.File)
	e := &export{rows: a.rows, at: a.rows.File, compress: compressors[path.Ext(name)]}
	if e.compress != nil {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	e.rows.Format = cmp.Or(e.rows.Format, formatsByEnding[path.Ext(name)])
	if e.rows.Format == display.Arrow && path.Ext(name) != ".arrows" {
		e.rows.Format = display.ArrowFile
	}
	if err := checkExport(e.at, settings); err != nil {
		return nil, err
	}
	if e.rows.Format == "" {
		return nil, errs.Hint(errs.Config("the name of --to %s does not tell a format", e.at), "End it in .csv, .jsonl, .parquet or .arrow, or add --output.")
	}
	if objstore.IsLocal(e.at) {
		e.at = resolve(e.at)
	}
	e.store, err = objstore.New(settings.Storage)
	return e, err
}

// checkExport refuses what a new file must not take the place of.
func checkExport(at string, settings *config.Settings) error {
	stat, err := os.Stat(objstore.Canonical(at))
	if at == "-" || strings.HasSuffix(at, "/") || err == nil && !stat.Mode().IsRegular() || strings.HasPrefix(objstore.Canonical(at), "/dev/std") {
		return errs.Hint(errs.Config("--to %s is no plain file", at), "Name a file, or leave --to out to print the rows.")
	}
	if isCatalog(at, settings) {
		return errs.Hint(errs.Config("--to %s is the lake's catalog", at), "Name another file.")
	}
	return nil
}

// write returns the number of rows. A dry run only counts them.
func (e *export) write(ctx context.Context, reader array.RecordReader, dryRun bool) (count int64, err error) {
	reader.Retain()
	counted := batch.Map(reader, reader.Schema(), func(record arrow.RecordBatch) (arrow.RecordBatch, error) {
		count += record.NumRows()
		return record, nil
	})
	defer counted.Release()
	if dryRun {
		err = e.encode(ctx, counted, io.Discard)
	} else {
		err = e.save(ctx, counted)
	}
	if e.rows.Limit != nil {
		count = min(count, *e.rows.Limit)
	}
	return count, err
}

func (e *export) save(ctx context.Context, reader array.RecordReader) error {
	file, err := e.create(ctx)
	if err != nil {
		return err
	}
	defer file.Abort() //nolint:errcheck // it does nothing after Close, and the first failure is the one to report
	buffered := bufio.NewWriterSize(file, 1<<20)
	if err := e.encode(ctx, reader, buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.Close()
}

func (e *export) create(ctx context.Context) (storage.Writer, error) {
	if objstore.IsLocal(e.at) {
		return createLocal(e.at)
	}
	return e.store.Create(ctx, e.at)
}

func (e *export) encode(ctx context.Context, reader array.RecordReader, to io.Writer) error {
	rows := e.rows
	rows.To = to
	if e.compress == nil {
		return rows.Write(ctx, reader)
	}
	compressed, err := e.compress(to)
	if err != nil {
		return err
	}
	rows.To = compressed
	return cmp.Or(rows.Write(ctx, reader), compressed.Close())
}

func (a *app) printExported(count int64) {
	to := redact(a.rows.File)
	switch {
	case a.json:
		a.printJSON(struct {
			To     string `json:"to"`
			Rows   int64  `json:"rows_written"`
			DryRun bool   `json:"dry_run"`
		}{to, count, a.dryRun})
	case a.dryRun:
		a.say("Dry run; nothing changed. It would write %s to %s.", errs.Rows(count), to)
	default:
		a.say("Wrote %s to %s.", errs.Rows(count), to)
	}
}
