package iceberg

import (
	"time"

	"github.com/lakeqlgo/lakeql-go/storage"
)

// Config says where a lake is. Only Location must be set.
type Config struct {
	// Location is the folder, "s3://bucket/prefix" or "abfss://…" below which new tables go.
	Location string
	// Catalog is "sqlite:PATH", "postgres://…", the "https://…" of a REST catalog, the "thrift://…"
	// of a Hive Metastore, or "glue:" with an optional catalog id. The default is a catalog in the
	// lake itself: in a folder the SQLite file catalog.db, and in a bucket numbered metadata files.
	Catalog string
	// CatalogName picks one of the catalogs in a SQLite or PostgreSQL database. It must be the one
	// that other engines use. The default is "lakeql".
	CatalogName string
	// Schema is that of a table name that gives none. The default is "default".
	Schema string
	// Storage says how to reach S3. Glue takes its region and credentials from here too, and its
	// Timeout also bounds each call to the catalog.
	Storage storage.Config
	REST    REST
	// Retention replaces, where it is not zero, the settings of the tables that lakeql created.
	Retention Retention
	// TableProperties are set on each new table.
	TableProperties map[string]string
}

// REST holds the settings of a REST catalog.
type REST struct {
	// Token is a bearer token.
	Token string
	// Credential is "CLIENT_ID:CLIENT_SECRET", for OAuth2's client credentials flow.
	Credential string
	// TokenURL is where that flow gets its tokens. The default is the catalog's own endpoint.
	TokenURL string
	// Scope is what it asks for. The default is "catalog".
	Scope string
	// Warehouse picks one of the server's warehouses.
	Warehouse string
	// Headers are sent with each request. Their values count as secrets.
	Headers map[string]string
	// SigningName, such as "glue" or "s3tables", has requests signed with AWS's Signature Version 4.
	// SigningRegion is by default that of the storage.
	SigningName, SigningRegion string
	// VendedCredentials says whether to ask the catalog for the storage's credentials. If it is nil,
	// they are asked for only when there are no others.
	VendedCredentials *bool
}

// Retention says which snapshots a commit keeps, in a table that lakeql created. The defaults keep
// ten days of a daily load, and an hour and a half of a load a minute.
type Retention struct {
	// KeepSnapshots is how many of the newest snapshots stay, whatever their age. The default is 10.
	KeepSnapshots int
	// KeepFor is how long the others stay. The default is 7 days.
	KeepFor time.Duration
	// MaxSnapshots is how many stay at most, however young, which bounds the cost of a commit. The
	// default is 100, or no limit if KeepFor is set.
	MaxSnapshots int
}
