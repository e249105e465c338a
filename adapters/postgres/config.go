// Package postgres loads rows into PostgreSQL tables. They travel by COPY to a pending table, and
// one transaction makes them visible together with the load's id.
package postgres

import "time"

// Config says how to reach a database.
type Config struct {
	// URL is a connection string as psql takes it: "postgres://user@host:5432/database?sslmode=verify-full",
	// or KEY=VALUE pairs. What it leaves out comes from the PG* variables and the password file.
	URL string
	// Schema holds the tables that are named without one. The default is "public".
	Schema string
	// Timeout bounds each statement, with its wait for locks. The default is one hour.
	Timeout time.Duration
}
