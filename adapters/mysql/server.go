package mysql

import (
	"context"
	"strconv"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// server is how a server is set up. It is read once, before the first table is.
type server struct {
	mariaDB bool
	// localFiles means that it takes LOAD DATA LOCAL, foldsNames that it ignores the case of tables' names,
	// and needsKeys that it refuses a table with no primary key.
	localFiles, foldsNames, needsKeys bool
	// maxPacket bounds a statement, and a value that is read.
	maxPacket int
}

const settingsQuery = `SHOW VARIABLES WHERE Variable_name IN
  ('version', 'local_infile', 'lower_case_table_names', 'sql_require_primary_key', 'innodb_force_primary_key', 'max_allowed_packet')`

func (d dialect) learn(ctx context.Context, conn sqlload.Conn) error {
	if d.server.Load() != unknown {
		return nil
	}
	settings := map[string]string{}
	var name, value string
	err := sqlload.Each(ctx, conn, settingsQuery, func() error {
		settings[name] = value
		return nil
	}, &name, &value)
	if err != nil {
		return err
	}
	maxPacket, _ := strconv.Atoi(settings["max_allowed_packet"])
	d.server.Store(&server{
		mariaDB:    strings.Contains(settings["version"], "MariaDB"),
		localFiles: settings["local_infile"] == "ON",
		foldsNames: settings["lower_case_table_names"] != "0",
		needsKeys:  settings["sql_require_primary_key"] == "ON" || settings["innodb_force_primary_key"] == "ON",
		maxPacket:  max(maxPacket, 1<<10),
	})
	return nil
}

// unknown stands for a server that has not been asked yet.
var unknown = &server{maxPacket: 4 << 20}

// Spell implements txload.Speller, so that two spellings of one table share their load ids.
func (d dialect) Spell(ctx context.Context, conn sqlload.Conn, name driver.Name) (driver.Name, error) {
	if err := d.learn(ctx, conn); err != nil {
		return name, err
	}
	if d.server.Load().foldsNames {
		name.Schema, name.Table = strings.ToLower(name.Schema), strings.ToLower(name.Table)
	}
	return name, nil
}

const readOnly = "CAST(@@read_only AS CHAR) NOT IN ('0', 'OFF')"

func (dialect) About(ctx context.Context, conn sqlload.Conn) (version string, isReadOnly bool, err error) {
	err = sqlload.One(ctx, conn, "SELECT VERSION(), "+readOnly, &version, &isReadOnly)
	if number, _, ok := strings.Cut(version, "-MariaDB"); ok {
		return "MariaDB " + number, isReadOnly, err
	}
	return "MySQL " + version, isReadOnly, err
}
