package iceberg

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// shared is a table that Trino can query too. In its statements, @ stands for the table's name.
type shared struct {
	*rig
	db *sql.DB
}

func newShared(t *testing.T) shared { return shared{openRig(t, sharedLake(t), "t"), testenv.Trino(t)} }

func (s shared) spell(statement string) string {
	return strings.ReplaceAll(statement, "@", s.config.Schema+"."+s.table)
}

// soon bounds a statement: Trino retries for minutes on metadata that it cannot parse.
func (s shared) soon() context.Context {
	ctx, cancel := context.WithTimeout(s.Context(), 40*time.Second)
	s.Cleanup(cancel)
	return ctx
}

func (s shared) exec(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		_, err := s.db.ExecContext(s.soon(), s.spell(statement))
		require.NoError(s, err, statement)
	}
}

func (s shared) value(query string) (value string) {
	s.Helper()
	require.NoError(s, s.db.QueryRowContext(s.soon(), s.spell(query)).Scan(&value), query)
	return value
}

// ids returns, for each filter, the ids of the rows that Trino finds with it.
func (s shared) ids(filters ...string) []string {
	s.Helper()
	queries := make([]string, len(filters))
	for i, filter := range filters {
		queries[i] = "(SELECT coalesce(array_join(array_sort(array_agg(id)), ' '), '') FROM @ WHERE " + filter + ")"
	}
	return strings.Split(s.value("SELECT "+strings.Join(queries, " || '|' || ")), "|")
}

func TestTrinoCountsZipCodesByState(t *testing.T) {
	s := newShared(t)
	request := s.partitionedBy("state")
	request.Table = s.table
	_, err := s.lake.Load(t.Context(), request, input.Files(testenv.Shared(t, "csv/zipcodes.csv")))
	require.NoError(t, err)
	require.Equal(t, "42049 3256", s.value(`SELECT format('%s %s', count(*), count_if(zip_code LIKE '0%')) FROM @`))
	require.Equal(t, "Holtsville", s.value(`SELECT city FROM @ WHERE state = 'NY' AND zip_code = '00501'`))
}

// Each value is alone in a manifest, and later in a merged one. A wrong bound in either hides its row.
func TestTrinoFindsEveryAwkwardPartitionValue(t *testing.T) {
	s := newShared(t)
	values := []any{"", nil, "null", "a/", "a?", "é", "x%3Ay", " ", "..", "a=b", "__HIVE_DEFAULT_PARTITION__", "😀", strings.Repeat("z", 5000)}
	request := s.partitionedBy(`"1 my-col"`)
	request.Table = s.table
	var filters, want []string
	for id, value := range values {
		_, err := s.lake.Load(t.Context(), request, input.Slice([]map[string]any{{"id": id, "1 my-col": value, "copy": value}}))
		require.NoError(t, err)
		filter := fmt.Sprintf(`"1 my-col" = '%s' AND copy = '%[1]s'`, value)
		if value == nil {
			filter = `"1 my-col" IS NULL AND copy IS NULL`
		}
		filters, want = append(filters, filter), append(want, fmt.Sprint(id))
	}
	require.Equal(t, want, s.ids(filters...))
	for range 4 {
		s.append(`{"id":99,"1\u0020my-col":"other"}`)
	}
	manifests, err := s.handle().manifests.List(t.Context(), s.handle().current())
	require.NoError(t, err)
	require.Len(t, manifests, 2)
	require.Equal(t, want, s.ids(filters...))

	// Null, "null" and "" are three partitions, also within one load.
	request.Strategy = lakeql.ReplacePartitions
	result := s.load(request, `{"id":20,"1\u0020my-col":null} {"id":21,"1\u0020my-col":""}`)
	require.EqualValues(t, 2, result.RowsDeleted)
	require.Equal(t, []string{"20", "21", "2"}, s.ids(`"1 my-col" IS NULL`, `"1 my-col" = ''`, `"1 my-col" = 'null'`))
}

