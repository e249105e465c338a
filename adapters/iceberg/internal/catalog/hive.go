package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// hiveClient talks to a Hive Metastore.
type hiveClient struct{ config Config }

func openHive(config Config, store storage.Store) Catalog {
	return &metastore{metastoreClient: hiveClient{config}, store: store}
}

// table returns nil if there is none. Hive 4.0.1 has only the first of the two calls, and 2.2 only the second.
func (c hiveConn) table(ctx context.Context, name driver.Name) (t *hms.Table, err error) {
	request := hms.NewGetTableRequest()
	request.DbName, request.TblName = name.Schema, name.Table
	result, err := c.GetTableReq(ctx, request)
	switch {
	case err == nil:
		return result.Table, nil
	case isUnknownCall(err):
		t, err = c.GetTable(ctx, name.Schema, name.Table)
	}
	if is[*hms.NoSuchObjectException](err) {
		return nil, nil
	}
	return t, err
}

func (h hiveClient) parameters(ctx context.Context, name driver.Name) (parameters map[string]string, err error) {
	err = h.run(ctx, func(ctx context.Context, c hiveConn) error {
		t, err := c.table(ctx, name)
		if t != nil {
			parameters = orEmpty(t.Parameters)
		}
		return err
	})
	return parameters, err
}

// point holds the table's lock while it compares and swaps, as the writers that lock expect. It also has
// the server compare, which is all that writers with engine.hive.lock-enabled=false do.
func (h hiveClient) point(ctx context.Context, name driver.Name, base, next Version) error {
	// A lock costs the server far more than a look, and most races are lost by now.
	parameters, err := h.parameters(ctx, name)
	if err != nil {
		return refused(err)
	}
	if parameters[locationParameter] != base.Location {
		return driver.ErrLost
	}
	return h.locked(ctx, name, func(ctx context.Context, c hiveConn) error {
		t, err := c.table(ctx, name)
		switch {
		case err != nil:
			return refused(err)
		case t == nil && base.Location == "":
			return c.create(ctx, name, next)
		case t == nil || base.Location == "" || t.Parameters[locationParameter] != base.Location:
			return driver.ErrLost
		}
		return c.alter(ctx, t, base, next)
	})
}

func (c hiveConn) alter(ctx context.Context, t *hms.Table, base, next Version) error {
	describe(t, base, next)
	err := c.AlterTableWithEnvironmentContext(ctx, t.DbName, t.TableName, t, &hms.EnvironmentContext{Properties: map[string]string{
		"DO_NOT_UPDATE_STATS": "true", "expected_parameter_key": locationParameter, "expected_parameter_value": base.Location,
	}})
	if err != nil && strings.Contains(err.Error(), "The table has been modified") {
		return driver.ErrLost
	}
	return err
}

// describe makes a table's entry that of version next.
func describe(t *hms.Table, base, next Version) {
	t.Parameters = nextParameters(t.Parameters, base, next)
	t.Parameters["EXTERNAL"] = "TRUE"
	t.Sd = cmp.Or(t.Sd, hms.NewStorageDescriptor())
	if base.Location == "" || base.Metadata.Location() != next.Metadata.Location() {
		t.Sd.Location = next.Metadata.Location()
	}
	if sameColumns(base, next.Metadata) {
		return
	}
	t.Sd.Cols = nil
	for _, f := range next.Metadata.CurrentSchema().Fields() {
		t.Sd.Cols = append(t.Sd.Cols, &hms.FieldSchema{Name: f.Name, Type: hiveType(f.Type), Comment: label(f.Doc)})
	}
}

func (c hiveConn) create(ctx context.Context, name driver.Name, first Version) error {
	_, err := c.GetDatabase(ctx, name.Schema)
	if is[*hms.NoSuchObjectException](err) {
		home := first.Metadata.Location()
		err = c.CreateDatabase(ctx, &hms.Database{Name: name.Schema, LocationUri: home[:max(strings.LastIndex(home, "/"), 0)] + ".db"})
	}
	if err != nil {
		if _, again := c.GetDatabase(ctx, name.Schema); again != nil { // or another writer has just made it
			return refused(err)
		}
	}
	const classes = "org.apache.iceberg.mr.hive.HiveIceberg"
	t := hms.NewTable()
	t.DbName, t.TableName, t.TableType, t.Owner, t.CreateTime = name.Schema, name.Table, "EXTERNAL_TABLE", userName(), int32(time.Now().Unix())
	t.Parameters = map[string]string{"storage_handler": classes + "StorageHandler"}
	t.Sd = &hms.StorageDescriptor{InputFormat: classes + "InputFormat", OutputFormat: classes + "OutputFormat",
		SerdeInfo: &hms.SerDeInfo{SerializationLib: classes + "SerDe"}}
	describe(t, Version{}, first)
	err = c.CreateTableWithEnvironmentContext(ctx, t, &hms.EnvironmentContext{Properties: map[string]string{"DO_NOT_UPDATE_STATS": "true"}})
	if is[*hms.AlreadyExistsException](err) {
		return driver.ErrLost
	}
	return err
}

func (h hiveClient) Drop(ctx context.Context, name driver.Name) error {
	return h.locked(ctx, name, func(ctx context.Context, c hiveConn) error {
		if err := c.DropTable(ctx, name.Schema, name.Table, false); !is[*hms.NoSuchObjectException](err) {
			return err
		}
		return nil
	})
}

func (h hiveClient) Namespaces(ctx context.Context) (names []string, err error) {
	err = h.run(ctx, func(ctx context.Context, c hiveConn) error {
		names, err = c.GetAllDatabases(ctx)
		return err
	})
	return names, err
}

func (h hiveClient) Tables(ctx context.Context, namespace string) (names []string, err error) {
	err = h.run(ctx, func(ctx context.Context, c hiveConn) error {
		if _, err := c.GetDatabase(ctx, namespace); is[*hms.NoSuchObjectException](err) {
			return nil
		}
		all, err := c.GetAllTables(ctx, namespace)
		if err != nil {
			return err
		}
		for some := range slices.Chunk(all, 100) {
			tables, err := c.tables(ctx, namespace, some)
			if err != nil {
				return err
			}
			for _, t := range tables {
				if isIceberg(t.Parameters) {
					names = append(names, t.TableName)
				}
			}
		}
		return nil
	})
	return names, err
}

func (c hiveConn) tables(ctx context.Context, namespace string, names []string) ([]*hms.Table, error) {
	result, err := c.GetTableObjectsByNameReq(ctx, &hms.GetTablesRequest{DbName: namespace, TblNames: names})
	if isUnknownCall(err) {
		return c.GetTableObjectsByName(ctx, namespace, names)
	}
	if err != nil {
		return nil, err
	}
	return result.Tables, nil
}
