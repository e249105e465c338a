package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) alterCommand() *cobra.Command {
	var alter lakeql.Alter
	cmd := &cobra.Command{
		Use:     "alter TABLE",
		Short:   "Change a table's columns, partitioning or sort order",
		Example: "  lakeql alter sales --type 'amount=decimal(18,2)' --rename cust=customer_id",
		Args:    operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			alter.DryRun, alter.Memory = a.dryRun, a.memory
			return a.printReport(src.Alter(ctx, args[0], alter))
		}),
	}
	typeFlag(cmd.Flags(), &alter.Types, "a column's new type, as `COLUMN=TYPE`; may be repeated")
	renameFlag(cmd.Flags(), &alter.Renames, "a column's new name, as `OLD=NEW`; may be repeated")
	cmd.Flags().StringSliceVar(&alter.Drop, "drop", nil, "remove these `COLUMNS` and nested fields")
	value(cmd.Flags(), &alter.PartitionBy, "partition-by", "the new partitioning, as a `SPEC` such as 'day(at)', or '' for none", optional(partition.Parse))
	value(cmd.Flags(), &alter.SortBy, "sort-by", "the new sort order, as `COLUMNS` such as 'country,at desc', or '' for none", optional(partition.ParseOrder))
	pairFlag(cmd.Flags(), &alter.TableProperties, "table-property", "set a property of an Iceberg table, as `KEY=VALUE`; may be repeated")
	cmd.Flags().BoolVar(&alter.Rewrite, "rewrite", false, "let the table be written anew where it cannot change in place, and give old rows the new partitions or order")
	cmd.MarkFlagsOneRequired("type", "rename", "drop", "partition-by", "sort-by", "table-property")
	return cmd
}
