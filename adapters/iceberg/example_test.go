package iceberg_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// A load with an id happens once, however often it is repeated.
func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "lake")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	lake, err := iceberg.Open(ctx, iceberg.Config{Location: folder})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = lake.Close() }()

	for range 2 {
		rows := input.Stream(strings.NewReader("campaign,clicks\ncamp_123,50\ncamp_456,30\n"))
		result, err := lake.Load(ctx, lakeql.Load{Table: "ads.stats", ID: "2025-01-16"}, rows)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Status, result.RowsWritten)
	}
	// Output:
	// committed 2
	// already_loaded 0
}
