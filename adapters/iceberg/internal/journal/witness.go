package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"

	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Witness is the last commit that lakeql saw win, noted in the table's folder. A metadata file is
// written before its swap, so only this tells a commit from an attempt without asking the catalog,
// and so shows up an older copy of the catalog. It may lag behind. It is a stored format.
type Witness struct {
	Version  int    `json:"version"`
	Metadata string `json:"metadata"`
	Sequence int64  `json:"sequence"`
	Updated  int64  `json:"updated_ms"`
}

// WitnessLocation returns where a table's Witness is.
func WitnessLocation(metadata table.Metadata) string {
	return objstore.Join(Folder(metadata), "committed-"+string(object.TableMark(metadata.TableUUID()))+".json")
}

// WriteWitness notes that the version at location is committed.
func WriteWitness(ctx context.Context, store storage.Store, metadata table.Metadata, location string) error {
	data, err := json.Marshal(Witness{Version: 1, Metadata: location, Sequence: metadata.LastSequenceNumber(), Updated: metadata.LastUpdatedMillis()})
	if err != nil {
		return err
	}
	return store.Put(ctx, WitnessLocation(metadata), data)
}

// ReadWitness returns a table's Witness, or nil if it has none that can be understood.
func ReadWitness(ctx context.Context, store storage.Store, metadata table.Metadata) (*Witness, error) {
	data, err := object.Read(ctx, store, WitnessLocation(metadata))
	if err != nil {
		return nil, object.Except(err, fs.ErrNotExist)
	}
	var seen Witness
	if json.Unmarshal(data, &seen) != nil || seen.Version != 1 {
		return nil, nil
	}
	return &seen, nil
}

// Compare is above 0 if the witnessed commit is later than a version, and below 0 if it is earlier.
func (w *Witness) Compare(metadata table.Metadata) int {
	return cmp.Or(cmp.Compare(w.Sequence, metadata.LastSequenceNumber()), cmp.Compare(w.Updated, metadata.LastUpdatedMillis()))
}
