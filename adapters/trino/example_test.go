package trino_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lakeqlgo/lakeql-go/adapters/trino"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// With no lake and no location, rows travel as SQL.
func Example() {
	ctx := context.Background()
	source, err := trino.Open(ctx, trino.Config{Host: "localhost", Catalog: "iceberg", Schema: "ads"})
	if err != nil {
		log.Fatal(err)
	}
	result, err := source.Load(ctx, lakeql.Load{Table: "campaign_stats", Strategy: lakeql.FullLoad, ID: "2025-01-16"}, input.Files("stats.csv"))
	if err := errors.Join(err, source.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.RowsWritten)
}

// Open checks the settings, and needs no server.
func ExampleOpen() {
	_, err := trino.Open(context.Background(), trino.Config{Host: "localhost", Catalog: "iceberg", User: "ann", Password: "secret"})
	fmt.Println(errors.Is(err, lakeql.ErrConfig), err)
	// Output: true a Trino source needs TLS to send a password
}
