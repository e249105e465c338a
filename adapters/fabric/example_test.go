package fabric_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lakeqlgo/lakeql-go/adapters/fabric"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func Example() {
	ctx := context.Background()
	warehouse, err := fabric.Open(ctx, fabric.Config{
		Host:         os.Getenv("FABRIC_HOST"),
		Catalog:      "sales_warehouse",
		TenantID:     os.Getenv("AZURE_TENANT_ID"),
		ClientID:     os.Getenv("AZURE_CLIENT_ID"),
		ClientSecret: os.Getenv("AZURE_CLIENT_SECRET"),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = warehouse.Close() }()

	request := lakeql.Load{Table: "ads.campaign_stats", Strategy: lakeql.FullLoadAppend, Once: true}
	result, err := warehouse.Load(ctx, request, input.Files("stats.csv"))
	fmt.Println(result.Status, err)
}
