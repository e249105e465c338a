package mysql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestWhatMySQLCannotHoldIsRefused(t *testing.T) {
	f := newFixture(t)
	load := lakeql.Load{Table: "t", Types: map[string]schema.Type{"v": {Kind: schema.Double}}}
	for _, number := range []string{"NaN", "Infinity", "-0.0"} {
		f.refuses(lakeql.ErrValidation, "cannot store the number", load, "v", number)
	}
	f.refuses(lakeql.ErrValidation, "allows 64", lakeql.Load{Table: "t"}, strings.Repeat("é", 65), "1")
	f.refuses(lakeql.ErrValidation, "emoji", lakeql.Load{Table: "t"}, "😀", "1")
	f.through(nil, func(s *server) { s.maxPacket = 2000 }).refuses(lakeql.ErrValidation, "max_allowed_packet", lakeql.Load{Table: "t"}, "v", strings.Repeat("x", 2000))
	require.Empty(t, f.rows("SHOW TABLES"))
}

func TestNarrowColumnsRejectRows(t *testing.T) {
	f := newFixture(t)
	for i, c := range []struct{ kind, fits, altered string }{
		{"varchar(3)", `"ééé"`, `"abc "`},
		{"char(3)", `"a"`, `"a "`},
		{"tinytext", `"` + strings.Repeat("é", 127) + `"`, `"` + strings.Repeat("é", 128) + `"`},
		{"text CHARACTER SET latin1", `"€é"`, `"ř"`},
		{"text CHARACTER SET utf8mb3", `"ř"`, `"😀"`},
		{"enum('ok','it''s')", `"it's"`, `"OK"`},
		{"set('a','b')", `"a,b"`, `"b,a"`},
		{"tinyint", `-128`, `128`},
		{"mediumint unsigned", `16777215`, `-1`},
		{"int unsigned", `4294967295`, `4294967296`},
		{"bigint unsigned", `18446744073709551615`, `18446744073709551616`},
		{"bit(1)", `true`, `2`},
		{"bit(9)", `511`, `512`},
		{"year", `1901`, `25`},
		{"decimal(4,2)", `12.50`, `1.234`},
		{"decimal(50,1)", `"1.5"`, `"1.55"`},
		{"double(5,2)", `1.25`, `1.255`},
		{"float", `1.2345678`, `1e39`},
		{"double", `5e-324`, `"NaN"`},
		{"datetime", `"2025-01-01T00:00:01"`, `"2025-01-01T00:00:00.5"`},
		{"timestamp(3) NULL", `"2025-01-01T00:00:00.123Z"`, `"1969-01-01T00:00:00Z"`},
		{"time", `"10:00:01"`, `"10:00:01.5"`},
		{"binary(2)", `"00ff"`, `"00"`},
	} {
		table := fmt.Sprint("t", i)
		f.exec("CREATE TABLE " + table + " (v " + c.kind + ") CHARACTER SET utf8mb4")
		result := f.load(lakeql.Load{Table: table, OnBadRow: lakeql.Skip}, `{"v":`+c.fits+`}`, `{"v":`+c.altered+`}`)
		require.EqualValues(t, 1, result.RowsRejected, c.kind)
		require.Equal(t, []string{`{"v":` + c.fits + `}`}, f.scan(table), c.kind)
	}

	f.exec("CREATE TABLE greek (v text CHARACTER SET greek)")
	f.load(lakeql.Load{Table: "greek"}, "v", "αβ")
	f.refuses(lakeql.ErrValidation, "would not stay the same", lakeql.Load{Table: "greek"}, "v", "ř")
	require.Equal(t, []string{"αβ"}, f.all("greek"))
}

func TestWhatStaysAsJSON(t *testing.T) {
	for text, want := range map[string]bool{
		`{"a":[1,0.10,18446744073709551615,{"a":null}]}`: true, `"x"`: true,
		`{"a":1,"a":2}`: false, `[0.12345678901234567890]`: false, `18446744073709551617`: false, `1e999`: false, `{`: false,
	} {
		require.Equal(t, want, jsonLimits.Keep(text), text)
	}
}

