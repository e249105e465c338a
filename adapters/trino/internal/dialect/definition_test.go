package dialect

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestWhatIsNotUnderstoodIsNotRestated(t *testing.T) {
	name := driver.Name{Schema: "s", Table: "t"}
	d, err := ParseDefinition("CREATE TABLE t (a varchar DEFAULT 'NOT NULL' NOT NULL COMMENT 'c', b bigint) WITH (format = 'ORC')")
	require.NoError(t, err)
	require.Equal(t, []any{true, "c"}, []any{d.Columns[0].Required, d.Columns[0].Comment})
	require.ErrorContains(t, d.Restatable(name, true), `DEFAULT 'NOT NULL' of column "a"`)
	require.NoError(t, d.Restatable(name, false))

	for _, text := range []string{"CREATE TABLE t (a bigint) WITH (format = 'ORC') CLUSTER BY a", "CREATE TABLE t (a bigint WITH (encoding = 'x'))"} {
		d, err = ParseDefinition(text)
		require.NoError(t, err)
		require.ErrorIs(t, d.Restatable(name, true), lakeql.ErrUnsupported, text)
	}
}

func TestARewriteCarriesTheDefinitionToTheNewNames(t *testing.T) {
	d, err := ParseDefinition(`CREATE TABLE t (a smallint COMMENT 'c', b bigint COMMENT 'd', p varchar)
		WITH (partitioned_by = ARRAY['p'], bucketed_by = ARRAY['a'], sorted_by = ARRAY['a DESC'])`)
	require.NoError(t, err)
	a, err := NewAlter(driver.State{Schema: d.Schema(nil)}, driver.Alteration{
		Renames: map[string]string{"a": "X", "p": "q"}, Types: map[string]schema.Type{"b": {Kind: schema.Double}},
	})
	require.NoError(t, err)
	require.Equal(t, `CREATE TABLE "s"."t" ("x" smallint COMMENT 'c', "b" double COMMENT 'd', "q" varchar) `+
		`WITH (bucketed_by = ARRAY['x'], partitioned_by = ARRAY['q'], sorted_by = ARRAY['x DESC'])`,
		a.Definition(d, HiveColumn).Create(driver.Name{Schema: "s", Table: "t"}))
}

func FuzzParseDefinition(f *testing.F) {
	f.Add("CREATE TABLE t (a row(b map(varchar, decimal(9,2))) DEFAULT 1 NOT NULL COMMENT U&'\\00e9') COMMENT 'x' WITH (p = ARRAY['a'])")
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseDefinition(text); err == nil {
			require.NotEmpty(t, d.Columns)
		}
	})
}
