package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) registerCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "register TABLE METADATA_FILE",
		Short:   "Add an existing Iceberg table to the lake's catalog",
		Example: "  lakeql register shop.sales s3://data/lake/shop/sales/metadata/v12.metadata.json --catalog glue:",
		Args:    operands(2, 2),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			return a.printReport(src.Register(ctx, args[0], lakeql.Register{MetadataFile: args[1], DryRun: a.dryRun}))
		}),
	}
}
