package files

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/internal/input/arrowfile"
	"github.com/lakeqlgo/lakeql-go/internal/input/avrofile"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/input/delimited"
	"github.com/lakeqlgo/lakeql-go/internal/input/envelope"
	"github.com/lakeqlgo/lakeql-go/internal/input/format"
	"github.com/lakeqlgo/lakeql-go/internal/input/jsonfile"
	"github.com/lakeqlgo/lakeql-go/internal/input/parquetfile"
	"github.com/lakeqlgo/lakeql-go/internal/input/workbook"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// file is an entry that is open for one pass. It is either text or typed.
type file struct {
	index   int
	content *content
	// constants are those of its entry that it has no column for.
	constants constants

	text   *chunk.Text
	syntax chunk.Syntax
	// verbatim means that the text is the stored bytes. Only then can it have spans.
	verbatim bool
	spans    *spans
	// enveloped means that the text is only the records within the file's JSON.
	enveloped bool
	// header is nil for JSON.
	header []string
	keyed  keyed

	typed    format.File
	decoders func() rows.Decoder
	// scanned counts the bytes that the typed format has read.
	scanned atomic.Int64

	// parts counts those that have been taken.
	parts int
	// users counts the parts that still read the file, and one more until the last part is taken.
	users   atomic.Int32
	closers []func() error
	closing sync.Once
}

func (f *file) onClose(do func() error) { f.closers = append(f.closers, do) }

// close has no error to tell, as nothing was written.
func (f *file) close() {
	f.closing.Do(func() {
		for _, do := range slices.Backward(f.closers) {
			_ = do()
		}
	})
}

func (f *file) release() {
	if f.users.Add(-1) == 0 {
		f.close()
	}
}

// open opens an entry and reads its header. Its reads end with ctx.
func (r *reader) open(ctx context.Context, index int, e entry) (*file, error) {
	content, err := r.setup.openContent(ctx, e)
	if err != nil {
		return nil, err
	}
	return r.readHeader(ctx, index, e, content)
}

