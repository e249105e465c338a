package files

import (
	"bytes"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// kind is a file's format.
type kind uint8

const (
	unknownKind kind = iota
	csvKind
	tsvKind
	jsonKind
	parquetKind
	arrowKind
	avroKind
	workbookKind
)

// kindNames are the names of formats, and the extensions of files.
var kindNames = map[string]kind{
	"csv": csvKind, "psv": csvKind, "tsv": tsvKind, "tab": tsvKind, "json": jsonKind, "jsonl": jsonKind, "ndjson": jsonKind,
	"parquet": parquetKind, "parq": parquetKind, "pq": parquetKind,
	"arrow": arrowKind, "arrows": arrowKind, "ipc": arrowKind, "feather": arrowKind,
	"avro": avroKind, "xlsx": workbookKind, "xlsm": workbookKind, "excel": workbookKind,
}

// magicSize is how many of a file's first bytes tell its format.
const magicSize = 8

var (
	magics = map[string]kind{
		"PAR1\x15": parquetKind, "ARROW1\x00": arrowKind, "\xFF\xFF\xFF\xFF": arrowKind, "Obj\x01": avroKind,
		"PK\x03\x04": workbookKind,
	}
	unreadable = map[string]string{
		"\xD0\xCF\x11\xE0": "an .xls workbook, or one with a password", "7z\xBC\xAF": "a 7z archive", "Rar!\x1A": "a RAR archive", "%PDF-": "a PDF file",
		"\xFD7zXZ": "compressed with xz", "BZh91AY&": "compressed with bzip2", "\x04\x22\x4D\x18": "compressed with LZ4",
		"SQLite f": "a SQLite database", "PARE\x15": "an encrypted Parquet file",
		"<html": "a web page", "<HTML": "a web page", "<!DOCTYP": "a web page", "<!doctyp": "a web page", "<?xml ": "XML",
		"-- MySQL": "a dump of SQL statements", "--\n-- Po": "a dump of SQL statements",
	}
	// jsonStart tells JSON from a header such as [id],[name].
	jsonStart = regexp.MustCompile(`^\s*(\{\s*("|\}|$)|\[\s*(\{|\[|\]|$))`)
	// looseExtensions are those of files that may hold data of any kind.
	looseExtensions = regexp.MustCompile(`^(|txt|dat|data|log|out|\d+)$`)
)

// extension returns that of a name, in lower case, and after that of a compression.
func extension(name string) string {
	name = strings.ToLower(name)
	for _, suffix := range []string{".gz", ".gzip", ".zst", ".zstd"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return strings.TrimPrefix(path.Ext(name), ".")
}

// kindIn is kindOf for an open file.
func (u *setup) kindIn(e entry, c *content) (kind, error) {
	first, err := c.Peek(magicSize)
	if err != nil && err != io.EOF { //nolint:errorlint // as io.Reader has it
		return 0, err
	}
	return u.kindOf(e, first)
}

// kindOf tells a file's format from the settings, its first bytes and its name. It is unknown for a
// text that is still to show its format.
func (u *setup) kindOf(e entry, first []byte) (kind, error) {
	if u.kind != unknownKind {
		return u.kind, nil
	}
	for magic, k := range magics {
		if bytes.HasPrefix(first, []byte(magic)) {
			return k, nil
		}
	}
	for magic, what := range unreadable {
		if bytes.HasPrefix(first, []byte(magic)) {
			return 0, errs.Hint(errs.Validation("%s: it is %s, which lakeql does not read", e.name, what),
				"Save it as CSV, JSON, Parquet, Arrow, Avro or .xlsx, as it is or with gzip, zstd, zip or tar.")
		}
	}
	k := kindNames[extension(e.name)]
	if k == unknownKind && e.inFolder && !looseExtensions.MatchString(extension(e.name)) {
		return 0, errs.Hint(errs.Validation("%s: its name does not tell its format", e.name),
			"Name that with Options.Format, or leave the file out with a pattern such as 'FOLDER/**/*.csv'.")
	}
	return k, nil
}
