// Package trino loads tables that a Trino cluster serves, and queries them.
//
// Rows travel in one of two ways. The insert strategy sends them as SQL, and works wherever Trino
// can write. The storage strategy writes Parquet files: into an Iceberg catalog through
// [Config.Lake], or into the folders of Hive tables below [Config.Location].
package trino
