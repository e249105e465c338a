package files

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestLayouts(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String("id\tname\r\n1\tZoë\r\n2\tBo\r\n")
	require.NoError(t, err)
	examples := map[string]example{}
	for name, e := range map[string]example{
		"commas":          {text: "id,name\n1,Zoë\n2,Bo\n"},
		"semicolons":      {text: "id;name\n1;Zoë\n2;Bo"},
		"pipes and CRLF":  {text: "id|name\r\n1|Zoë\r\n2|Bo\r\n"},
		"tabs and CR":     {text: "id\tname\r1\tZoë\r2\tBo\r"},
		"mixed ends":      {text: "id,name\r\n1,Zoë\r2,Bo\n"},
		"BOM":             {text: "\ufeff\"id\",name\n1,Zoë\n2,Bo\n"},
		"UTF-16":          {text: utf16},
		"Windows-1252":    {text: "id,name\n1,Zo\xEB\n2,Bo\n", trial: trial{Settings: Settings{Encoding: "latin-1"}}},
		"blank rows":      {text: "\n\nid,name\n\n1,Zoë\n  \n,\n2,Bo\n,,,\n\n", notice: "rows with no values are skipped"},
		"all quoted":      {text: `"id","name"` + "\n" + `"1","Zoë"` + "\n" + `"2","Bo"`},
		"padded":          {text: "id , name\n 1 , Zoë \n 2 , \"Bo\" \n"},
		"sep line":        {text: "sep=:\nid:name\n1:Zoë\n2:Bo\n"},
		"title":           {text: "Sales report\n\nid,name\n1,Zoë\n2,Bo\n", notice: `line 3; skipped the title above it, "Sales report"`},
		"title from Calc": {text: "Sales, 2025;\nid;name\n1;Zoë\n2;Bo\n", notice: "line 2"},
		"skipped rows":    {text: "a,\"b\nc,d\nid,name\n1,Zoë\n2,Bo\n", trial: trial{Settings: Settings{SkipRows: new(2)}}},
		"own delimiter":   {text: "id~name\n1~Zoë\n2~Bo\n", trial: trial{Settings: Settings{Delimiter: "~"}}},
		"sqlcmd":          {text: "id,name\r\n--,----\r\n1,Zoë\r\n2,Bo\r\n\r\n(2 rows affected)\r\n", notice: "skipped the line of dashes"},
		"psql":            {text: " id | name \n----+------\n  1 | Zoë\n  2 | Bo\n(2 rows)\n\n", notice: "skipped the line that counts the rows"},
		"DOS":             {text: "id,name\r\n1,Zoë\r\n2,Bo\r\n\x1a"},
		"rows end in ,":   {text: "id,name\n1,Zoë,\n2,Bo,\n"},
		"lines end in ,":  {text: "id,name,\n1,Zoë,\n2,Bo,\n", trial: trial{known: "id: long, name: string", Options: table}},
		"by position":     {text: "1,Zoë\n2,Bo\n", trial: trial{known: "id: long, name: string", Options: table, Settings: Settings{NoHeader: true}}},
	} {
		e.types, e.rows = "id: long, name: string", list(`1,"Zoë"`, `2,"Bo"`)
		examples[name] = e
	}
	check(t, examples)
}

func TestHeaders(t *testing.T) {
	check(t, map[string]example{
		"Body and body": {text: "Body,body\na,b\n", types: "Body: string, body_2: string", rows: list(`"a","b"`), notice: `"body_2"`},
		"a suffix that is taken": {text: "a,a,a_2,,column_4\n1,2,3,4,5\n", rows: list("1,2,3,4,5"),
			types: "a: long, a_3: long, a_2: long, column_4_2: long, column_4: long"},
		"mostly blank":     {text: ",,a\n1,2,3\n", types: "column_1: long, column_2: long, a: long", rows: list("1,2,3"), notice: "has no name"},
		"blank above text": {text: "name,,\nAnn,x,y\nBob,z,w\n", trial: with(Settings{SkipRows: new(0)}), rows: list(`"Ann","x","y"`, `"Bob","z","w"`)},
		"too narrow":       {text: "a,b\nx,y,z\n1,2,3\n", bad: list("stdin:2", "stdin:3")},
		"comments above":   {text: "# made by, for\n#\na,b,c\n1,2,3\n", types: "a: long, b: long, c: long", rows: list("1,2,3")},
		"an index":         {text: ",name\na,x\nb,y\n", types: "column_1: string, name: string", rows: list(`"a","x"`, `"b","y"`)},
		"none":             {text: "1,x\n", trial: trial{Settings: Settings{NoHeader: true}}, types: "column_1: long, column_2: string", rows: list(`1,"x"`)},
		"alone":            {text: "a;b", types: "a: string, b: string"},
		"empty file":       {text: "\n\n"},
		"brackets":         {text: "[id],[n]\n1,2\n", types: `"[id]": long, "[n]": long`, rows: list("1,2")},
		"one column":       {text: "tags\na|b\nc;d\ne|f\n", types: "tags: string", rows: list(`"a|b"`, `"c;d"`, `"e|f"`)},
		"details above": {text: "Exported,2025-01-31\nBy,Ann\n\nland,2019,2020\nDE,1,2\n", types: "land: string, 2019: long, 2020: long",
			rows: list(`"DE",1,2`)},
		"more details than rows": {text: "Konto:;DE12;\n\nVon:;01.01.2025;\nBis:;31.01.2025;\nSaldo:;1,5 EUR;\n\nTag;Art;Text;Betrag\n13.01.2025;a;b;-1.200,00\n",
			types: "Tag: date, Art: string, Text: string, Betrag: double", rows: list(`"2025-01-13","a","b",-1200`), notice: "line 7"},
		"a detail and no gap":     {text: "Account;123\nDay;Text;Sum\n13.01.2025;a;1,5\n", rows: list(`"2025-01-13","a",1.5`), notice: "line 2"},
		"a wide row is no header": {text: "a,b\nx,1\np,q,r\ny,2,3\nz,4\n", rows: list(`"x",1`, `"z",4`), bad: list("stdin:3", "stdin:4")},
		"dashes for no value":     {text: "name,town\n--,--\nx,y\n", rows: list(`"--","--"`, `"x","y"`)},
		"data for names":          {text: "1,x\n2,y\n", err: `it has "1" for a name`},
		"group names above":       {text: "Who,,What,\nid,name,n,m\n1,a,2,3\n", types: "id: long, name: string, n: long, m: long", rows: list(`1,"a",2,3`)},
		"a late value under no name": {text: "id,\n1,\n2,\n3,\n4,\n5,\n6,x\n", trial: trial{known: "id: long", Options: table},
			types: "id: long, column_2: string", rows: list("1,null", "2,null", "3,null", "4,null", "5,null", `6,"x"`)},
	})
}

