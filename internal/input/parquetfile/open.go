package parquetfile

import (
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	pq "github.com/apache/arrow-go/v18/parquet/schema"
)

// openCursor starts to read a column of the row group, in the way that suits its encodings.
func (g *group) openCursor(leaf int) (cursor, error) {
	chunk, err := g.reader.MetaData().ColumnChunk(leaf)
	if err != nil {
		return nil, err
	}
	column, kept := g.file.tree.source.Column(leaf), g.file.tree.leaves[leaf]
	encodings := slices.DeleteFunc(slices.Clone(chunk.Encodings()), func(e parquet.Encoding) bool {
		return e == parquet.Encodings.RLE || e == parquet.Encodings.BitPacked // those of levels
	})
	if column.PhysicalType() == parquet.Types.Int32 && slices.Equal(encodings, []parquet.Encoding{parquet.Encodings.DeltaBinaryPacked}) {
		return g.openIntegerDeltas(leaf, column)
	}
	if column.PhysicalType() == parquet.Types.FixedLenByteArray && slices.Contains(encodings, parquet.Encodings.DeltaByteArray) {
		return g.openFixedDeltas(leaf, column)
	}
	general := func() (cursor, error) {
		pages, err := g.reader.Column(leaf)
		if err != nil {
			return nil, err
		}
		return kept.open(pages), nil
	}
	values := flatValues(column, kept)
	if values == nil || slices.ContainsFunc(encodings, func(e parquet.Encoding) bool {
		return e != parquet.Encodings.Plain && e != parquet.Encodings.PlainDict && e != parquet.Encodings.RLEDict
	}) {
		return general()
	}
	pages, err := g.reader.GetColumnPageReader(leaf)
	return &flatCursor{pages: pages, optional: column.MaxDefinitionLevel() == 1, values: values, general: general}, err
}

// flatValues returns what a flatCursor needs for a column, or nil if the column is not for one.
func flatValues(column *pq.Column, kept leafType) pageValues {
	if column.MaxRepetitionLevel() > 0 || column.MaxDefinitionLevel() > 1 {
		return nil
	}
	switch column.PhysicalType() {
	case parquet.Types.Boolean:
		return &booleans{dictionary: []uint8{0, 1}}
	case parquet.Types.Int32, parquet.Types.Float:
		return &fixedValues[uint32]{}
	case parquet.Types.Int64, parquet.Types.Double:
		return &fixedValues[uint64]{}
	case parquet.Types.ByteArray:
		if kept.width == 0 {
			return &variableValues{}
		}
	}
	return nil
}
