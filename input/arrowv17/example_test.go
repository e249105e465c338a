package arrowv17_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/csv"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/input/arrowv17"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func Example() {
	// Any record reader of version 17 will do.
	columns := arrow.NewSchema([]arrow.Field{{Name: "clicks", Type: arrow.PrimitiveTypes.Int64}}, nil)
	reader := csv.NewReader(strings.NewReader("50\n30\n"), columns)
	defer reader.Release()

	ctx := context.Background()
	folder, err := os.MkdirTemp("", "lake")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()
	lake, err := iceberg.Open(ctx, iceberg.Config{Location: folder})
	check(err)
	defer func() { check(lake.Close()) }()

	result, err := lake.Load(ctx, lakeql.Load{Table: "stats"}, arrowv17.Input(reader))
	check(err)
	fmt.Println(result.Status, result.RowsWritten)
	// Output: committed 2
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
