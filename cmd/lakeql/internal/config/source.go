// Package config finds the source that a command works on, from lakeql.yaml and the flags.
package config

import (
	"github.com/lakeqlgo/lakeql-go/adapters/fabric"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/adapters/mysql"
	"github.com/lakeqlgo/lakeql-go/adapters/postgres"
	"github.com/lakeqlgo/lakeql-go/adapters/trino"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// The types of source.
const (
	Iceberg  = "iceberg"
	Trino    = "trino"
	Postgres = "postgres"
	MySQL    = "mysql"
	Fabric   = "fabric"
)

// Settings is the settings of one source. Type says which adapter's Config counts.
type Settings struct {
	// Name is empty for a lake that is not in the file.
	Name string
	Type string
	// Storage says how to reach S3, for the source's own files and for inputs and rejects.
	Storage storage.Config
	// Schema is the default schema.
	Schema string

	Iceberg  iceberg.Config
	Trino    trino.Config
	Postgres postgres.Config
	MySQL    mysql.Config
	Fabric   fabric.Config

	// Lake is a Trino source's storage path to its Iceberg catalog, if it has one.
	Lake     *Settings
	lakeName string
	// createTables is the opposite of Trino.NoCreateTables.
	createTables bool
}

// keys maps the keys of a YAML mapping to where their values go.
type keys map[string]any

// keys returns every key that a source of this type may have, or nil for an unknown type.
func (s *Settings) keys() keys {
	var own keys
	switch s.Type {
	case Iceberg:
		own = icebergKeys(&s.Iceberg)
	case Trino:
		own = trinoKeys(&s.Trino)
		own["lake"], own["create_tables"] = &s.lakeName, &s.createTables
	case Postgres:
		own = keys{"url": &s.Postgres.URL, "timeout": &s.Postgres.Timeout}
	case MySQL:
		own = keys{"url": &s.MySQL.URL, "timeout": &s.MySQL.Timeout}
	case Fabric:
		own = fabricKeys(&s.Fabric)
	default:
		return nil
	}
	own["type"], own["schema"], own["storage"] = new(string), &s.Schema, storageKeys(&s.Storage)
	return own
}

func trinoKeys(c *trino.Config) keys {
	return keys{
		"host":                 &c.Host,
		"port":                 &c.Port,
		"tls":                  &c.TLS,
		"ca_file":              &c.CAFile,
		"catalog":              &c.Catalog,
		"source":               &c.Source,
		"user":                 &c.User,
		"password":             &c.Password,
		"token":                &c.Token,
		"impersonate":          &c.Impersonate,
		"timeout":              &c.Timeout,
		"retries":              (*retries)(&c.Retries),
		"write_strategy":       (*string)(&c.WriteStrategy),
		"auto_threshold":       (*size)(&c.AutoThreshold),
		"batch_size":           &c.BatchSize,
		"max_statement_length": &c.MaxStatementLength,
		"table_properties":     &c.TableProperties,
		"keep_pending":         &c.KeepPending,
		"location":             &c.Location,
	}
}

func fabricKeys(c *fabric.Config) keys {
	return keys{
		"host":          &c.Host,
		"port":          &c.Port,
		"catalog":       &c.Catalog,
		"tenant_id":     &c.TenantID,
		"client_id":     &c.ClientID,
		"client_secret": &c.ClientSecret,
		"token":         &c.Token,
		"timeout":       &c.Timeout,
	}
}
