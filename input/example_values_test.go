package input_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// loadAndDescribe loads an input into a new lake, and prints what the table then is.
func loadAndDescribe(in lakeql.Input) {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "lake")
	must(err)
	lake, err := iceberg.Open(ctx, iceberg.Config{Location: folder})
	must(err)
	_, err = lake.Load(ctx, lakeql.Load{Table: "example"}, in)
	must(err)
	table, err := lake.Describe(ctx, "example")
	must(err)
	for _, column := range table.Columns {
		fmt.Println(column.Name, column.Type)
	}
	fmt.Println(table.Rows, "rows")
	must(lake.Close())
	must(os.RemoveAll(folder))
}

func ExampleSlice() {
	type order struct {
		ID      int64     `lakeql:"id"`
		Price   string    `lakeql:"price,type=decimal(12,2)"`
		Shipped time.Time `lakeql:"shipped,omitzero"`
		Tags    []string  `lakeql:"tags"`
	}
	loadAndDescribe(input.Slice([]order{
		{ID: 1, Price: "12.50", Shipped: time.Now(), Tags: []string{"gift"}},
		{ID: 2, Price: "3"},
	}))
	// Output:
	// id long
	// price decimal(12,2)
	// shipped timestamptz
	// tags list<string>
	// 2 rows
}

func ExampleSeq() {
	loadAndDescribe(input.Seq(func(yield func(map[string]any) bool) {
		_ = yield(map[string]any{"page": "/", "seconds": 3}) &&
			yield(map[string]any{"page": "/shop", "seconds": 1.5, "user": map[string]any{"id": 7}})
	}))
	// Output:
	// page string
	// seconds double
	// user struct<id: long>
	// 2 rows
}
