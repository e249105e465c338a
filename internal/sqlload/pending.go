package sqlload

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// The names of lakeql's own tables. Listings hide all that start with Reserved.
const (
	Reserved      = "_lakeql_"
	pendingPrefix = Reserved + "pending_"
	pendingTime   = "20060102150405"
)

const defaultMinAge = 24 * time.Hour

// PendingName returns a new name for a pending table, in the schema of another. It holds the time,
// so that upkeep can tell an abandoned one.
func PendingName(beside load.Name) load.Name {
	beside.Table = pendingPrefix + time.Now().UTC().Format(pendingTime) + "_" + strings.ToLower(rand.Text()[:16])
	return beside
}

// ExamplePendingName stands for PendingName in a dry run.
func ExamplePendingName(beside load.Name) load.Name {
	beside.Table = pendingPrefix + "new"
	return beside
}

// CheckUnreserved refuses a name that lakeql keeps for its own tables.
func CheckUnreserved(name load.Name) error {
	if strings.HasPrefix(strings.ToLower(name.Table), Reserved) {
		return errs.Config("table name %s starts with %s, which marks lakeql's own tables", errs.Quote(name.Table), Reserved)
	}
	return nil
}

// DropAbandoned drops the pending tables in a table's schema that are older than maintain.MinAge,
// and adds that to result.
func (e Engine) DropAbandoned(ctx context.Context, beside load.Name, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	minAge := defaultMinAge
	if maintain.MinAge != nil {
		minAge = *maintain.MinAge
	}
	names, err := e.relations(ctx, beside.Catalog, beside.Schema, baseTable)
	if err != nil {
		return err
	}
	for _, name := range names {
		rest, isPending := strings.CutPrefix(name.Table, pendingPrefix)
		stamp, _, _ := strings.Cut(rest, "_")
		if made, err := time.Parse(pendingTime, stamp); !isPending || err != nil || time.Since(made) < minAge {
			continue
		}
		if err := e.Upkeep(ctx, e.DropTable(name), maintain, result); err != nil {
			return err
		}
		result.PendingDropped++
	}
	return nil
}

// Upkeep adds a statement to result, and runs it unless this is a dry run.
func (e Engine) Upkeep(ctx context.Context, statement string, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	result.SQL = append(result.SQL, statement)
	if maintain.DryRun {
		return nil
	}
	return Run(ctx, e.Conn, statement)
}