func TestKeysAreComparedExactly(t *testing.T) {
	f := newFixture(t)
	f.exec("CREATE TABLE theirs (k varchar(2000), n int, INDEX (k(9))) COLLATE latin1_swedish_ci")
	long := strings.Repeat("x", 1500)
	keys := []string{"a", "A", "á", "a ", long + "1", long + "2"}
	for _, table := range []string{"ours", "theirs"} {
		rows := func(n int, keys ...string) (lines []string) {
			for _, k := range keys {
				lines = append(lines, fmt.Sprintf(`{"k":%q,"n":%d}`, k, n))
			}
			return lines
		}
		load := lakeql.Load{Table: table, Strategy: lakeql.Upsert, Key: []string{"k"}}
		f.load(load, rows(1, keys[0])...)
		f.load(load, rows(1, keys...)...)
		require.EqualValues(t, 3, f.load(load, rows(2, "a", "a ", long+"1")...).RowsDeleted)
		load.Strategy = lakeql.Delete
		require.EqualValues(t, 1, f.load(load, `{"k":"A"}`).RowsDeleted)
		load = lakeql.Load{Table: table, Strategy: lakeql.ReplacePartitions, PartitionBy: partition.Spec{{Column: "k", Transform: partition.Identity}}}
		if table == "theirs" {
			require.EqualValues(t, 1, f.load(load, rows(1, "á")...).RowsDeleted)
		}
		require.ElementsMatch(t, []string{"a,2", "a ,2", "á,1", long + "1,2", long + "2,1"}, f.all(table))
	}
	require.Contains(t, f.definition("ours"), `KEY "k" ("k"(191))`)

	f.load(lakeql.Load{Table: "log", LoadedAt: true}, `{"k":"a","n":1}`, `{"k":"a ","n":2}`, `{"k":"a","n":3}`)
	require.Equal(t, []string{`{"n":2}`, `{"n":3}`}, f.read(f.Scan(t.Context(), "log", lakeql.Scan{LatestBy: []string{"k"}, Select: []string{"n"}})))
}

func TestTablesThatAreNamedLikeAnAlias(t *testing.T) {
	f := newFixture(t)
	for _, table := range []string{"p", "d", "t", "u"} {
		f.exec("CREATE TABLE " + table + " (k int, v0 int)")
		f.load(lakeql.Load{Table: table, Strategy: lakeql.Upsert, Key: []string{"k"}}, "k,v0", "1,1", "2,2", "3,3")
		f.load(lakeql.Load{Table: table, Strategy: lakeql.Delete}, "k", "1")
		f.load(lakeql.Load{Table: table, Strategy: lakeql.ReplacePartitions, PartitionBy: partition.Spec{{Column: "v0", Transform: partition.Identity}}}, "k,v0", "4,2")
		require.Equal(t, []string{"3,3", "4,2"}, f.all(table))
	}
}

func TestAKeyThatIsAWideDecimal(t *testing.T) {
	f := newFixture(t)
	f.exec("CREATE TABLE t (k decimal(50,2), n int, s text)", "INSERT INTO t VALUES (1.5, 1, 'kept')")
	load := lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"k"}}
	f.refuses(lakeql.ErrValidation, "the input also has", load, "k,n,s", "1.5,2,", "1.50,3,")
	load.Partial = true
	f.refuses(lakeql.ErrValidation, "the table has", load, "k,n", "1.5,2")
	f.load(load, "k,n", "1.50,2")
	require.Equal(t, []string{"1.50,2,kept"}, f.all("t"))
}

func TestNumbersThatTheServerWouldSpellOtherwise(t *testing.T) {
	f := newFixture(t)
	f.exec("CREATE TABLE t (padded int(4) ZEROFILL, bits bit(8))", "INSERT INTO t VALUES (4, 65)")
	for _, column := range []string{"padded", "bits"} {
		_, err := f.Alter(t.Context(), "t", lakeql.Alter{Types: map[string]schema.Type{column: {Kind: schema.String}}})
		require.ErrorIs(t, err, lakeql.ErrUnsupported)
	}
	require.Equal(t, []string{`{"padded":4,"bits":65}`}, f.scan("t"))
}

