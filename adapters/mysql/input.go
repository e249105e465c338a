package mysql

import (
	"github.com/go-sql-driver/mysql"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/input/mysqlread"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
)

// readableDriver is a driver whose tables can be the input of loads.
type readableDriver struct {
	*txload.Driver
	mysqlread.Server
}

func readable(d *txload.Driver, address *mysql.Config) driver.Driver {
	return readableDriver{d, mysqlread.Server{Config: address, Classify: classify}}
}
