package postgres_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lakeqlgo/lakeql-go/adapters/postgres"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func Example() {
	ctx := context.Background()
	db, err := postgres.Open(ctx, postgres.Config{URL: os.Getenv("POSTGRES_URL")})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	result, err := db.Load(ctx, lakeql.Load{
		Table:    "sales.orders",
		Strategy: lakeql.Upsert,
		Key:      []string{"order_id"},
		ID:       "2025-01-16",
	}, input.Files("orders.csv"))
	fmt.Println(result.Status, result.RowsWritten, err)
}