func TestColumnsThatTheServerFills(t *testing.T) {
	f := newFixture(t)
	f.exec(`CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, code varchar(9), tag varchar(9) NOT NULL DEFAULT 'it''s ?',
		ratio float NOT NULL DEFAULT 0.5, at datetime(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3), twice int AS (LENGTH(code) * 2))`)
	upsert := lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"code"}}
	f.load(upsert, "id,code,tag,ratio,at", "0,z,own,1.2345678,2025-01-01 00:00:00")
	f.load(upsert, "id,code,tag,ratio,at", ",z,,,", ",ab,,,")
	require.Equal(t, `{"id":0,"code":"z","tag":"own","ratio":1.2345678,"at":"2025-01-01T00:00:00","twice":2}`, f.scan("t")[0])
	require.Equal(t, []string{"1,it's ?,0.5,4"}, f.rows("SELECT id, tag, ratio, twice FROM t WHERE code = 'ab' AND at > '2025-02-01'"))
	f.refuses(lakeql.ErrValidation, "Duplicate entry", lakeql.Load{Table: "t"}, "id", "7", "1")
	require.Len(t, f.all("t"), 2)
}

func TestForeignKeysAndOtherEngines(t *testing.T) {
	f := newFixture(t)
	f.exec("CREATE TABLE parent (id int PRIMARY KEY, s text)", "CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE)",
		"INSERT INTO parent VALUES (1, 'old')", "INSERT INTO child VALUES (1)", "CREATE TABLE old (n int) ENGINE = MyISAM")
	f.load(lakeql.Load{Table: "parent", Strategy: lakeql.Upsert, Key: []string{"id"}}, "id,s", "1,new", "2,more")
	f.refuses(lakeql.ErrUnsupported, "other tables", lakeql.Load{Table: "parent", Strategy: lakeql.FullLoad}, "id,s", "1,x")
	f.refuses(lakeql.ErrUnsupported, "foreign keys", lakeql.Load{Table: "child", Strategy: lakeql.FullLoad, ResetSchema: true}, "s", "x")
	require.Equal(t, []string{"1,new", "2,more"}, f.all("parent"))
	require.Equal(t, []string{"1"}, f.all("child"))
	f.refuses(lakeql.ErrUnsupported, "MyISAM", lakeql.Load{Table: "old"}, "n", "1")
}

func TestChangesOfColumnsKeepTheRestOfTheDefinition(t *testing.T) {
	f := newFixture(t)
	f.exec("CREATE TABLE t (id bigint NOT NULL, n smallint unsigned NOT NULL DEFAULT 7 COMMENT 'a, ''b'' c', flag boolean, INDEX by_n (n), UNIQUE by_id (id)) COMMENT 'mine'",
		"INSERT INTO t VALUES (1, 2, true)")
	_, err := f.Alter(t.Context(), "t", lakeql.Alter{Types: map[string]schema.Type{"flag": {Kind: schema.String}}})
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	_, err = f.Alter(t.Context(), "t", lakeql.Alter{Types: map[string]schema.Type{"n": {Kind: schema.Long}}, Renames: map[string]string{"n": "flag", "flag": "n"}})
	require.NoError(t, err)
	require.Equal(t, []string{`{"id":1,"flag":2,"n":true}`}, f.scan("t"))
	require.Regexp(t, `"flag" bigint\S* NOT NULL DEFAULT '?7'? COMMENT 'a, ''b'' c'`, f.definition("t"))

	columns := schema.Schema{{Name: "id", Type: schema.Type{Kind: schema.Long}, Required: true}, {Name: "flag", Type: schema.Type{Kind: schema.String}}}
	require.EqualValues(t, 1, f.load(lakeql.Load{Table: "t", Strategy: lakeql.FullLoad, ResetSchema: true, Columns: columns}, "id,flag", "5,x").RowsDeleted)
	require.Equal(t, []string{"5,x"}, f.all("t"))
	require.Contains(t, f.definition("t"), `UNIQUE KEY "by_id"`)
	require.Contains(t, f.definition("t"), "COMMENT='mine'")
	require.Equal(t, []string{"_lakeql_loads", "t"}, f.rows("SHOW TABLES"))
}

