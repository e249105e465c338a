package files

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// FuzzDialects requires that any text gives one outcome however it is split, and that a cell comes back from its escaped form.
func FuzzDialects(f *testing.F) {
	for i, seed := range []string{"1,x\n\n# note\nTotal,1\n", "1,\"a\\\"\nb\"\n2,'c''d'\n", "1\t\\N\n2\ta\\\nb\\\\\n", "1,x\na,b\n2\n3,y\r\nend"} {
		f.Add(seed, uint8(5), uint8(i*5))
	}
	escape := strings.NewReplacer(`\`, `\\`, "\n", "\\\n", "\r", `\r`, ",", `\,`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, text string, size, style uint8) {
		settings := Settings{Format: "csv", Quote: list("", "none", "'")[style%3], Escape: list("", "backslash")[style%2]}
		if style&4 != 0 {
			settings.SkipFooter = new(int(style >> 6))
		}
		_, _ = anySplit(t, with(settings), "a,b\n"+text, int(size)+1)
		if !utf8.ValidString(text) {
			return
		}
		tr := trial{known: "a: string, b: string", Settings: Settings{Format: "csv", Delimiter: ",", Quote: `"`, Escape: "backslash", SkipRows: new(0), SkipFooter: new(0)}}
		cell := "x" + escape.Replace(text)
		o, err := anySplit(t, tr, "a,b\n"+cell+`,"`+cell+"\"\n", int(size)+1)
		require.NoError(t, err)
		var got []string
		require.NoError(t, json.Unmarshal([]byte("["+o.rows[0]+"]"), &got))
		require.Equal(t, list("x"+text, "x"+text), got)
	})
}

// FuzzEnvelope requires that the records are found after any JSON value.
func FuzzEnvelope(f *testing.F) {
	for _, seed := range []string{`{"r":[{"a":2}]}`, `"]\"\\"`, `[1,[true,{}]]`, `{"r":[`} {
		f.Add(seed, uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		tr := with(Settings{Format: "json", Records: "r"})
		_, _ = anySplit(t, tr, text, int(size)+1)
		if !json.Valid([]byte(text)) || strings.Count(text, "[")+strings.Count(text, "{") > 60 {
			return
		}
		o, err := anySplit(t, tr, `{"x":`+text+`,"r":[{"a":1}],"y":`+text+"}", int(size)+1)
		require.NoError(t, err)
		require.Equal(t, list("1"), o.rows)
	})
}
