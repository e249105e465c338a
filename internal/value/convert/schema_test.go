package convert

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
)

func TestAnExcludedNameDoesNotLoadUnderANumber(t *testing.T) {
	text := arrow.BinaryTypes.String
	from := arrow.NewSchema([]arrow.Field{{Name: "id", Type: text}, {Name: "mail", Type: text}, {Name: "mail", Type: text}}, nil)
	excluding := func(names ...string) rows.Options {
		return rows.Options{Notice: func(string) {}, Mapping: mapping.New(mapping.Rules{Exclude: names})}
	}
	_, err := Mapped(from, excluding("mail"))
	require.ErrorContains(t, err, `comes again, as "mail_2"`)
	columns, err := Mapped(from, excluding("mail", "mail_2"))
	require.NoError(t, err)
	require.Equal(t, []string{"id"}, columns.Names())
}
