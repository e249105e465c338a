package minio_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lakeqlgo/lakeql-go/storage"
	"github.com/lakeqlgo/lakeql-go/storage/minio"
)

func ExampleNew() {
	ctx := context.Background()
	config := storage.Config{Endpoint: "http://localhost:9000"}
	store, err := minio.New(ctx, config)
	if err != nil {
		log.Fatal(err)
	}
	for object, err := range store.List(ctx, "s3://data/lake") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(object.Location, object.Size)
	}
}
