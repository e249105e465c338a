package files

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

var table = rows.Options{Table: "t"}

// column makes an example of one column, whose values are given with " / " between them.
func column(values, typ, want string) example {
	e := example{text: "v|end\n" + strings.ReplaceAll(values, " / ", "|.\n") + "|.\n", types: "v: " + typ + ", end: string"}
	for value := range strings.SplitSeq(want, " / ") {
		if want != "" {
			e.rows = append(e.rows, value+`,"."`)
		}
	}
	return e
}

func (e example) with(change func(*example)) example { change(&e); return e }

func (e example) set(settings Settings) example { e.Settings = settings; return e }

func TestInference(t *testing.T) {
	examples := map[string]example{}
	for _, c := range [][3]string{
		{"1 / -2 / NA / N/A / NULL / \\N /  / \"\"", "long", "1 / -2 / null / null / null / null / null / null"},
		{"9223372036854775807 / -9223372036854775808", "long", "9223372036854775807 / -9223372036854775808"},
		{"1 / 9223372036854775808", "decimal(38,0)", `"1" / "9223372036854775808"`},
		{"1 / 2 / 1.5", "double", "1 / 2 / 1.5"},
		{"1.5 / 9007199254740993", "decimal(38,1)", `"1.5" / "9007199254740993.0"`},
		{"0.30000000000000004 / 0.28999999999999998", "double", "0.30000000000000004 / 0.29"},
		{"0.5 / 3.14159265358979323846", "decimal(38,20)", `"0.50000000000000000000" / "3.14159265358979323846"`},
		{"1 / 1234567890123456789012345678901234567891", "string", `"1" / "1234567890123456789012345678901234567891"`},
		{"1 / 1e+400", "string", `"1" / "1e+400"`},
		{"1e-05 / 1.5E+10 / .5 / +1.5 / \u22122", "double", "0.00001 / 15000000000 / 0.5 / 1.5 / -2"},
		{"NaN / -Infinity / 1", "double", `"NaN" / "-Infinity" / 1`},
		{"Nan / Inf", "string", `"Nan" / "Inf"`},
		{"1 / 007", "string", `"1" / "007"`},
		{"1 / +4930123456", "string", `"1" / "+4930123456"`},
		{"1 / 12E45", "string", `"1" / "12E45"`},
		{"1 / NA / n/a yet", "string", `"1" / "NA" / "n/a yet"`},
		{"601 234 567", "string", `"601 234 567"`},
		{"192.168.100.200", "string", `"192.168.100.200"`},
		{"1 234 / 12 / 1'000'000", "long", "1234 / 12 / 1000000"},
		{"1.234 / 2.500", "double", "1.234 / 2.5"},
		{"1,234 / 7 / 1,234.5", "double", "1234 / 7 / 1234.5"},
		{"1,234 / 7 / 1,234,567", "long", "1234 / 7 / 1234567"},
		{"1.234 / 7 / 7 / 7 / 12,5 / 1\u00a0234,5", "double", "1234 / 7 / 7 / 7 / 12.5 / 1234.5"},
		{"1.5 / 1,5", "string", `"1.5" / "1,5"`},
		{" /  / ", "string", "null / null / null"},
		{" /  /  /  /  / 5", "long", "null / null / null / null / null / 5"},
		{"NA / \"\" / ", "string", `"NA" / "" / null`},
		{"true / FALSE / True", "boolean", "true / false / true"},
		{"YES / NO", "string", `"YES" / "NO"`},
		{"2024-02-29 / 2024/1/5 / 5 Jan 2024 / January 5th, 2024 / 05-JAN-2024 / 01/01/2024", "date",
			`"2024-02-29" / "2024-01-05" / "2024-01-05" / "2024-01-05" / "2024-01-05" / "2024-01-01"`},
		{"2024-02-28 / 2023-02-29", "string", `"2024-02-28" / "2023-02-29"`},
		{"03/04/2025 / 03/04/2025 / 31.01.2025", "date", `"2025-04-03" / "2025-04-03" / "2025-01-31"`},
		{"03/04/2025 / 03/04/2025 / 1/31/2025 1:05 PM", "timestamp", `"2025-03-04T00:00:00" / "2025-03-04T00:00:00" / "2025-01-31T13:05:00"`},
		{"31/01/2025 / 01/31/2025", "string", `"31/01/2025" / "01/31/2025"`},
		{"1969-12-31 23:59:59.5 / 2025-01-31T10:00 / 2025-01-31T10:00:00.123456000", "timestamp",
			`"1969-12-31T23:59:59.5" / "2025-01-31T10:00:00" / "2025-01-31T10:00:00.123456"`},
		{"2025-01-31T10:00:00Z / 2025-01-31 10:00:00+05:30 / 2025-01-31 10:00:00 UTC / Fri, 31 Jan 2025 10:00:00 -0100", "timestamptz",
			`"2025-01-31T10:00:00Z" / "2025-01-31T04:30:00Z" / "2025-01-31T10:00:00Z" / "2025-01-31T11:00:00Z"`},
		{"2025-01-31T10:00:00Z / 2025-01-31T10:00:00", "string", `"2025-01-31T10:00:00Z" / "2025-01-31T10:00:00"`},
		{"23:59:59.5 / 09:30 / 12:00 am", "time", `"23:59:59.5" / "09:30:00" / "00:00:00"`},
		{"3:45", "string", `"3:45"`},
	} {
		examples[c[0]] = column(c[0], c[1], c[2])
	}
	check(t, examples)
}

