// Package fabric loads rows into a Microsoft Fabric warehouse, and reads a warehouse or a
// lakehouse's SQL endpoint. Rows travel by INSERT to a pending table, and one transaction makes them
// visible together with the load's id.
//
// It follows Microsoft's documentation, and has not yet been run against a live warehouse.
package fabric

import "time"

// Config says how to reach a warehouse. With neither ClientSecret nor Token, Azure's default
// credential signs in: the AZURE_* variables, a managed identity, or the Azure CLI.
type Config struct {
	// Host is the warehouse's SQL connection string, such as "abc.datawarehouse.fabric.microsoft.com".
	Host string
	// Port is 1433 by default.
	Port int
	// Catalog is the name of the warehouse or lakehouse.
	Catalog string
	// Schema holds the tables that are named without one. The default is "dbo".
	Schema string

	// TenantID, ClientID and ClientSecret sign in as a service principal, and renew its token.
	TenantID, ClientID, ClientSecret string
	// Token is a bearer token for the scope https://database.windows.net/.default. It is not renewed.
	Token string

	// Timeout bounds each statement. The default is one hour.
	Timeout time.Duration
}
