package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// conflictTries is how often a commit is sent that conflicts with nothing that the table shows.
const conflictTries = 4

// Commit has lost a race only if the table has moved. Any other refusal would come again, whatever its status.
func (r *restCatalog) Commit(ctx context.Context, swap *Swap) (Version, error) {
	updates, err := restUpdates(swap)
	if err != nil {
		return Version{}, refused(err)
	}
	request := restRequest{method: http.MethodPost, path: tablePath(swap.Name), body: map[string]any{
		"identifier":   map[string]any{"namespace": []string{swap.Name.Schema}, "name": swap.Name.Table},
		"requirements": requirements(swap), "updates": updates,
	}}
	for try := 1; ; try++ {
		version, err := r.fetch(ctx, swap.Name, request)
		if err == nil {
			return r.committed(ctx, swap, version)
		}
		status := statusOf(err)
		if !isRefusal(status) || isDenial(status) {
			return Version{}, r.failure(err)
		}
		now, loadErr := r.Load(ctx, swap.Name)
		if loadErr == nil && now.Location != swap.Base.Location {
			return Version{}, driver.ErrLost
		}
		if status != http.StatusConflict || try == conflictTries {
			return Version{}, r.failure(err)
		}
		time.Sleep(time.Duration(try) * r.config.timeout() / 150) // A rival's commit may be under way.
	}
}

// committed checks what the server has made of a swap.
func (r *restCatalog) committed(ctx context.Context, swap *Swap, version Version) (Version, error) {
	first := swap.Base.Metadata
	// Under other ids, the files would read as other values.
	if swap.creates() && (!version.Metadata.CurrentSchema().Equals(first.CurrentSchema()) || !version.Metadata.PartitionSpec().Equals(first.PartitionSpec())) {
		return Version{}, refused(r.failure(errors.Join(
			errs.Unsupported("it renumbered the fields of the new table %s, so lakeql dropped that again", swap.Name), r.Drop(ctx, swap.Name))))
	}
	if !slices.ContainsFunc(swap.Updates, removesSnapshots) {
		return version, nil
	}
	// Files are deleted by what the table still has, and only a load can ask for all snapshots.
	now, err := r.Load(ctx, swap.Name)
	if err != nil || now.Metadata == nil || now.Metadata.TableUUID() != first.TableUUID() {
		return Version{}, errors.New("the table could not be read after the commit")
	}
	return now, nil
}

func removesSnapshots(update table.Update) bool {
	return update.Action() == table.UpdateRemoveSnapshots
}

// restUpdates returns a swap's updates as every server takes them.
func restUpdates(swap *Swap) (updates []table.Update, _ error) {
	if first := swap.Base.Metadata; swap.creates() {
		spec, order := first.PartitionSpec(), first.SortOrder()
		updates = []table.Update{
			table.NewAssignUUIDUpdate(first.TableUUID()), table.NewUpgradeFormatVersionUpdate(first.Version()),
			icetype.AddSchema(first.CurrentSchema(), first.LastColumnID()), table.NewSetCurrentSchemaUpdate(-1),
			table.NewAddPartitionSpecUpdate(&spec, true), table.NewSetDefaultSpecUpdate(-1),
			table.NewAddSortOrderUpdate(&order), table.NewSetDefaultSortOrderUpdate(-1),
			table.NewSetLocationUpdate(first.Location()), table.NewSetPropertiesUpdate(first.Properties()),
		}
	}
	for _, update := range swap.Updates {
		if !removesSnapshots(update) {
			updates = append(updates, update)
			continue
		}
		// Up to Iceberg 1.8, a server takes exactly one id in each.
		var removal struct {
			IDs []int64 `json:"snapshot-ids"`
		}
		text, err := json.Marshal(update)
		if err := errors.Join(err, json.Unmarshal(text, &removal)); err != nil {
			return nil, err
		}
		for _, id := range removal.IDs {
			updates = append(updates, table.NewRemoveSnapshotsUpdate([]int64{id}, false))
		}
	}
	return updates, nil
}

// requirements pins all of a swap's base that the REST protocol can.
func requirements(swap *Swap) []table.Requirement {
	if swap.creates() {
		return []table.Requirement{table.AssertCreate()}
	}
	base := swap.Base.Metadata
	var current *int64
	if snapshot := base.CurrentSnapshot(); snapshot != nil {
		current = &snapshot.SnapshotID
	}
	pins := []table.Requirement{
		table.AssertTableUUID(base.TableUUID()),
		table.AssertRefSnapshotID(table.MainBranch, current),
		table.AssertCurrentSchemaID(base.CurrentSchema().ID),
		table.AssertLastAssignedFieldID(base.LastColumnID()),
		table.AssertDefaultSpecID(base.DefaultPartitionSpec()),
		table.AssertDefaultSortOrderID(base.DefaultSortOrder()),
	}
	// An expiry goes by where every branch and tag is.
	if slices.ContainsFunc(swap.Updates, removesSnapshots) {
		for name, ref := range base.Refs() {
			if name != table.MainBranch {
				pins = append(pins, table.AssertRefSnapshotID(name, &ref.SnapshotID))
			}
		}
	}
	return pins
}
