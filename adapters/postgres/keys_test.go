package postgres

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
)

func TestKeysThatTheServerSpellsInSeveralWays(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE COLLATION anycase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
	for i, c := range []struct{ kind, stored, other string }{
		{"numeric", "1.5", "1.50"},
		{"cidr", "10.0.0.0/8", "10/8"},
		{"varchar(9) COLLATE anycase", "ann", "Ann"},
	} {
		table := fmt.Sprint("t", i)
		f.exec("CREATE TABLE " + table + " (k " + c.kind + ", n int, s text); INSERT INTO " + table + " VALUES ('" + c.stored + "', 1, 'kept')")
		upsert := lakeql.Load{Table: table, Strategy: lakeql.Upsert, Key: []string{"k"}}
		partial := upsert
		partial.Partial = true
		f.refuses(lakeql.ErrValidation, "the input also has", upsert, "k,n,s", c.stored+",2,", c.other+",3,")
		f.refuses(lakeql.ErrValidation, "the table has", partial, "k,n", c.other+",2")
		f.load(partial, "k,n", c.stored+",2")
		require.Equal(t, []string{"(" + c.stored + ",2,kept)"}, f.rows(table))
		f.load(upsert, "k,n,s", c.other+",3,new")
		require.Equal(t, []string{"new"}, f.column("SELECT s FROM "+table))
	}
}

func TestNumbersThatAreReadAsTextHaveNoOrder(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE t (id int, version numeric)", "INSERT INTO t VALUES (1, 10), (2, 9)")
	f.refuses(lakeql.ErrUnsupported, "cannot be ordered", lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"id"}, NewestBy: "version"}, "id,version", "1,9")
	_, err := f.DeleteRows(t.Context(), "t", lakeql.DeleteRows{Where: "version < '5'"})
	require.ErrorContains(t, err, "cannot be ordered")
	_, err = f.DeleteRows(t.Context(), "t", lakeql.DeleteRows{Where: "version = '9' AND id > 0"})
	require.NoError(t, err)
	require.Equal(t, []string{"(1,10)"}, f.rows("t"))
}

func TestRowsThatATriggerOrARuleKeeps(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE ruled (id int, n int)", "CREATE RULE soft AS ON DELETE TO ruled DO INSTEAD NOTHING",
		"CREATE TABLE triggered (LIKE ruled)", "CREATE FUNCTION never() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'",
		"CREATE TRIGGER soft BEFORE DELETE ON triggered FOR EACH ROW WHEN (OLD.id = 1) EXECUTE FUNCTION never()")
	byID := partition.Spec{{Column: "id", Transform: partition.Identity}}
	for _, table := range []string{"ruled", "triggered"} {
		f.load(lakeql.Load{Table: table, Strategy: lakeql.FullLoad}, "id,n", "1,1")
		f.refuses(lakeql.ErrUnsupported, "has kept 1 row", lakeql.Load{Table: table, Strategy: lakeql.FullLoad}, "id,n", "1,2")
		replace := lakeql.Load{Table: table, Strategy: lakeql.ReplacePartitions, PartitionBy: byID}
		f.refuses(lakeql.ErrUnsupported, "has kept 1 row", replace, "id,n", "1,2")
		f.load(replace, "id,n", "2,2")
		f.load(lakeql.Load{Table: table, Strategy: lakeql.Upsert, Key: []string{"id"}}, "id,n", "1,3")
		require.Equal(t, []string{"(1,3)", "(2,2)"}, f.rows(table))
	}
}

func TestAnUpsertedRowStaysInItsChildTable(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE parent (id int, n int)", "CREATE TABLE child (own text) INHERITS (parent)", "INSERT INTO child VALUES (1, 1, 'kept')")
	f.load(lakeql.Load{Table: "parent", Strategy: lakeql.Upsert, Key: []string{"id"}}, "id,n", "1,2")
	require.Equal(t, []string{"(1,2,kept)"}, f.rows("child"))
}

func TestARepeatedKeyDoesNotSetOffAForeignKey(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE t (id int PRIMARY KEY, code text)", "CREATE TABLE refers (id int REFERENCES t ON DELETE CASCADE)",
		"INSERT INTO t VALUES (1, 'a'), (2, 'a')", "INSERT INTO refers VALUES (1)")
	f.refuses(lakeql.ErrUnsupported, "more than once", lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"code"}}, "id,code", "1,a")
	require.Equal(t, []string{"(1)"}, f.rows("refers"))
}
