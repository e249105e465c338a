package iceberg_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Trino keeps its views in the catalog's table of tables.
func TestAViewsRowInTheCatalog(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	lake, err := iceberg.Open(ctx, iceberg.Config{Location: folder, Catalog: "sqlite:" + filepath.Join(folder, "catalog.db")})
	require.NoError(t, err)
	defer func() { require.NoError(t, lake.Close()) }()
	rows, view := filepath.Join(folder, "rows.csv"), filepath.Join(folder, "00000-view.metadata.json")
	require.NoError(t, os.WriteFile(rows, []byte("id\n1\n"), 0o600))
	require.NoError(t, os.WriteFile(view, []byte(`{"view-uuid": "fa6506c3-7681-40c8-86dc-e36561f83385", "format-version": 1}`), 0o600))
	_, err = lake.Load(ctx, lakeql.Load{Table: "s.t"}, input.Files(rows))
	require.NoError(t, err)

	db, err := sql.Open("sqlite", filepath.Join(folder, "catalog.db"))
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	for _, name := range []string{"v", "t_latest"} {
		_, err = db.ExecContext(ctx, `INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, iceberg_type, metadata_location)
			VALUES ('lakeql', 's', $1, 'VIEW', $2)`, name, view)
		require.NoError(t, err)
	}

	_, err = lake.Load(ctx, lakeql.Load{Table: "s.v"}, input.Files(rows))
	require.ErrorContains(t, err, "is a view")
	_, err = lake.Drop(ctx, "s.v", lakeql.Drop{})
	require.ErrorIs(t, err, lakeql.ErrUnsupported)

	tables, err := lake.Tables(ctx, "s")
	require.NoError(t, err)
	require.Equal(t, []string{"s.t"}, tables)
	_, err = lake.Load(ctx, lakeql.Load{Table: "s.t"}, input.Files(rows))
	require.NoError(t, err)
	_, err = lake.Maintain(ctx, "s.t", lakeql.Maintain{})
	require.NoError(t, err)
	info, err := lake.Describe(ctx, "s.t")
	require.NoError(t, err)
	require.EqualValues(t, 2, info.Rows)
}