func TestConventions(t *testing.T) {
	remembering := func(e *example) { e.Conventions = rows.Conventions{DateOrder: "dmy", Decimal: ","} }
	check(t, map[string]example{
		"two-way dates":   {text: "d\n03/04/2025\n05/06/2025\n", err: "column \"d\": its dates read two ways, as 03/04/2025 does\nSay which comes first with Options.DateFormat"},
		"two-way numbers": {text: "a;n\nx;1\nx;2\nx;1,234\n", err: "column \"n\": its numbers read two ways, as 1,234 does\nName the decimal mark with Options.Decimal"},
		"also when known": {text: "d\n2025-01-01\n03/04/2025\n", trial: trial{known: "d: date"}, err: "Options.DateFormat"},
		"settled by a neighbour": {text: "a;b;c;d\n1,234;1;03/04/2025;\n1.000;0,5;;04/13/2025\n",
			rows: list(`1.234,1,"2025-03-04",null`, `1000,0.5,null,"2025-04-13"`)},
		"by the flag":      column("1,234", "long", "1234").set(Settings{Decimal: "."}),
		"by the date flag": column("03/04/25 / 2025-01-31", "date", `"2025-04-03" / "2025-01-31"`).set(Settings{DateFormat: "%d/%m/%y"}),
		"compact dates":    column("20250131", "date", `"2025-01-31"`).set(Settings{DateFormat: "YYYYMMDD"}),
		"remembered order": column("03/04/2025", "date", `"2025-04-03"`).with(remembering),
		"remembered mark":  column("1.234", "long", "1234").with(remembering),
		"the file knows best": column("03/04/2025 / 03/04/2025 / 04/13/2025", "date", `"2025-03-04" / "2025-03-04" / "2025-04-13"`).
			with(remembering).with(func(e *example) { e.known = "v: date" }),
		"two-digit years": column("1/21/77", "string", `"1/21/77"`).with(func(e *example) { e.notice = "Options.DateFormat" }),
		"a spoiler":       column("? / 1 / 2", "string", `"?" / "1" / "2"`).with(func(e *example) { e.notice = `because of the value "?"` }),
		"null markers":    column("- / 1 / -999", "long", "null / 1 / null").set(Settings{Null: list("-", "-999")}),
		"null in strings": column("NA / x", "string", `null / "x"`).set(Settings{Null: list("NA")}),
	})
	o, err := trial{}.text(t, "d;n\n31.01.2025;1,5\n")
	require.NoError(t, err)
	require.Equal(t, rows.Conventions{DateOrder: "dmy", Decimal: ","}, o.conventions)
	o, err = trial{}.text(t, "d;n\n2025-01-31;1\n")
	require.NoError(t, err)
	require.Zero(t, o.conventions)
}

