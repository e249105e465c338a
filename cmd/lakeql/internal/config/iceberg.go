package config

import "github.com/lakeqlgo/lakeql-go/adapters/iceberg"

func icebergKeys(c *iceberg.Config) keys {
	return keys{
		"location":         &c.Location,
		"catalog":          &c.Catalog,
		"catalog_name":     &c.CatalogName,
		"table_properties": &c.TableProperties,
		"rest": keys{
			"token":              &c.REST.Token,
			"credential":         &c.REST.Credential,
			"token_url":          &c.REST.TokenURL,
			"scope":              &c.REST.Scope,
			"warehouse":          &c.REST.Warehouse,
			"headers":            &c.REST.Headers,
			"signing_name":       &c.REST.SigningName,
			"signing_region":     &c.REST.SigningRegion,
			"vended_credentials": &c.REST.VendedCredentials,
		},
		"retention": keys{
			"keep_snapshots": nonZero{&c.Retention.KeepSnapshots},
			"keep_for":       nonZero{&c.Retention.KeepFor},
			"max_snapshots":  nonZero{&c.Retention.MaxSnapshots},
		},
	}
}
