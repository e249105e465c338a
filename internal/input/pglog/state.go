package pglog

import (
	"encoding/json"

	"github.com/jackc/pglogrepl"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

const stateVersion = 1

// state is the publication's comment. Its JSON is a stored format.
type state struct {
	Version int    `json:"version"`
	System  uint64 `json:"system,string"`
	// Generation is new with each slot.
	Generation string `json:"generation"`
	// Reached is a position up to which every one of Tables has its changes.
	Reached pglogrepl.LSN `json:"reached"`
	// Tables has the position that each table last committed. One that is not here must be copied.
	Tables map[string]pglogrepl.LSN `json:"tables"`
}

// position is what a mirror's table commits with its rows. Its JSON is a stored format.
type position struct {
	Version    int    `json:"version"`
	System     uint64 `json:"system,string"`
	Address    string `json:"address"`
	Database   string `json:"database"`
	Generation string `json:"generation"`
	Structure  string `json:"structure"`
	// LSN is where the first transaction that the table lacks may commit.
	LSN pglogrepl.LSN `json:"lsn"`
}

func (p *publication) positionOf(t *table, lsn pglogrepl.LSN) string {
	text, _ := json.Marshal(position{stateVersion, p.system, p.address, p.database, p.state.Generation, t.structure, lsn}) // strings and numbers
	return string(text)
}

// checkOrigin refuses to replace the mirror of another database's table. A server that moved keeps its
// system's id, and one that was upgraded or restored keeps its address.
func (p *publication) checkOrigin(t *table) error {
	var at position
	if json.Unmarshal([]byte(t.position), &at) != nil || at.Database == p.database && (at.System == p.system || at.Address == p.address) {
		return nil
	}
	return errs.Hint(errs.Config("the mirror of %s has the rows of another database, %s/%s", t.Name, at.Address, at.Database),
		"Give this one another Replicate.Schema, or drop that mirror.")
}

// whyCopy says why the log cannot bring a table up to date. If it can, it sets the table's lsn.
func (p *publication) whyCopy(t *table) string {
	var at position
	recorded, followed := p.state.Tables[t.key()]
	switch {
	case json.Unmarshal([]byte(t.position), &at) != nil || at.Version != stateVersion:
		return "the mirror has no position in the log"
	case t.reshaped:
		return "it is to have another shape"
	case at.Generation != p.state.Generation:
		return "its position is that of another slot"
	case at.Structure != t.structure:
		return "it was altered, emptied, rewritten or published anew"
	case !followed:
		return "it had a change that could not be taken from the log"
	case at.LSN < recorded:
		return "the mirror was rolled back"
	case at.LSN > p.logEnd:
		return "the server went back to an earlier state"
	}
	t.lsn = at.LSN
	return ""
}