func TestTrinoFindsEveryTypeAsAColumnAndAsAPartition(t *testing.T) {
	cases := []struct{ kind, text, literal string }{
		{"boolean", `true`, `true`},
		{"int", `-2147483648`, `-2147483648`},
		{"long", `9223372036854775807`, `9223372036854775807`},
		{"float", `1.5`, `REAL '1.5'`},
		{"double", `-2.5e300`, `-2.5e300`},
		{"decimal(4,0)", `-9999`, `DECIMAL '-9999'`},
		{"decimal(38,18)", `"12345678901234567890.123456789012345678"`, `DECIMAL '12345678901234567890.123456789012345678'`},
		{"date", `"1969-12-31"`, `DATE '1969-12-31'`},
		{"time", `"23:59:59.999999"`, `TIME '23:59:59.999999'`},
		{"timestamp", `"1969-12-31T23:59:59.000001"`, `TIMESTAMP '1969-12-31 23:59:59.000001'`},
		{"timestamptz", `"2025-01-01T05:30:00+05:30"`, `TIMESTAMP '2025-01-01 00:00:00 UTC'`},
		{"string", `"é"`, `'é'`},
		{"binary", `""`, `X''`},
		{"uuid", `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`, `UUID 'f79c3e09-677c-4bbd-a479-3f349cb785e7'`},
		{"struct<a: long>", `{"a":1}`, `CAST(ROW(1) AS ROW(a bigint))`},
		{"list<string>", `["a"]`, `ARRAY['a']`},
		{"map<string, long>", `{"k":1}`, `MAP(ARRAY['k'], ARRAY[BIGINT '1'])`},
	}
	types, row := map[string]schema.Type{}, map[string]json.RawMessage{"id": []byte("1")}
	var names, flat, equal, null []string
	for i, c := range cases {
		name := fmt.Sprint("c", i)
		kind, err := schema.ParseType(c.kind)
		require.NoError(t, err)
		types[name], row[name] = kind, json.RawMessage(c.text)
		names, equal, null = append(names, name), append(equal, name+" = "+c.literal), append(null, name+" IS NULL")
		if !kind.Nested() && kind.Precision != 38 {
			flat = append(flat, name)
		}
	}
	text, err := json.Marshal(row)
	require.NoError(t, err)
	for _, spec := range []string{"id", strings.Join(flat, ","), "bucket(c2, 7), truncate(c6, 10), year(c7), day(c9), hour(c10), truncate(c11, 1), bucket(c13, 5)"} {
		s := newShared(t)
		request := s.partitionedBy(spec)
		request.Types = types
		s.load(request, string(text)+` {"id":2}`)
		// This writes the manifest again from what was read of it.
		request.Strategy = lakeql.ReplacePartitions
		require.EqualValues(t, 1, s.load(request, `{"id":2,"`+strings.Join(names, `":null,"`)+`":null}`).RowsDeleted, spec)
		require.Equal(t, []string{"1", "2"}, s.ids(strings.Join(equal, " AND "), strings.Join(null, " AND ")), spec)
		require.EqualValues(t, 1, s.load(request, string(text)).RowsDeleted, spec)
	}

	r := newRig(t)
	request := r.partitionedBy("c5, c6")
	request.Types = types
	_, err = r.tryLoad(request, string(text))
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
}

func TestTrinoFindsNaN(t *testing.T) {
	s := newShared(t)
	request := s.partitionedBy("p")
	request.Types = map[string]schema.Type{"p": {Kind: schema.Double}, "v": {Kind: schema.Double}}
	s.load(request, "id,p,v 1,NaN,1 2,1,NaN 3,1,1")
	require.Equal(t, []string{"1", "2", "2"}, s.ids("is_nan(p)", "is_nan(v)", "v <> 1"))
}

