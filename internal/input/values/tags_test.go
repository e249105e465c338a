package values_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/input/values"
)

func TestAFieldKeptOutOfJSONIsLeftOut(t *testing.T) {
	type Session struct{ Token string }
	type login struct {
		Name string
		Hash string `json:"-"`
	}
	type user struct {
		Session `json:"-"`
		Login   login
		Hash    string `json:"-"`
		Score   string `json:"-" lakeql:"score"`
	}
	result := read(t, values.Slice([]user{{Session{"secret"}, login{"ann", "secret"}, "secret", "high"}}), "")
	require.Equal(t, []string{`{"Login":{"Name":"ann"},"score":"high"}`}, result.Rows)
}