func TestCommasInACommaSeparatedFile(t *testing.T) {
	const doubt = "may be lists or codes"
	few, many := strings.Repeat("x,2\n", 10)+"x,\"2,4\"\n", strings.Repeat("x,\"2,4\"\n", 2)
	repeat := func(row string, count int) []string { return slices.Repeat(list(row), count) }
	check(t, map[string]example{
		"lists":            {text: "a,n\nx,2\n" + many, err: "may be lists or numbers"},
		"no list":          {text: "a,n\n" + many + "x,\"0,5\"\n", rows: list(`"x",2.4`, `"x",2.4`, `"x",0.5`)},
		"money":            {text: "a,n\n\"1,2\",\"12,50\"\n3,\"7,25\"\n", rows: list(`1.2,12.5`, `3,7.25`)},
		"two of lists":     {text: "a,n\n\"1,2\",\"2,10\"\n3,\"2,1\"\n", err: "Load.Types a=string"},
		"rare":             {text: "a,n\n" + few, rows: append(repeat(`"x","2"`, 10), `"x","2,4"`), notice: doubt},
		"rare at last":     {text: "a,n\nx,\"2,4\"\n" + strings.Repeat("x,2\n", 10), rows: append(list(`"x","2,4"`), repeat(`"x","2"`, 10)...)},
		"rare at first":    {text: "a,n\n" + few + many, err: "Options.Decimal ,"},
		"by the flag":      {text: "a,n\n" + few, rows: append(repeat(`"x",2`, 10), `"x",2.4`), trial: trial{Settings: Settings{Decimal: ","}}},
		"beside points":    {text: "ids,phone,x,y\n\"1,2\",555.123.456,1.5,1.234\n", rows: list(`"1,2","555.123.456",1.5,1.234`), notice: doubt},
		"among semicolons": {text: "a;n\n" + strings.Repeat("x;2\n", 10) + "x;2,4\n", rows: append(repeat(`"x",2`, 10), `"x",2.4`)},
	})
}