func TestLoadsIntoATableThatTrinoCreated(t *testing.T) {
	s := newShared(t)
	s.exec(fmt.Sprintf("CREATE SCHEMA %s WITH (location = '%s')", s.config.Schema, strings.Replace(s.config.Location, "s3://", "s3a://", 1)),
		`CREATE TABLE @ (id integer NOT NULL COMMENT 'the key', "at" date, "my-col" varchar) WITH (partitioning = ARRAY['day("at")', '"my-col"'], sorted_by = ARRAY['id'])`,
		`INSERT INTO @ VALUES (1, DATE '2025-01-01', 'a/'), (2, DATE '2025-01-01', 'a/'), (3, DATE '2025-01-02', '')`)
	first := s.load(lakeql.Load{ID: "a", NewColumns: lakeql.Add}, "id,at,my-col,extra 4,2025-01-01,a/,x")
	s.exec(`DELETE FROM @ WHERE id = 1`)
	require.EqualValues(t, 2, s.load(lakeql.Load{ID: "b", Strategy: lakeql.ReplacePartitions}, "id,at,my-col 5,2025-01-01,a/").RowsDeleted)
	require.Equal(t, []string{"3 5", "3"}, s.ids("true", `"my-col" = ''`))
	require.Contains(t, s.value("SHOW CREATE TABLE @"), "the key")

	s.exec(fmt.Sprintf("CALL system.rollback_to_snapshot('%s', 't', %d)", s.config.Schema, first.Tables[0].Snapshot))
	require.Equal(t, []bool{true, false}, []bool{s.remembers("a"), s.remembers("b")})
	s.maintain(keepNothing)
	require.Equal(t, []string{"1 2 3 4"}, s.ids("true"))

	// The sort order does not outlive its column.
	reset := s.partitionedBy("other")
	reset.Strategy, reset.ResetSchema = lakeql.FullLoad, true
	s.load(reset, "id,other,at,my-col x,1,2025-01-01,a")
	require.Equal(t, []string{"x"}, s.ids("other = 1"))
	s.exec(`INSERT INTO @ (id, other) VALUES ('y', 2)`)
	require.Equal(t, []string{"x,1,2025-01-01,a", "y,2,,"}, s.sorted())
	s.rollback(0)
	s.rollback(0)
	require.Equal(t, []string{"1 2 3 4"}, s.ids("other IS NULL"))
}

var lostRace = regexp.MustCompile("Failed to commit|Failed to update table due to concurrent updates")

func TestTrinoWritesWhileLoadsRun(t *testing.T) {
	s := newShared(t)
	s.append("id 0")
	var inserts errgroup.Group
	done := make(chan struct{})
	inserts.Go(func() error {
		defer close(done)
		for id := -3; id < 0; id++ {
			_, err := s.db.ExecContext(t.Context(), s.spell(fmt.Sprintf("INSERT INTO @ VALUES (%d)", id)))
			if err != nil && lostRace.MatchString(err.Error()) {
				id-- // Trino gives up after a few lost races.
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	last := 0
	for running := true; running; {
		last++
		s.load(lakeql.Load{ID: fmt.Sprint(last)}, fmt.Sprint("id ", last))
		select {
		case <-done:
			running = false
		case <-time.After(rand.N(400 * time.Millisecond)):
		}
	}
	require.NoError(t, inserts.Wait())
	require.Equal(t, []string{numbered("", "%d", -3, last)[1:]}, s.ids("true"))
	require.True(t, s.remembers("1"))
}

func TestThreeProcessesStageOneFullLoad(t *testing.T) {
	s := newShared(t)
	s.append("id 99")
	job{Config: s.config, Strategy: lakeql.FullLoad, Stage: true}.race(t, 3, 1)
	require.Equal(t, []string{"99"}, s.ids("true"))
	require.Equal(t, lakeql.Committed, s.publish("0", "1", "2").Status)
	require.Equal(t, []string{"0 1 2"}, s.ids("true"))
	before := s.handle().pointer
	require.Equal(t, lakeql.AlreadyLoaded, s.publish("0", "1", "2").Status)
	require.Equal(t, before, s.handle().pointer)
	require.Len(t, s.handle().meta.Snapshots(), 2)
}
