package display_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
)

func TestEscape(t *testing.T) {
	require.Equal(t, `é\u001b[2J\r\n\u009b\u202e\u007f😀`+"\ufffd", display.Escape("é\x1b[2J\r\n\u009b\u202e\x7f😀\x9b"))
}

func TestTableAlignsWideCharacters(t *testing.T) {
	var out strings.Builder
	require.NoError(t, display.Table(&out, []string{"city", "n"}, []string{"東京都", "1"}, []string{"a\tb", ""}))
	require.Equal(t, "city    n\n東京都  1\na\\tb\n", out.String())
}
