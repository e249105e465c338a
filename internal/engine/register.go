package engine

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Register adds an existing table to the source's catalog.
func (e Engine) Register(ctx context.Context, table string, options lakeql.Register) (report lakeql.Report, err error) {
	registrar, ok := e.Driver.(driver.Registrar)
	if !ok {
		return report, errs.Hint(errs.Unsupported("only a lake can register a table"), "Use the source of type iceberg that has the catalog.")
	}
	if options.MetadataFile == "" {
		return report, errs.Config("there is no metadata file to register")
	}
	name, err := driver.ParseName(table)
	if err != nil {
		return report, err
	}
	name, update, err := registrar.Register(ctx, name, options.MetadataFile)
	if err != nil {
		return report, err
	}
	report.Tables = []string{name.String()}
	_, err = carryOut(ctx, &report, options.DryRun, always, update)
	return report, err
}
