package iceberg

import (
	"cmp"
	"net/url"
	"os"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/internal/objstore/bucket"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// trinoFile is the lines of a Trino catalog file. Secrets are left to Trino's environment.
type trinoFile []string

func (f *trinoFile) add(key, value string) {
	if value != "" {
		*f = append(*f, key+"="+value)
	}
}

func (f *trinoFile) note(text string) { *f = append(*f, "# "+text) }

// trinoProperties returns the file for the lake: for today's Trino, or else for one before 458, which
// has other settings for storage.
func (l *warehouse) trinoProperties(present bool) string {
	var f trinoFile
	if present {
		f.note("For Trino 458 and later.")
	} else {
		f.note("For Trino 434 to 457.")
	}
	f.add("connector.name", "iceberg")
	l.addCatalog(&f)
	switch scheme, rest := location.Scheme(l.config.Location); {
	case scheme == "s3" && present:
		f.note("The newest versions call the next setting fs.s3.enabled.")
		f.add("fs.native-s3.enabled", "true")
		f.addS3("s3.", l.config.Storage)
	case scheme == "s3":
		f.addS3("hive.s3.", l.config.Storage)
	case scheme == "abfss" && present:
		f.add("fs.native-azure.enabled", "true")
		f.add("azure.auth-type", "ACCESS_KEY")
		f.add("azure.access-key", "${ENV:AZURE_STORAGE_KEY}")
	case scheme == "abfss":
		_, host, _ := strings.Cut(rest, "@")
		account, _, _ := strings.Cut(host, ".")
		f.add("hive.azure.abfs-storage-account", account)
		f.add("hive.azure.abfs-access-key", "${ENV:AZURE_STORAGE_KEY}")
	case scheme == "file" && present:
		f.add("fs.hadoop.enabled", "true")
	}
	return strings.Join(f, "\n")
}

func (l *warehouse) addCatalog(f *trinoFile) {
	switch scheme, _, _ := strings.Cut(strings.ToLower(l.address), ":"); {
	case scheme == "sqlite" || l.bucket != nil:
		f.note("Trino reads this lake while `lakeql serve` runs, which by default listens here.")
		f.add("iceberg.catalog.type", "rest")
		f.add("iceberg.rest-catalog.uri", "http://127.0.0.1:8181")
	case scheme == "glue":
		f.add("iceberg.catalog.type", "glue")
		f.add("hive.metastore.glue.region", l.config.Storage.Region)
	case scheme == "thrift":
		f.add("iceberg.catalog.type", "hive_metastore")
		f.add("hive.metastore.uri", l.address)
	case scheme == "http" || scheme == "https":
		f.add("iceberg.catalog.type", "rest")
		f.add("iceberg.rest-catalog.uri", l.address)
		f.add("iceberg.rest-catalog.warehouse", l.config.REST.Warehouse)
		if l.config.REST.Credential != "" {
			f.add("iceberg.rest-catalog.security", "OAUTH2")
			f.add("iceberg.rest-catalog.oauth2.credential", "${ENV:CATALOG_CREDENTIAL}")
		} else if l.config.REST.Token != "" {
			f.add("iceberg.rest-catalog.security", "OAUTH2")
			f.add("iceberg.rest-catalog.oauth2.token", "${ENV:CATALOG_TOKEN}")
		}
	default:
		f.add("iceberg.catalog.type", "jdbc")
		f.add("iceberg.jdbc-catalog.catalog-name", l.config.CatalogName)
		f.add("iceberg.jdbc-catalog.driver-class", "org.postgresql.Driver")
		f.add("iceberg.jdbc-catalog.connection-url", "jdbc:postgresql:"+strings.TrimPrefix(l.address, scheme+":"))
		user, _, _ := errs.SplitLogin(l.config.Catalog)
		if plain, err := url.PathUnescape(user); err == nil {
			f.add("iceberg.jdbc-catalog.connection-user", plain)
		}
		f.add("iceberg.jdbc-catalog.connection-password", "${ENV:CATALOG_PASSWORD}")
		f.add("iceberg.jdbc-catalog.default-warehouse-dir", l.config.Location)
	}
}

func (f *trinoFile) addS3(prefix string, s storage.Config) {
	endpoint := cmp.Or(s.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	region := cmp.Or(s.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	if endpoint != "" {
		region = cmp.Or(region, "us-east-1")
	}
	f.add(prefix+"region", region)
	f.add(prefix+"endpoint", errs.Redact(endpoint))
	if bucket.ByPath(s, endpoint != "") {
		f.add(prefix+"path-style-access", "true")
	}
	if s.RequesterPays {
		f.add(map[string]string{"s3.": "s3.requester-pays", "hive.s3.": "hive.s3.requester-pays.enabled"}[prefix], "true")
	}
	f.add(prefix+"aws-access-key", "${ENV:AWS_ACCESS_KEY_ID}")
	f.add(prefix+"aws-secret-key", "${ENV:AWS_SECRET_ACCESS_KEY}")
}
