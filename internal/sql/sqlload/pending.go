package sqlload

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

const pendingTime = "20060102150405"

// PendingName returns a new name for a pending table, in the schema of another. It holds the time,
// so that upkeep can tell an abandoned one.
func PendingName(beside driver.Name) driver.Name {
	beside.Table = driver.PendingPrefix + time.Now().UTC().Format(pendingTime) + "_" + strings.ToLower(rand.Text()[:16])
	return beside
}

// ExamplePendingName stands for PendingName in statements that are only shown.
func ExamplePendingName(beside driver.Name) driver.Name {
	beside.Table = driver.PendingPrefix + "new"
	return beside
}

// Abandoned drops the pending tables in a table's schema that are at least so old.
func (e Server) Abandoned(ctx context.Context, beside driver.Name, age time.Duration) (driver.Update, error) {
	names, err := e.Tables(ctx, beside.Catalog, beside.Schema)
	var statements []string
	for _, name := range names {
		rest, isPending := strings.CutPrefix(name.Table, driver.PendingPrefix)
		stamp, _, _ := strings.Cut(rest, "_")
		if made, err := time.Parse(pendingTime, stamp); isPending && err == nil && time.Since(made) >= age {
			statements = append(statements, e.DropTable(name))
		}
	}
	action := e.Action(nil, statements...)
	action.Effect.PendingDropped = int64(len(statements))
	return action, err
}
