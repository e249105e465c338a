package sqlload

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const pendingTime = "20060102150405"

// PendingName returns a new name for a pending table, in the schema of another. It holds the time,
// so that upkeep can tell an abandoned one.
func PendingName(beside load.Name) load.Name {
	beside.Table = load.PendingPrefix + time.Now().UTC().Format(pendingTime) + "_" + strings.ToLower(rand.Text()[:16])
	return beside
}

// ExamplePendingName stands for PendingName in a dry run.
func ExamplePendingName(beside load.Name) load.Name {
	beside.Table = load.PendingPrefix + "new"
	return beside
}

// DropAbandoned drops the pending tables in a table's schema that are older than maintain.MinAge,
// and adds that to result.
func (e Engine) DropAbandoned(ctx context.Context, beside load.Name, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	names, err := e.relations(ctx, beside.Catalog, beside.Schema, baseTable)
	if err != nil {
		return err
	}
	for _, name := range names {
		rest, isPending := strings.CutPrefix(name.Table, load.PendingPrefix)
		stamp, _, _ := strings.Cut(rest, "_")
		if made, err := time.Parse(pendingTime, stamp); !isPending || err != nil || time.Since(made) < load.MinAge(maintain) {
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