func TestCells(t *testing.T) {
	check(t, map[string]example{
		"quotes": {text: "a,b\n\"x,\"\"y\"\"\r\nz\",5\" pipe\n\"\"\"\",\"\"\n",
			rows: list(`"x,\"y\"\u000d\nz","5\" pipe"`, `"\"",""`)},
		"spaces are part of a string": {text: "a,b\n x , 1 \n", rows: list(`" x ",1`)},
		"a quoted word before tabs":   {text: "a\tb\n\"Weird Al\" Y\t1\n", rows: list(`"\"Weird Al\" Y",1`)},
		"short rows":                  {text: "a,b,c\n1,2\n3,4,5\n", rows: list("1,2,null", "3,4,5"), notice: "fewer cells"},
	})
}

func TestBrokenText(t *testing.T) {
	check(t, map[string]example{
		"too many cells": {text: "a,b\n\"1\n\",2\nx,4,5\n6,7,\n8,9\n", types: "a: long, b: long", rows: list("1,2", "8,9"),
			bad: list("stdin:4: : the row has 3 cells, and the header 2", "stdin:5")},
		"every row too wide":     {text: "a,b\n1,2,3\n4,5,6\n", bad: list("stdin:2", "stdin:3")},
		"a footer":               {text: "a,b,c\n1,2,3\nMade by Ann\n", rows: list("1,2,3"), bad: list("Options.SkipFooter 1")},
		"lines by CR":            {text: "a,b\r1,2\r3,4,5\r", rows: list("1,2"), bad: list("stdin:3")},
		"text after a quote":     {text: "a,b\n\"x\"y,1\nz,2\n", rows: list(`"z",2`), bad: list("stdin:2: : a quoted cell goes on")},
		"backslashes":            {text: "a,b\n\"x \\\"y\\\"\",1\n", bad: list("Options.Escape backslash")},
		"a backslash eats a row": {text: "a,b\n1,\"5\\\"\"\n2,\"y\"\n", err: "Options.Escape backslash"},
		"one column with commas": {text: "sum\n1,5\n", bad: list("If the file has one column")},
		"an open quote":          {text: "a,b\n1,2\n3,\"x\n4,5\n", err: "stdin:3: a quote opens here and is never closed"},
		"a quote eats a row":     {text: "a,b\n1,\"x\n2,\"y\"\n3,z\n", err: "stdin:2: a quote opens here"},
		"in the header":          {text: "a,\"b\n1,2\n", err: "stdin:1: a quote opens here"},
		"a short last row":       {text: "a,b,c\n1,2,3\n4,5", err: "stdin:3: the file is cut off"},
		"not UTF-8":              {text: "a\nx\nZo\xEB!\n", err: "stdin:3: the text is not UTF-8 (byte 0xEB)\nName its encoding, as in Options.Encoding"},
		"header not UTF-8":       {text: "\xEB,b\n1,2\n", err: "stdin:1: the text is not UTF-8"},
		"half a character":       {text: "a\nx\n\xE2\x82", err: "stdin:3: the file ends inside a UTF-8 character"},
		"UTF-16 with no mark":    {text: "a\x00,\x00b\x00\n\x00", err: "Options.Encoding"},
	})
}

// A rejects file holds these records, and must load as the same rows once they are fixed.
func TestOriginalsLoadOnceMended(t *testing.T) {
	tr := trial{known: "n: long, s: string, e: string, d: date, l: list<long>"}
	o, err := tr.text(t, "n,s,e,d,l\nHello Gabi,\"a\"\"b\",,2025-01-31,[1]\n1,2,3,4,5,6\n")
	require.NoError(t, err)
	require.Equal(t, list(`{"n":"Hello Gabi","s":"a\"b","e":null,"d":"2025-01-31","l":"[1]"}`, `"1,2,3,4,5,6"`), o.originals)
	o, err = tr.text(t, strings.Replace(o.originals[0], "Hello Gabi", "7", 1))
	require.NoError(t, err)
	require.Equal(t, list(`7,"a\"b",null,"2025-01-31",[1]`), o.rows)
}