func TestAKeyThatBecomesTextKeepsItsIndex(t *testing.T) {
	f := newFixture(t)
	f.load(lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"id", "s"}}, "id,s", "1,a")
	alter := func(column string, to schema.Kind, renames map[string]string) {
		_, err := f.Alter(t.Context(), "t", lakeql.Alter{Types: map[string]schema.Type{column: {Kind: to}}, Renames: renames})
		require.NoError(t, err)
	}
	alter("id", schema.String, map[string]string{"id": "code", "s": "it's `s`"})
	require.Contains(t, f.definition("t"), `KEY "id" ("code"(191),"it's `+"`s`"+`"(191))`)
	alter("code", schema.Long, nil)
	require.Contains(t, f.definition("t"), `KEY "id" ("code",`)
	require.Equal(t, []string{"1,a"}, f.all("t"))
}

func TestReplacePartitionsByTransform(t *testing.T) {
	f := newFixture(t)
	for i, c := range []struct{ spec, gone, stays, replacing string }{
		{"day(v)", "1969-12-31T00:00:00Z", "1970-01-01T00:00:00Z", "1970-01-01T05:29:59+05:30"},
		{"month(v)", "2025-01-01", "2024-01-31", "2025-01-31"},
		{"hour(v)", "2025-01-01T10:00:00", "2025-01-02T10:00:00", "2025-01-01T10:59:59"},
		{"truncate(v, 10)", "-10", "0", "-1"},
		{"truncate(v, 2)", "éab", "Éab", "éa"},
	} {
		spec, err := partition.Parse(c.spec)
		require.NoError(t, err)
		table := fmt.Sprint("t", i)
		f.load(lakeql.Load{Table: table, PartitionBy: spec}, "n,v", "1,"+c.gone, "2,"+c.stays, "3,")
		f.load(lakeql.Load{Table: table, Strategy: lakeql.ReplacePartitions}, "n,v", "4,"+c.replacing)
		require.Equal(t, []string{"2", "3", "4"}, f.rows("SELECT n FROM "+table), c.spec)
	}
}

func TestConditionsAndNestedKeys(t *testing.T) {
	f := newFixture(t)
	load := lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"o.k"}}
	row := func(n int, k string) string {
		return fmt.Sprintf(`{"n":%d,"s":%q,"at":"2025-01-0%dT00:00:00Z","o":{"k":%[2]q,"on":%[4]t,"x":%[1]d.5}}`, n, k, n, n == 1)
	}
	f.load(load, row(1, "a"), row(2, "A"), row(4, "a "))
	require.EqualValues(t, 1, f.load(load, row(3, "A")).RowsDeleted)
	for where, want := range map[string]string{
		"s = 'a'": "1", "s < 'a'": "3", "o.k = 'a '": "4", "o.x = 3.5": "3", `o."on" = true`: "1", "at > '2025-01-03T00:00:00Z'": "4",
	} {
		require.Equal(t, []string{`{"n":` + want + `}`}, f.read(f.Scan(t.Context(), "t", lakeql.Scan{Where: where, Select: []string{"n"}})), where)
	}
	_, err := f.DeleteRows(t.Context(), "t", lakeql.DeleteRows{Where: "s = 'a'"})
	require.NoError(t, err)
	require.Equal(t, []string{"3", "4"}, f.rows("SELECT n FROM t"))
}

