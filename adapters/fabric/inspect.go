package fabric

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
)

// readOnly holds for the SQL endpoint of a lakehouse or a mirrored database, and for a snapshot.
const readOnly = `CASE WHEN CAST(DATABASEPROPERTYEX(DB_NAME(), 'Edition') AS varchar(128)) = 'LakeWarehouse'
    OR CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS varchar(128)) = 'READ_ONLY' THEN 1 ELSE 0 END`

// inspectQuery has a row for each column, or one row if there is no table. The time of creation is
// part of the id, since an object_id can be used again.
const inspectQuery = `SELECT ` + readOnly + `,
  CASE WHEN OBJECT_ID(%s) IS NULL THEN 0 ELSE 1 END,
  COALESCE(CAST(o.object_id AS varchar(12)) + '@' + CONVERT(varchar(30), o.create_date, 126), ''),
  CASE WHEN o.type <> 'U' THEN 1 ELSE 0 END,
  COALESCE(c.name, ''), COALESCE(TYPE_NAME(c.system_type_id), ''),
  COALESCE(c.max_length, 0), COALESCE(c.[precision], 0), COALESCE(c.scale, 0),
  CASE WHEN c.is_nullable = 0 THEN 1 ELSE 0 END, CASE WHEN c.is_identity = 1 OR c.is_computed = 1 THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.objects WHERE parent_object_id = o.object_id)
    OR EXISTS (SELECT 1 FROM sys.foreign_keys WHERE referenced_object_id = o.object_id) THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.columns WHERE object_id = o.object_id AND is_masked = 1) THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.columns WHERE object_id = o.object_id AND is_identity = 1) THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.database_permissions WHERE class = 1 AND major_id = o.object_id AND state = 'D') THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.security_predicates WHERE target_object_id = o.object_id) THEN 1 ELSE 0 END,
  CASE WHEN EXISTS (SELECT 1 FROM sys.security_predicates AS f JOIN sys.security_policies AS p ON p.object_id = f.object_id
    WHERE f.target_object_id = o.object_id AND p.is_enabled = 1) THEN 1 ELSE 0 END
FROM (SELECT 1 AS one) AS one
LEFT JOIN sys.objects AS o ON o.object_id = OBJECT_ID(%s)
LEFT JOIN sys.columns AS c ON c.object_id = o.object_id
ORDER BY c.column_id`

// attachments are what a table can have beside its columns and rows, in the order of inspectQuery.
var attachments = [...]string{"constraints", "column masks", "identity column", "denied permissions", "security policy"}

func (dialect) About(ctx context.Context, conn sqlload.Conn) (version string, isReadOnly bool, err error) {
	err = sqlload.One(ctx, conn, "SELECT 'Fabric ' + CAST(SERVERPROPERTY('ProductVersion') AS varchar(128)), "+readOnly, &version, &isReadOnly)
	return version, isReadOnly, err
}

func (d dialect) Inspect(ctx context.Context, conn sqlload.Conn, name driver.Name) (shape txload.Shape, err error) {
	var (
		row                      txload.Column
		typeName                 string
		length, precision, scale int
		attached                 [len(attachments)]bool
	)
	query := fmt.Sprintf(inspectQuery, d.Literal(sqlOf.Name(sqlload.LoadsName(name))), d.Literal(sqlOf.Name(name)))
	err = sqlload.Each(ctx, conn, query, func() error {
		if c := row; c.Name != "" {
			mapColumn(&c, typeName, length, precision, scale)
			shape.Columns = append(shape.Columns, c)
		}
		return nil
	}, &shape.ReadOnly, &shape.HasLog, &shape.ID, &shape.View, &row.Name, &typeName, &length, &precision, &scale, &row.Required, &row.Computed,
		&attached[0], &attached[1], &attached[2], &attached[3], &attached[4], &shape.HidesRows)
	var lost []string
	for i, has := range attached {
		if has {
			lost = append(lost, "its "+attachments[i])
		}
	}
	shape.LostInRebuild = strings.Join(lost, " and ")
	// The catalog shows a user only what they have some right to.
	shape.ReadsLog = shape.HasLog
	return shape, err
}

func (dialect) Size(context.Context, sqlload.Conn, driver.Name) (int64, error) { return 0, nil }
