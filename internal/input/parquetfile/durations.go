package parquetfile

import (
	"bytes"
	"encoding/base64"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
)

// Durations implements format.File. Parquet has no such type, so Arrow's writers store plain integers,
// and the units in a schema of their own.
func (f *parquetFile) Durations() (units map[string]string) {
	encoded := f.Footer().KeyValueMetadata().FindValue("ARROW:schema")
	if encoded == nil {
		return nil
	}
	message, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*encoded, "="))
	if err != nil {
		return nil
	}
	_ = f.Guard(func() error { // the file's values do not depend on that schema
		reader, err := ipc.NewReader(bytes.NewReader(message))
		if err != nil {
			return err
		}
		defer reader.Release()
		units = records.Durations(reader.Schema(), f.Options.Mapping)
		return nil
	})
	return units
}
