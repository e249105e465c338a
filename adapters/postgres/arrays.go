package postgres

import (
	"database/sql"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// elementOf returns the type of an array's elements, if lakeql takes the array as a list. The name is
// that in pg_type.
func elementOf(name string) (schema.Type, bool) {
	name, isArray := strings.CutPrefix(name, "_")
	kind, known := kindsByName[name]
	return schema.Type{Kind: kind}, isArray && known && kind != schema.Binary
}

func mapList(c *txload.Column, element schema.Type, modifier int) {
	as := func(native string) sqlload.Template {
		return sqlload.Template{"CASE WHEN ", " IS NOT NULL THEN CAST(ARRAY(SELECT jsonb_array_elements_text(", ")) AS " + native + ") END"}
	}
	c.Type, c.Read, c.Write = schema.ListOf(element), sqlload.Around("to_jsonb(?)"), as(c.Native)
	c.Irregular = sqlload.Around("array_ndims(?) > 1 OR array_lower(?, 1) <> 1")
	if modifier >= 0 {
		const value = "\x00" // which no name of a type has
		wide := dialect{}.Type(element) + "[]"
		c.Lossy = strings.Split("CAST("+c.Write.Of(value)+" AS "+wide+") <> "+as(wide).Of(value), value)
	}
}

// ListJSON spells the elements as those of a list. An array that does not start at 1 stays PostgreSQL's
// own text, which has its bounds.
func (dialect) ListJSON(column *sql.ColumnType) func(string) (string, error) {
	element, ok := elementOf(strings.ToLower(column.DatabaseTypeName()))
	if !ok {
		return nil
	}
	types, builder := pgtype.NewMap(), array.NewBuilder(memory.DefaultAllocator, element.Arrow())
	spell := func(dst []byte, value pgtype.Text) []byte {
		if !value.Valid {
			return append(dst, "null"...)
		}
		err := sqlload.Append(builder, element, value.String)
		parsed := builder.NewArray()
		defer parsed.Release()
		if err != nil {
			return render.Quote(dst, value.String)
		}
		return render.JSON(dst, parsed, 0)
	}
	return func(text string) (string, error) {
		var parsed pgtype.Array[pgtype.Text]
		if err := types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &parsed); err != nil {
			return "", err
		}
		if slices.ContainsFunc(parsed.Dims, func(d pgtype.ArrayDimension) bool { return d.LowerBound != 1 }) {
			return string(render.Quote(nil, text)), nil
		}
		return string(nest(nil, parsed.Dims, parsed.Elements, spell)), nil
	}
}

// nest appends elements as a JSON array with these dimensions.
func nest(dst []byte, dims []pgtype.ArrayDimension, elements []pgtype.Text, spell func([]byte, pgtype.Text) []byte) []byte {
	if len(elements) == 0 {
		return append(dst, "[]"...)
	}
	if len(dims) == 0 {
		return spell(dst, elements[0])
	}
	lead := byte('[')
	for part := range slices.Chunk(elements, len(elements)/int(dims[0].Length)) {
		dst, lead = nest(append(dst, lead), dims[1:], part, spell), ','
	}
	return append(dst, ']')
}
