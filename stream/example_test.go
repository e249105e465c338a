package stream_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/stream"
)

// A consumer goes on from the position that it committed last, so running it twice adds nothing.
func Example() {
	type click struct {
		Page string `lakeql:"page"`
	}
	queue := []click{{"/"}, {"/shop"}, {"/cart"}}

	ctx := context.Background()
	folder, err := os.MkdirTemp("", "lake")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()
	lake, err := iceberg.Open(ctx, iceberg.Config{Location: folder})
	check(err)
	defer func() { check(lake.Close()) }()

	for range 2 {
		position, err := lake.Position(ctx, "clicks", "consumer")
		check(err)
		offset, _ := strconv.Atoi(position) // "" at first
		fmt.Println("starting at", offset)

		writer, err := stream.NewWriter[click](ctx, lake, lakeql.Load{Table: "clicks", Writer: "consumer"}, stream.Options{})
		check(err)
		for ; offset < len(queue); offset++ {
			check(writer.Write(ctx, strconv.Itoa(offset+1), queue[offset]))
		}
		check(writer.Close(ctx))
	}

	table, err := lake.Describe(ctx, "clicks")
	check(err)
	fmt.Println(table.Rows, "rows")
	// Output:
	// starting at 0
	// starting at 3
	// 3 rows
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
