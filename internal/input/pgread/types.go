package pgread

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const moneyOID = 790

// Attribute is a column as pg_attribute has it.
type Attribute struct {
	Name     string
	Type     uint32
	Modifier int32
	// Dimensions is what an array was declared with.
	Dimensions int
}

// scalars are the types that have one of ours, and how to read their binary form, unless their text is as quick.
var scalars = map[uint32]struct {
	kind   schema.Kind
	binary database.Parser
}{
	pgtype.BoolOID: {schema.Boolean, nil}, pgtype.Int2OID: {schema.Int, binaryInt2},
	pgtype.Int4OID: {schema.Int, swap4}, pgtype.Int8OID: {schema.Long, swap8}, pgtype.OIDOID: {schema.Long, nil},
	pgtype.Float4OID: {schema.Float, swap4}, pgtype.Float8OID: {schema.Double, swap8},
	pgtype.DateOID: {schema.Date, binaryDate}, pgtype.TimeOID: {schema.Time, binaryTime},
	pgtype.TimestampOID: {schema.Timestamp, binaryTimestamp}, pgtype.TimestamptzOID: {schema.Timestamptz, binaryTimestamp},
	pgtype.UUIDOID: {schema.UUID, database.Bytes}, pgtype.ByteaOID: {schema.Binary, database.Bytes},
	pgtype.TextOID: {schema.String, nil}, pgtype.VarcharOID: {schema.String, nil},
}

// Types is what a database says of some types, and of those that they are made of.
type Types struct {
	byOID      map[uint32]typeRow
	moneyScale int
	isUTF8     bool
}

type typeRow struct {
	OID uint32
	// Base and Modifier are a domain's, and Element is an array's.
	Base       uint32
	Modifier   int32
	Dimensions int
	Element    uint32
	// Labels are an enum's, or the numbers of a composite's fields. Inner has the types of those, or a range's.
	Labels []string
	Inner  []uint32
}

// LoadTypes asks for the types of these attributes.
func LoadTypes(ctx context.Context, conn *pgx.Conn, attributes []Attribute) (Types, error) {
	const inner = `ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
		|| ARRAY(SELECT rngsubtype FROM pg_range r WHERE t.typtype IN ('r', 'm') AND t.oid IN (rngtypid, (to_jsonb(r) ->> 'rngmultitypid')::oid))`
	const query = `WITH RECURSIVE wanted (oid) AS (SELECT unnest($1::oid[])
			UNION SELECT unnest(ARRAY[t.typbasetype, t.typelem] || ` + inner + `) FROM pg_type t JOIN wanted USING (oid))
		SELECT oid, typbasetype, typtypmod, typndims, CASE WHEN typinput = 'array_in'::regproc AND typdelim = ',' THEN typelem ELSE 0 END,
			ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY pg_enum.oid)
				|| ARRAY(SELECT attnum::text FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
			` + inner + `
		FROM pg_type t JOIN wanted USING (oid)`
	var oids []uint32
	for _, attribute := range attributes {
		oids = append(oids, attribute.Type)
	}
	slices.Sort(oids)
	found, err := Collect[typeRow](ctx, conn, query, slices.Compact(oids))
	if err != nil {
		return Types{}, err
	}
	types := Types{byOID: map[uint32]typeRow{}}
	for _, row := range found {
		types.byOID[row.OID] = row
	}
	err = conn.QueryRow(ctx, "SELECT scale(0::money::numeric), current_setting('server_encoding') = 'UTF8'").Scan(&types.moneyScale, &types.isUTF8)
	return types, err
}

// Collect returns a query's rows, with its columns in the fields of T.
func Collect[T any](ctx context.Context, conn *pgx.Conn, query string, args ...any) ([]T, error) {
	result, err := conn.Query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(result, pgx.RowToStructByPos[T])
}

// Makeup returns what can change the text of a type's values though no row is written: the labels of the
// enums and the fields of the composites that it is made of.
func (t Types) Makeup(oid uint32) []string {
	row := t.byOID[oid]
	if inner := max(row.Base, row.Element); inner != 0 {
		return t.Makeup(inner)
	}
	makeup := slices.Clone(row.Labels)
	for _, inner := range row.Inner {
		makeup = append(makeup, t.Makeup(inner)...)
	}
	return makeup
}

// zoned reports whether the text of a type's values may depend on the session's time zone.
func (t Types) zoned(oid uint32) bool {
	row := t.byOID[oid]
	if inner := max(row.Base, row.Element); inner != 0 {
		return t.zoned(inner)
	}
	return oid == pgtype.TimestamptzOID || oid == pgtype.RecordOID || slices.ContainsFunc(row.Inner, t.zoned)
}

// Column returns the column that holds an attribute's values exactly, which is text if nothing else does.
func (t Types) Column(a Attribute) database.Column {
	row := t.byOID[a.Type]
	scalar, isScalar := scalars[a.Type]
	switch {
	case row.Base != 0:
		return t.Column(Attribute{a.Name, row.Base, row.Modifier, row.Dimensions})
	case row.Element != 0 && a.Dimensions <= 1:
		return listOf(t.Column(Attribute{Name: a.Name, Type: row.Element, Modifier: a.Modifier}))
	case isScalar:
		column := database.ScalarColumn(a.Name, scalar.kind)
		column.Binary = scalar.binary
		column.Comparable = column.Comparable && a.Type != pgtype.OIDOID && (t.isUTF8 || scalar.kind != schema.String)
		if scalar.kind == schema.Binary {
			column.Text = textBytea
		}
		return column
	case a.Type == pgtype.NumericOID && a.Modifier >= 0:
		// After four bytes of header, the precision has the high half, and the scale eleven bits with a sign.
		size := a.Modifier - 4
		return database.DecimalColumn(a.Name, int(size>>16), int(size<<21>>21))
	case a.Type == pgtype.BPCharOID:
		return database.Column{Name: a.Name, Type: schema.Type{Kind: schema.String}, Text: textUnpadded}
	case a.Type == moneyOID:
		return database.Column{Name: a.Name, Type: schema.Type{Kind: schema.Decimal, Precision: 19, Scale: t.moneyScale}, Text: textMoney}
	}
	return database.TextColumn(a.Name)
}

func listOf(element database.Column) database.Column {
	if element.Type.Nested() {
		return database.TextColumn(element.Name)
	}
	return database.Column{Name: element.Name, Type: schema.ListOf(element.Type), Text: element.Text, Split: splitArray}
}