func TestKnownTypes(t *testing.T) {
	examples := map[string]example{}
	for _, c := range [][4]string{
		{"long", "12.0 / 1e+3 / 12.50", "12 / 1000", "\"12.50\" is not a long. To keep such values, run `Source.Alter t with Alter.Types v=double`"},
		{"long", "1 / 007", "1", "Alter.Types v=string"},
		{"long", "n/a / 1", "1", `Options.Null "n/a"`},
		{"long", "9223372036854775808", "", "'v=decimal(38,0)'"},
		{"int", "-2147483648 / 2147483648", "-2147483648", "Alter.Types v=long"},
		{"float", "0.1 / 16777217", "0.1", "Alter.Types v=double"},
		{"double", "1 / Hello Gabi", "1", `stdin:3: v: "Hello Gabi" is not a double`},
		{"double", "1.5 / 2.5 / 3,5", "1.5 / 2.5", "Options.Decimal"},
		{"double", "9007199254740993", "", "too many digits"},
		{"decimal(4,0)", "9999 / -12.00 / 10000", `"9999" / "-12"`, "'v=decimal(38,0)'"},
		{"decimal(38,18)", "12345678901234567890.123456789012345678 / 0.0000000000000000001", `"12345678901234567890.123456789012345678"`, "v=string"},
		{"decimal(5,2)", "999.9 / 1.234", `"999.90"`, "'v=decimal(38,3)'"},
		{"boolean", "t / No / 1 / 2", "true / false / true", "is not a boolean"},
		{"date", "2025-01-31 00:00:00 / 2025-01-31 00:00:01", `"2025-01-31"`, "v=timestamp"},
		{"date", "1/21/77", "", "Options.DateFormat"},
		{"timestamp", "2025-01-31 / 2025-01-31T00:00:00Z", `"2025-01-31T00:00:00"`, "has a time zone"},
		{"timestamp", "2025-01-31 00:00:00.1234567", "", "Load.TruncateTimestamps"},
		{"timestamptz", "2025-01-31 00:00:00", "", "has no time zone"},
		{"time", "3:45 / 24:00:00", `"03:45:00"`, "is not a time"},
		{"binary", `00ff / \x0A / "" / xyz`, `"00ff" / "0a" / ""`, "hexadecimal"},
		{"uuid", "F47AC10B-58CC-4372-A567-0E02B2C3D479 / 1", `"f47ac10b-58cc-4372-a567-0e02b2c3d479"`, "is not a uuid"},
		{"list<long>", "[1, null] / [] / [1.5]", "[1,null] / []", `v.element: "1.5" is not a long`},
		{"map<long, date>", `{"1":"2025-01-31"} / {"1":null,"1":null}`, `{"1":"2025-01-31"}`, "is a key twice"},
		{"struct<a: long>", `{"A":1} / {"b":1}`, `{"a":1}`, `no field for the key "b"`},
	} {
		examples[c[0]+" "+c[1]] = column(c[1], c[0], c[2]).with(func(e *example) { e.known, e.Options, e.bad = "v: "+c[0], table, list(c[3]) })
	}
	declare := func(e *example) { e.known, e.Declared, e.TruncateTimestamps = e.types, list("V"), true }
	examples["declared long"] = column("007 / +5", "long", "7 / 5").with(declare)
	examples["declared UTC"] = column("2025-01-31 10:00:00.1234567", "timestamptz", `"2025-01-31T10:00:00.123456Z"`).with(declare)
	check(t, examples)
}

func TestALateValueWidensAFileAndFailsAStream(t *testing.T) {
	const count = 300_000
	var text strings.Builder
	text.WriteString("n\n")
	for i := range count {
		fmt.Fprintln(&text, i)
	}
	for late, want := range map[string][3]string{
		"1.5": {"n: double", "5", "1.5"}, "007": {"n: string", `"5"`, `"007"`},
	} {
		o, err := trial{}.text(t, text.String()+late)
		require.NoError(t, err)
		require.Equal(t, want, [3]string{o.types(), o.rows[5], o.rows[count]})
		require.Equal(t, 2, o.passes)
		require.EqualValues(t, text.Len()+3, o.progress)

		_, err = trial{}.stream(t, text.String()+late)
		require.ErrorIs(t, err, lakeql.ErrValidation)
		require.ErrorContains(t, err, fmt.Sprintf(`stdin:%d: column "n": "%s"`, count+2, late))
		require.ErrorContains(t, err, "Load.Types n=")
	}
	o, err := trial{Options: rows.Options{Spool: true}}.stream(t, text.String()+"1.5")
	require.NoError(t, err)
	require.Equal(t, "n: double", o.types())
}

func TestUsualValuesNeedOnePass(t *testing.T) {
	text := "n,x,at,note,sparse\n1,0.5,2025-01-31T10:00:00,a,\n" + strings.Repeat("NA, 1e-05,2025-01-31,2,\n", 20) + "1,1,,,text\n2,2,,,3\n"
	o, err := trial{sample: 100, chunk: 100, Options: rows.Options{Workers: 1}}.text(t, text)
	require.NoError(t, err)
	require.Equal(t, "n: long, x: double, at: timestamp, note: string, sparse: string", o.types())
	require.Equal(t, 1, o.passes)
}
