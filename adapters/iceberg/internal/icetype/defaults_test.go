package icetype

import (
	"encoding/json"
	"strings"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// defaults has a type, a default in the specification's form, and that value as lakeql shows it.
var defaults = [][3]string{
	{`"boolean"`, `true`, `true`},
	{`"int"`, `-7`, `-7`},
	{`"long"`, `9007199254740993`, `9007199254740993`},
	{`"double"`, `0.25`, `0.25`},
	{`"decimal(38, 2)"`, `"123456789012345678901234567890.10"`, `123456789012345678901234567890.10`},
	{`"date"`, `"2017-11-16"`, `2017-11-16`},
	{`"date"`, `17486`, `2017-11-16`},
	{`"time"`, `"22:31:08.123456"`, `22:31:08.123456`},
	{`"timestamp"`, `"9999-12-31T22:31:08.123456"`, `9999-12-31T22:31:08.123456`},
	{`"timestamptz"`, `"2017-11-16T22:31:08.123456+00:00"`, `2017-11-16T22:31:08.123456Z`},
	{`"string"`, `"(null)"`, `(null)`},
	{`"uuid"`, `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`, `f79c3e09-677c-4bbd-a479-3f349cb785e7`},
	{`{"type": "list", "element-id": 2, "element": "int", "element-required": false}`, `[1, null]`, `[1,null]`},
	{`{"type": "map", "key-id": 2, "key": "string", "value-id": 3, "value": "int", "value-required": false}`, `{"keys": ["a"], "values": [1]}`, `{"a":1}`},
	{`{"type": "struct", "fields": [{"id": 2, "name": "a", "type": "int", "required": false, "initial-default": 5}]}`, `{}`, `{"a":5}`},
}

func fieldWith(t *testing.T, kind, value string) (f ice.NestedField, ok bool) {
	require.NoError(t, json.Unmarshal([]byte(`{"id": 1, "name": "c", "required": false, "type": `+kind+`}`), &f))
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	ok = decoder.Decode(&f.WriteDefault) == nil && f.WriteDefault != nil
	return f, ok
}

func TestDefaultsOfEveryType(t *testing.T) {
	for _, c := range defaults {
		f, _ := fieldWith(t, c[0], c[1])
		value, err := Default(f, f.WriteDefault)
		require.NoError(t, err, c[0])
		require.Equal(t, c[2], string(render.Text(nil, value, 0)))
	}
	for kind, value := range map[string]string{`"int"`: `3000000000`, `"long"`: `1.5`, `"date"`: `"soon"`, `"binary"`: `"xyz"`, `"string"`: `[1]`} {
		f, _ := fieldWith(t, kind, value)
		_, err := Default(f, f.WriteDefault)
		require.ErrorContains(t, err, "cannot read its default", kind)
	}
}

func FuzzDefault(f *testing.F) {
	for i := range defaults {
		for _, c := range defaults {
			f.Add(uint(i), c[1])
		}
	}
	f.Fuzz(func(t *testing.T, kind uint, text string) {
		field, ok := fieldWith(t, defaults[kind%uint(len(defaults))][0], text)
		if value, err := Default(field, field.WriteDefault); ok && err == nil {
			require.Equal(t, 1, value.Len())
		}
	})
}
