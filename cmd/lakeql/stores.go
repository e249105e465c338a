package main

// The command reaches every kind of store.
import (
	_ "github.com/lakeqlgo/lakeql-go/storage/azure"
	_ "github.com/lakeqlgo/lakeql-go/storage/sftp"
)
