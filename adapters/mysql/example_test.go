package mysql_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lakeqlgo/lakeql-go/adapters/mysql"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func Example() {
	ctx := context.Background()
	db, err := mysql.Open(ctx, mysql.Config{URL: os.Getenv("MYSQL_URL")})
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