func TestConditionsOnNestedNumbersThatMySQLLacks(t *testing.T) {
	f := newFixture(t)
	nested, err := schema.ParseType("struct<x: float>")
	require.NoError(t, err)
	f.load(lakeql.Load{Table: "t", Types: map[string]schema.Type{"o": nested}}, `{"n":1,"o":{"x":"NaN"}}`, `{"n":2,"o":{"x":"Infinity"}}`,
		`{"n":3,"o":{"x":"-Infinity"}}`, `{"n":4,"o":{"x":0.1}}`, `{"n":5,"o":{"x":null}}`)
	for where, want := range map[string]int64{"o.x = 0": 0, "o.x = 0.1": 1, "o.x > 'Infinity'": 1, "o.x < 0": 1, "o.x > n": 2, "o.x <> 'NaN'": 3} {
		result, err := f.DeleteRows(t.Context(), "t", lakeql.DeleteRows{Where: where, DryRun: true})
		require.NoError(t, err, where)
		require.Equal(t, want, result.RowsDeleted, where)
	}
	_, err = f.DeleteRows(t.Context(), "t", lakeql.DeleteRows{Where: "o.x > 0"})
	require.NoError(t, err)
	require.Equal(t, []string{"3", "5"}, f.rows("SELECT n FROM t"))
}

func TestReadsAreExact(t *testing.T) {
	f := newFixture(t)
	f.exec("CREATE TABLE t (day date, span time, level tinyint(1), ratio float, amount decimal(4,2) unsigned)",
		"INSERT INTO t VALUES ('0000-00-00', '-100:00:00', 2, 1.2345678, 99.99)")
	require.Equal(t, []string{`{"day":"0000-00-00","span":"-100:00:00","level":"2","ratio":1.2345678,"amount":99.99}`}, f.scan("t"))
	require.Equal(t, []string{`{"level":2,"ratio":1.2345678,"amount":99.99}`}, f.read(f.Query(t.Context(), "SELECT level, ratio, amount FROM "+f.config.Schema+".t")))
	require.Empty(t, f.read(f.Query(t.Context(), "USE "+f.config.Schema)), "MySQL cannot prepare this statement")
	for _, check := range f.Doctor(t.Context()) {
		require.True(t, check.OK, check.Detail)
	}
	require.Equal(t, []string{"t"}, f.rows("SHOW TABLES"))
}

func FuzzDefinitions(f *testing.F) {
	f.Add("CREATE TABLE `t` (\n  `v` enum('a b','\\\\') CHARACTER SET latin1 NOT NULL DEFAULT 'a b' COMMENT '(',\n  KEY `v` (`v`)\n)")
	f.Fuzz(func(t *testing.T, text string) {
		require.Contains(t, text, defaultOf(text, "v"))
		require.Contains(t, text, strings.TrimPrefix(attributes(text, "v"), " "))
		members(text)
		dialect{}.reindex(text, nil)
		jsonLimits.Keep(text)
	})
}

func TestConditionsAreNotRoundedToTheColumn(t *testing.T) {
	f := newFixture(t)
	for i, c := range []struct{ kind, below, stored, above string }{
		{"time", "'09:59:59.6'", "'10:00:00'", "'10:00:00.4'"},
		{"datetime", "'2020-01-01 09:59:59.6'", "'2020-01-01 10:00:00'", "'2020-01-01 10:00:00.4'"},
		{"year", "99", "1999", "2000"},
	} {
		table := fmt.Sprint("t", i)
		f.exec("CREATE TABLE "+table+" (v "+c.kind+", KEY (v))", "INSERT INTO "+table+" VALUES ("+c.stored+")")
		for operator, want := range map[string]string{"=": "010", "<>": "101", "<": "001", "<=": "011", ">": "100", ">=": "110"} {
			got := ""
			for _, value := range []string{c.below, c.stored, c.above} {
				got += fmt.Sprint(len(f.read(f.Scan(t.Context(), table, lakeql.Scan{Where: "v " + operator + " " + value}))))
			}
			require.Equal(t, want, got, "%s %s", c.kind, operator)
		}
	}
}
