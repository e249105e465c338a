package lakeql_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// A bad row fails a load and says where it is. The same load can skip it instead.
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

	const sales = "id,amount\n1,12.50\n2,Hello Gabi\n3,7\n"
	load := lakeql.Load{Table: "sales", Types: map[string]schema.Type{"amount": {Kind: schema.Double}}}

	_, err = lake.Load(ctx, load, input.Stream(strings.NewReader(sales)))
	if failure, ok := errors.AsType[*lakeql.Error](err); ok && errors.Is(failure, lakeql.ErrValidation) {
		fmt.Printf("line %d, column %s: %q\n", failure.Row.Line, failure.Row.Column, failure.Row.Value)
	}

	load.OnBadRow = lakeql.Skip
	result, err := lake.Load(ctx, load, input.Stream(strings.NewReader(sales)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.RowsWritten, result.RowsRejected)
	// Output:
	// line 3, column amount: "Hello Gabi"
	// committed 2 1
}
