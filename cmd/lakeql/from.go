package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/units"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

// loadLine is a load's flags, with those that make a source its input.
type loadLine struct {
	loadFlags
	origin string
	from   lakeql.From
}

const fromUsage = "read from this `SOURCE` of lakeql.yaml, or from a postgres:// or mysql:// URL"

func (o *loadLine) addTo(cmd *cobra.Command) {
	o.loadFlags.addTo(cmd)
	f := cmd.Flags()
	f.StringVar(&o.origin, "from", "", fromUsage)
	f.StringVar(&o.from.Table, "from-table", "", "the table to read there, as `[SCHEMA.]NAME`")
	f.StringVar(&o.from.Query, "query", "", "the `SELECT` to run there instead")
	f.StringVar(&o.from.Cursor, "cursor", "", "load only the rows that are new by this `COLUMN`, such as updated_at or id")
	f.Func("look-back", "how late a row may arrive under the cursor, as a `DURATION` or a number (default 1h or 10000; for PostgreSQL 0)", func(text string) error {
		if by, err := strconv.ParseInt(text, 10, 64); err == nil {
			o.from.LookBackBy = &by
			return nil
		}
		back, err := units.Duration(text)
		o.from.LookBack = &back
		return err
	})
}

func (o *loadLine) checkFrom(files []string) error {
	switch {
	case o.origin == "" && o.from != lakeql.From{}:
		return errors.New("--from-table, --query, --cursor and --look-back need --from")
	case o.origin == "" && o.exec == "" && len(files) == 0:
		return errors.New("name the input with files, --exec or --from")
	case o.origin == "":
		return nil
	case len(files) > 0 || o.exec != "" || o.commitEvery > 0:
		return errors.New("--from takes the place of FILE and --exec, and has no --commit-every")
	case (o.from.Table == "") == (o.from.Query == ""):
		return errors.New("--from needs either --from-table or --query")
	}
	return nil
}

// usingOrigin opens the source that --from names. No other flag applies to it.
func (a *app) usingOrigin(ctx context.Context, name string, do func(*source.Source) error) error {
	settings, err := config.Origin(a.settings.Config, name)
	if err != nil {
		return err
	}
	return using(ctx, settings, do)
}