// readHeader is open for an entry whose content is open, which it takes over.
func (r *reader) readHeader(ctx context.Context, index int, e entry, content *content) (*file, error) {
	f := &file{index: index, content: content}
	f.users.Store(1)
	f.onClose(content.Close)
	err := r.openFormat(ctx, f, e)
	if err == nil && e.skip > 0 && f.text != nil && !f.enveloped {
		err = f.text.SkipTo(e.skip)
	}
	if err == nil && len(e.constants) > 0 {
		err = f.takeConstants(e.constants)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// takeConstants keeps those that the file has no column for: in JSON, no key in the first record. A
// file without columns gets none.
func (f *file) takeConstants(offered constants) (err error) {
	names, certain := f.names()
	filled := len(names) > 0
	if !certain {
		names, filled, err = jsonfile.FirstKeys(f.text)
	}
	if filled {
		f.constants = offered.without(names)
	}
	return err
}

func (r *reader) openFormat(ctx context.Context, f *file, e entry) error {
	kind, err := r.setup.kindIn(e, f.content)
	if err != nil {
		return err
	}
	switch kind {
	case parquetKind:
		return r.openTyped(ctx, f, e, parquetfile.Open)
	case arrowKind:
		return r.openTyped(ctx, f, e, arrowfile.Open)
	case avroKind:
		return r.openTyped(ctx, f, e, avrofile.Open)
	case workbookKind:
		return r.openSheet(ctx, f, e)
	}
	text := f.content.text(r.setup)
	f.enveloped = r.setup.Records != "" && (kind == jsonKind || kind == unknownKind)
	if f.enveloped {
		text, kind = envelope.Open(text, e.name, r.setup.Records, e.skip), jsonKind
	}
	f.text, f.verbatim = chunk.NewText(e.name, text), text == f.content.Reader && !f.content.compressed()
	defer func() { f.text.Line += e.shift }()
	if kind == jsonKind && !e.once { // its syntax keeps none of the text, and no read is left behind
		giveBack := f.text.Borrow()
		f.onClose(func() error { giveBack(); return nil })
	}
	head, err := f.text.Peek(tarBlock)
	if err != nil {
		return err
	}
	if isTar(head.Data) {
		return unlistedArchive(e.name)
	}
	if kind == jsonKind || kind == unknownKind && jsonStart.Match(head.Data) {
		if err := envelope.Suggest(f.text, r.options.Notice); err != nil {
			return err
		}
		f.syntax, err = jsonfile.Open(f.text)
		if e.skip > 0 && !f.enveloped && f.syntax == jsonfile.Array { // the array ended in the text that was loaded
			f.syntax = jsonfile.Pretty
		}
		return err
	}
	if e.pipe {
		if err := f.text.RequireLineEnd(); err != nil {
			return err
		}
	}
	return r.openTable(ctx, f, e, kind)
}

// table returns what the user and a file's kind say about its rows.
func (u *setup) table(k kind) delimited.Settings {
	settings := delimited.Settings{Delimiter: u.delimiter, Quote: u.Quote, Escape: u.Escape != "", Decimal: u.spelling.Mark,
		SkipRows: u.SkipRows, SkipFooter: u.SkipFooter, NoHeader: u.NoHeader}
	switch k {
	case tsvKind:
		settings.Likely = '\t'
	case workbookKind:
		settings.Delimiter, settings.Quote, settings.Escape, settings.Sheet = workbook.Delimiter, "", false, true
	}
	return settings
}

func (r *reader) openTable(ctx context.Context, f *file, e entry, k kind) error {
	settings := r.setup.table(k)
	settings.Notice, settings.Known = r.options.Notice, r.options.Known
	settings.Mapping, settings.Positional = r.options.Mapping, r.options.Positional()
	settings.Piece = e.piece
	for _, c := range e.constants {
		settings.Given = append(settings.Given, c.name)
	}
	if !e.once {
		settings.Again = func(read func(*chunk.Text, *delimited.Table) error) error { return r.readAgain(ctx, f.index, read) }
	}
	table, err := delimited.Open(f.text, settings)
	if err != nil {
		return err
	}
	table.Resumed = e.skip > 0
	f.syntax, f.header = table, append([]string{}, table.Names...)
	if table.Unproven {
		r.absent.unproven.Store(e.name, true)
	}
	return nil
}

// readAgain is [delimited.Settings.Again].
func (r *reader) readAgain(ctx context.Context, index int, read func(*chunk.Text, *delimited.Table) error) error {
	e := &r.entries[index] // not copied whole, as its digest may be being set
	f, err := r.open(ctx, index, entry{name: e.name, open: e.open, asListed: e.asListed, File: rows.File{Location: e.Location, Size: e.Size, Version: e.Version}})
	if err != nil {
		return err
	}
	defer f.close()
	table, ok := f.syntax.(*delimited.Table)
	if !ok {
		return changed(e.name)
	}
	return read(f.text, table)
}

// onDisk returns the content as a local file, for formats that jump about in it. It is closed with f.
func (u *setup) onDisk(ctx context.Context, f *file, e entry) (object storage.Object, err error) {
	if e.open == nil && !f.content.compressed() && objstore.IsLocal(e.Location) {
		object, err = u.store.Open(ctx, e.Location)
	} else {
		object, err = spool(f.content)
	}
	if err == nil {
		f.onClose(object.Close)
	}
	return object, err
}

func (r *reader) openSheet(ctx context.Context, f *file, e entry) error {
	object, err := r.setup.onDisk(ctx, f, e)
	if err != nil {
		return err
	}
	sheet, err := workbook.Open(object, e.name, r.setup.Sheet, r.options.Notice)
	if errors.Is(err, workbook.ErrOtherZip) {
		return unlistedArchive(e.name)
	}
	if err != nil {
		return err
	}
	f.onClose(sheet.Close)
	sheet.Currencies = r.options.Mapping.HasUnits()
	f.text = chunk.NewText(e.name, sheet)
	return r.openTable(ctx, f, e, workbookKind)
}

func (r *reader) openTyped(ctx context.Context, f *file, e entry, open format.Open) error {
	object, err := r.setup.onDisk(ctx, f, e)
	if err != nil {
		return err
	}
	f.typed, err = open(ctx, e.name, counted{object, &f.scanned}, r.options)
	if err != nil {
		return err
	}
	if spills, ok := f.typed.(io.Closer); ok {
		f.onClose(spills.Close)
	}
	return r.units.Note(e.name, f.typed.Durations(), r.options)
}

type counted struct {
	storage.Object
	count *atomic.Int64
}

func (c counted) ReadAt(p []byte, offset int64) (int, error) {
	c.count.Add(int64(len(p)))
	return c.Object.ReadAt(p, offset)
}

// names returns the columns that the file is known to have before its records are read.
func (f *file) names() (names []string, certain bool) {
	if f.typed != nil {
		return f.typed.Columns().Names(), true
	}
	return f.header, f.header != nil
}
