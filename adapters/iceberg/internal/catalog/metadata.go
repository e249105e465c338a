package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go/table"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// MetadataFolder returns where a table's metadata files and manifests go.
func MetadataFolder(metadata table.Metadata) string {
	return metadata.Properties().Get(table.WriteMetadataPathKey, objstore.Join(metadata.Location(), "metadata"))
}

// Number returns the number that a metadata file's name starts with, or -1.
func Number(location string) int {
	digits, _, _ := strings.Cut(path.Base(location), "-")
	number, err := strconv.Atoi(digits)
	if err != nil {
		return -1
	}
	return number
}

// ReadMetadata reads a table's metadata file, which may be compressed.
func ReadMetadata(ctx context.Context, store storage.Store, location string) (metadata table.Metadata, err error) {
	data, err := object.Read(ctx, store, location)
	if err == nil {
		metadata, err = parseMetadata(data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading its metadata: %w", err)
	}
	return metadata, nil
}

func parseMetadata(data []byte) (_ table.Metadata, err error) {
	var text io.Reader
	switch {
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		text, err = gzip.NewReader(bytes.NewReader(data))
	case bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")):
		text, err = zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1))
	default:
		return icetype.ParseMetadata(data)
	}
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(text)
	if err != nil {
		return nil, err
	}
	return icetype.ParseMetadata(data)
}

// Compresses reports whether a catalog's metadata files get the codec that a table asks for.
func Compresses(c Catalog, codec string) bool {
	switch c.(type) {
	case *database, *metastore:
		return codec == table.MetadataCompressionCodecGzip
	}
	return !c.Exact() // The server sees to it.
}

// writeMetadata stores the version that a swap leads to, under a name of its own. Its errors are refusals.
func writeMetadata(ctx context.Context, store storage.Store, swap *Swap) (Version, error) {
	next, err := swap.next()
	if err != nil {
		return Version{}, err
	}
	data, err := json.Marshal(next)
	if err != nil {
		return Version{}, refused(err)
	}
	name := fmt.Sprintf("%05d-%s", Number(swap.Base.Location)+1, swap.Mark.NewName())
	if strings.EqualFold(next.Properties()[table.MetadataCompressionKey], table.MetadataCompressionCodecGzip) {
		var packed bytes.Buffer // which takes every write
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(data)
		_ = w.Close()
		name, data = name+".gz", packed.Bytes()
	}
	version := Version{next, objstore.Join(MetadataFolder(next), name+".metadata.json")}
	swap.writes(version.Location)
	return version, refused(store.Put(ctx, version.Location, data))
}
