package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestParseTypes(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"a=long":                             {"a": "long"},
		"a=decimal(12,2), b=string":          {"a": "decimal(12,2)", "b": "string"},
		"m=map<string,decimal(4,0)>,z=date":  {"m": "map<string,decimal(4,0)>", "z": "date"},
		"Amount (net, EUR)=double,x=y=float": {"Amount (net, EUR)": "double", "x=y": "float"},
		`"a ""b"""=int`:                      {`a "b"`: "int"},
	} {
		got := map[string]schema.Type{}
		require.NoError(t, parseTypes(text, got), text)
		require.Len(t, got, len(want), text)
		for name, spelled := range want {
			parsed, err := schema.ParseType(spelled)
			require.NoError(t, err)
			require.Equal(t, parsed, got[name], text)
		}
	}
	for _, text := range []string{"", "a", "=long", "a=", "a=long,", "a=lung,b=long", "a=decimal(12", "a=decimal(99,2),b=long", "a=long,a=date"} {
		require.Error(t, parseTypes(text, map[string]schema.Type{}), text)
	}
}

func TestParseRenames(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"a=b,c=d":       {"a": "b", "c": "d"},
		"net, EUR=net":  {"net, EUR": "net"},
		`"a=b"=formula`: {"a=b": "formula"},
	} {
		got := map[string]string{}
		require.NoError(t, parseRenames(text, got), text)
		require.Equal(t, want, got)
	}
	for _, text := range []string{"", "a", "a=", "a=b=c", "a=b,a=c"} {
		require.Error(t, parseRenames(text, map[string]string{}), text)
	}
}

func TestParseRange(t *testing.T) {
	for text, want := range map[string][2]*int64{
		"1..5": {new(int64(1)), new(int64(5))}, "0..": {new(int64(0)), nil}, "..0": {nil, new(int64(0))}, "7": {new(int64(7)), new(int64(7))},
	} {
		least, most, err := parseRange(text)
		require.NoError(t, err)
		require.Equal(t, want, [2]*int64{least, most}, text)
	}
	for _, text := range []string{"", "..", "5..1", "-1..", "a..b", "1...5"} {
		_, _, err := parseRange(text)
		require.Error(t, err, text)
	}
}

func TestParseAsOf(t *testing.T) {
	for text, want := range map[string]string{
		"-42":                         "-42 0001-01-01T00:00:00Z",
		"2025-01-16":                  "0 2025-01-16T00:00:00Z",
		"2025-01-16 08:00:00.5":       "0 2025-01-16T08:00:00.5Z",
		"2025-01-16T08:00:00.0+05:30": "0 2025-01-16T02:30:00Z",
	} {
		var scan lakeql.Scan
		require.NoError(t, parseAsOf(text, &scan))
		require.Equal(t, want, fmt.Sprint(scan.Snapshot, " ", scan.AsOf.UTC().Format(time.RFC3339Nano)))
	}
	require.Error(t, parseAsOf("yesterday", new(lakeql.Scan)))
}
