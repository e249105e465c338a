// Package iceberg loads rows into a lake: Apache Iceberg tables in a folder or a bucket, and a
// catalog that points to them. It needs no query engine, and any engine can read what it writes.
package iceberg
