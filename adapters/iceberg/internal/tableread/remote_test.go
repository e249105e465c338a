package tableread

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	ice "github.com/apache/iceberg-go"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// farStore has local files under another scheme, and counts the reads of them.
type farStore struct {
	storage.Store
	reads *atomic.Int64
}

type farObject struct {
	storage.Object
	reads *atomic.Int64
}

func (s farStore) Open(ctx context.Context, location string) (storage.Object, error) {
	object, err := s.Store.Open(ctx, strings.TrimPrefix(location, "s3://far"))
	return farObject{object, s.reads}, err
}

func (o farObject) ReadAt(p []byte, offset int64) (int, error) {
	o.reads.Add(1)
	return o.Object.ReadAt(p, offset)
}

func TestALargeRemoteFileComesInOrderWithARequestForEachRowGroup(t *testing.T) {
	const groups = 20
	var rows []string
	for n := range groups * 100 {
		rows = append(rows, fmt.Sprintf(`{"a":%d,"b":"%0300d","c":1}`, n, n))
	}
	fields := []arrow.Field{stored(1, "a", longs), stored(2, "b", texts), stored(3, "c", longs)}
	file := fixture{fields: fields, json: "[" + strings.Join(rows, ",") + "]"}.write(t)
	builder, err := ice.NewDataFileBuilder(*ice.UnpartitionedSpec, ice.EntryContentData, "s3://far"+file.FilePath(), ice.ParquetFile, nil, nil, nil, file.Count(), 1<<30)
	require.NoError(t, err)
	file.DataFile = builder.Build()
	columns := schema.Schema{wanted(1, "a", schema.Long), wanted(2, "b", schema.String), wanted(3, "c", schema.Long)}
	r, reads := newReader(t, columns), new(atomic.Int64)
	r.Store, r.Workers = farStore{r.Store, reads}, 3
	var next int64
	for record, err := range r.Sift(t.Context(), []Task{{Data: file}}, columns, Sieve{}) {
		require.NoError(t, err)
		for row, n := range record.Column(0).(*array.Int64).Values() {
			require.Equal(t, next, n)
			require.Equal(t, fmt.Sprintf("%0300d", n), record.Column(1).ValueStr(row))
			next++
		}
	}
	require.Equal(t, file.Count(), next)
	require.EqualValues(t, 1+groups, reads.Load())
}
