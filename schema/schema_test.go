package schema_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/schema"
)

func ExampleParseType() {
	t, err := schema.ParseType("list<struct<sku: string, price: decimal(12,2)>>")
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Kind, t.Fields[0].Type.Fields.Names())
	// Output: list [sku price]
}

func TestTypesReadBackAsTheyPrint(t *testing.T) {
	for given, printed := range map[string]string{
		"LONG": "long", "bigint": "long", " decimal( 38 , 18 ) ": "decimal(38,18)", "numeric(4)": "decimal(4,0)",
		"map<string,array<uuid>>":            "map<string, list<uuid>>",
		`struct<Größe:int,"a, ""b"">":date>`: `struct<Größe: int, "a, ""b"">": date>`,
	} {
		parsed, err := schema.ParseType(given)
		require.NoError(t, err, given)
		require.Equal(t, printed, parsed.String())

		encoded, err := json.Marshal(parsed)
		require.NoError(t, err)
		var decoded schema.Type
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		require.Equal(t, parsed, decoded)
	}
}

func TestWrongTypesSayHowToWriteThem(t *testing.T) {
	for given, want := range map[string]string{
		"": "the types are", "money": "the types are", "decimal": "decimal(P,S)", "decimal(39,0)": "1 to 38",
		"decimal(2,3)": "decimal(P,S)", "list<long": "list<TYPE>", "map<long>": "map<TYPE, TYPE>",
		"struct<a: int, A: int>": "twice", "long long": "unexpected",
	} {
		_, err := schema.ParseType(given)
		require.ErrorContains(t, err, want, given)
	}
}

func TestColumnsMatchWhateverTheirCaseAndPadding(t *testing.T) {
	columns := schema.Schema{{Name: "id"}, {Name: "Größe"}}
	require.Equal(t, 1, columns.Index(" GRÖßE "))
	require.Equal(t, -1, columns.Index("i d"))
}

func FuzzParseType(f *testing.F) {
	for _, seed := range []string{"long", "decimal(12, 2)", "map<string, list<uuid>>", `struct<a: int, "e-""mail": string>`, "list<"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := schema.ParseType(text)
		if err != nil {
			return
		}
		again, err := schema.ParseType(parsed.String())
		require.NoError(t, err)
		require.Equal(t, parsed, again)
	})
}
