package files

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func lines(records ...string) string { return strings.Join(records, "\n") + "\n" }

func TestJSONLayouts(t *testing.T) {
	examples := map[string]example{}
	for name, text := range map[string]string{
		"lines":         lines(`{"a":1,"b":{"c":"}\n{"}}`, "", `{"b":null, "a":2}`),
		"CRLF and BOM":  "\ufeff" + `{"a":1,"b":{"c":"}\n{"}}` + "\r\n" + `{"a":2}`,
		"one line":      `{"a":1,"b":{"c":"}\n{"}}{"a":2}`,
		"array":         `[{"a":1,"b":{"c":"}\n{"}},{"a":2}]`,
		"pretty":        lines("{", ` "a": 1,`, ` "b": {`, `  "c": "}\n{"`, " }", "}", "{", ` "a": 2`, "}"),
		"pretty array":  lines("[", " {", `  "a" : 1 ,`, `  "b": {"c": "}\n{"}`, " } ,", ` {"\u0061": 2}`, "]", ""),
		"keys in cases": lines(`{"a":1,"b":{"c":"}\n{"}}`, `{"A ":2}`),
	} {
		examples[name] = example{text: text, types: "a: long, b: struct<c: string>", rows: list(`1,{"c":"}\n{"}`, "2,null")}
	}
	examples["empty array"] = example{text: " [ ] "}
	check(t, examples)
}

func TestJSONTypes(t *testing.T) {
	examples := map[string]example{}
	for _, c := range [][3]string{
		{"9007199254740993 / null", "long", "9007199254740993 / null"},
		{"18446744073709551615", "decimal(38,0)", `"18446744073709551615"`},
		{`1 / 1e3 / 1.234 / NaN / "-Infinity"`, "double", `1 / 1000 / 1.234 / "NaN" / "-Infinity"`},
		{`1 / 2 / "3"`, "string", `"1" / "2" / "3"`},
		{`1.50 / true / {"a": [1, "x y"]} / []`, "string", `"1.50" / "true" / "{\"a\":[1,\"x y\"]}" / "[]"`},
		{`{"a":1} / {"a":1} / 5`, "string", `"{\"a\":1}" / "{\"a\":1}" / "5"`},
		{`"2025-01-31" / "2025-01-31 10:00:00"`, "timestamp", `"2025-01-31T00:00:00" / "2025-01-31T10:00:00"`},
		{`"2025-01-31" / "2025-01-31" / ""`, "string", `"2025-01-31" / "2025-01-31" / ""`},
		{`"31/01/2025" / "NA" / "true"`, "string", `"31/01/2025" / "NA" / "true"`},
		{`"\ud83d\ude00\u00e9\/\u0000"`, "string", `"😀é/\u0000"`},
		{"null / null", "string", "null / null"},
		{"{} / {}", "string", `"{}" / "{}"`},
		{`{} / {} / {"a":true} / {"b":[]}`, "struct<a: boolean, b: list<string>>",
			`{"a":null,"b":null} / {"a":null,"b":null} / {"a":true,"b":null} / {"a":null,"b":[]}`},
		{"[] / null / [[1]] / [null,[2.5,null]]", "list<list<double>>", "[] / null / [[1.0]] / [null,[2.5,null]]"},
		{`[{"a":1}] / [{"b":"x"},null]`, "list<struct<a: long, b: string>>", `[{"a":1,"b":null}] / [{"a":null,"b":"x"},null]`},
		{`{"a":1} / {"A":2} / {"a":3,"A":"x"}`, "struct<a: long, A_2: string>", `{"a":1,"A_2":null} / {"a":null,"A_2":"2"} / {"a":3,"A_2":"x"}`},
	} {
		examples[c[0]] = example{text: `{"v":` + strings.ReplaceAll(c[0], " / ", "}\n{\"v\":") + "}\n", types: "v: " + c[1], rows: strings.Split(c[2], " / ")}
	}
	examples["late keys"] = example{text: lines(`{"a":1}`, `{"a":2}`, `{"a":3}`, `{"c":4,"":5}`), types: "a: long, c: long, column_3: long",
		rows: list("1,null,null", "2,null,null", "3,null,null", "null,4,5")}
	examples["known struct grows"] = example{trial: trial{known: "s: struct<x: int, y: int>, m: map<string, long>"},
		text: lines(`{"s":{"y":1},"m":{"k":1}}`, `{"s":{"z":"a"}}`), types: "s: struct<x: int, y: int, z: string>, m: map<string, long>",
		rows: list(`{"x":null,"y":1,"z":null},{"k":1}`, `{"x":null,"y":null,"z":"a"},null`)}
	examples["numbers know no convention"] = example{trial: trial{known: "a: double, b: double", Settings: Settings{Decimal: ","}},
		text: `{"a":1.234,"b":"1.234"}`, rows: list("1.234,1234")}
	check(t, examples)
}

func TestBrokenJSON(t *testing.T) {
	good := `{"a":1}`
	check(t, map[string]example{
		"bad lines": {text: lines(good, `{"a":"x",}`, `{"b":[1,`, good, "17", `{"a":1,"a":2}`, `{"a":"x`, "oops", good), types: "a: long", rows: list("1", "1", "1"),
			bad: list("stdin:2: : broken JSON: '}' where a quoted key", "stdin:3: : broken JSON: the line ends", `stdin:5: : "17" is not a JSON object`,
				`stdin:6: a: the key "a" is there twice`, "stdin:7", "stdin:8")},
		"a bad first line": {text: lines(`{"a":`, good, good), rows: list("1", "1"), bad: list("stdin:1")},
		"half a pair":      {text: `{"a":"\ud83d"}`, bad: list("surrogate")},
		"half a record":    {text: lines(good, good) + `{"a":1`, err: "stdin:3: the file is cut off"},
		"half a string":    {text: lines(good, `{"a":"x`), err: "stdin:2: the file is cut off"},
		"an open array":    {text: lines("[", good+",", good), err: "stdin:3: the file is cut off"},
		"after a comma":    {text: "[" + good + ",", err: "cut off"},
		"a trailing comma": {text: "[" + good + ",]", err: "']' where a value should be"},
		"no comma":         {text: lines("[", good, good, "]"), err: "stdin:3: broken JSON"},
		"two arrays":       {text: lines("["+good+"]", "["+good+"]"), err: "stdin:2: there is more text after the JSON array"},
		"pretty":           {text: lines("{", `"a": 1`, "}", "{", `"a" 2`, "}"), err: "stdin:5: broken JSON: '2' where a colon"},
	})
}

func TestALateKeyInAStream(t *testing.T) {
	text := strings.Repeat(`{"a":1}`+"\n", 100) + `{"a":1,"late":2}`
	_, err := trial{sample: 16, chunk: 64}.stream(t, text)
	require.ErrorContains(t, err, `stdin:101: column "late" was not in the start of the stream`)
	require.ErrorContains(t, err, "Load.Types late=")

	o, err := trial{sample: 16, chunk: 64, known: "late: long, never: long"}.stream(t, text)
	require.NoError(t, err)
	require.Equal(t, "1,2,null", o.rows[100])
	require.Len(t, o.absent, 1)
	require.Equal(t, "never", o.absent[0].Column)
}
