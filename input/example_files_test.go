package input_test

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

func ExampleOptions() {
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

	// The delimiter and the decimal comma show in the text. The order of day and month does not.
	const export = "day;amount\n03/04/2025;12,50\n04/04/2025;1.200,00\n"
	load := lakeql.Load{Table: "sales"}
	_, err = lake.Load(ctx, load, input.Stream(strings.NewReader(export)))
	fmt.Println(strings.Contains(err.Error(), "its dates read two ways"))

	result, err := lake.Load(ctx, load, input.Options{DateFormat: "DD/MM/YYYY"}.Stream(strings.NewReader(export)))
	fmt.Println(result.RowsWritten, err)
	// Output:
	// true
	// 2 <nil>
}
