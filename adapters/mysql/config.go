// Package mysql loads rows into the tables of MySQL and MariaDB. They travel to a pending table, by
// LOAD DATA where the server allows it, and become visible together with the load's id.
package mysql

import "time"

// Config says how to reach a server.
type Config struct {
	// URL is "mysql://user:password@host:3306/database". Its options are ssl-mode, ssl-ca, ssl-cert,
	// ssl-key and socket, which mean what they do to the mysql client.
	URL string
	// Schema is the database of the tables that are named without one. The default is that of the URL.
	Schema string
	// Timeout bounds each statement, with its wait for locks. The default is one hour.
	Timeout time.Duration
}
