package mapping

import (
	"testing"

	"github.com/stretchr/testify/require"
)

var snakes = map[string]string{
	"Campaign ID": "campaign_id", "Avg. CPC ($)": "avg_cpc", "userID": "user_id", "HTTPStatus": "http_status", "userIDs": "user_ids",
	"Cost / conv.": "cost_conv", "_id": "_id", "@timestamp": "timestamp", "a__b": "a__b", "2024 sales": "_2024_sales", "%": "%",
	"Buyer's Größe": "buyers_größe", "sha256Sum": "sha256_sum", "B2B": "b2b", "x - y": "x_y", "名前": "名前",
}

func TestSnake(t *testing.T) {
	for name, want := range snakes {
		require.Equal(t, want, Snake(name))
	}
}

// A table's own names, as an export has them, must load into the same columns.
func FuzzSnakeKeepsItsOwnNames(f *testing.F) {
	for name := range snakes {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) { require.Equal(t, Snake(name), Snake(Snake(name))) })
}
