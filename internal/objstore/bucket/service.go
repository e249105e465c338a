package bucket

import (
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// RenewAhead is how long before they expire credentials are replaced.
const RenewAhead = time.Minute

// Service is what differs between object stores, besides their clients.
type Service struct {
	// Scheme is that of its locations, and Form shows what follows.
	Scheme, Form          string
	NetworkHint, AuthHint string
	// Check refuses a bucket that cannot be used.
	Check func(bucket string) error
}

// S3 is Amazon's store, and those that copy its interface.
var S3 = Service{
	Scheme: "s3", Form: "s3://BUCKET/KEY",
	NetworkHint: "Check that the store is up, and its address (Config.Endpoint or AWS_ENDPOINT_URL).",
	AuthHint:    "Check the S3 credentials, and what the bucket's policy allows them.",
	Check:       refuseDirectoryBucket,
}

// refuseDirectoryBucket refuses buckets that take no Content-MD5, and list their objects in no order.
func refuseDirectoryBucket(bucket string) error {
	if !strings.HasSuffix(bucket, "--x-s3") && !strings.HasSuffix(bucket, "--xa-s3") {
		return nil
	}
	return errs.Hint(errs.Unsupported("%s is an S3 directory bucket (S3 Express One Zone), which lakeql cannot use", errs.Quote(bucket)),
		"Use a general purpose bucket.")
}
