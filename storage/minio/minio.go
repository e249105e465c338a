// Package minio keeps objects in MinIO or another S3-compatible store, through minio-go.
package minio

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/encrypt"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore/bucket"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// roleTimeout bounds the request for the credentials of the machine's role.
const roleTimeout = 5 * time.Second

// New returns a store for s3:// locations, and sends no request. What config leaves empty comes from
// the AWS_* and MINIO_* variables, the AWS credentials file and the machine's role.
func New(_ context.Context, config storage.Config) (storage.Store, error) {
	config.Endpoint = cmp.Or(config.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	if err := bucket.Check(config); err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(config.Endpoint)
	if err != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errs.Config("the minio client needs an S3 endpoint with no path")
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, errs.Config("cannot set up the minio client: %w", err)
	}
	bucket.Tune(transport, config)
	encryption, err := encryptionOf(config)
	if err != nil {
		return nil, err
	}
	if config.RequesterPays {
		return nil, errs.Hint(errs.Unsupported("the minio client cannot use a requester-pays bucket"), "Use the s3 client.")
	}
	keys := credentials.New(&chain{credentials.Chain{Providers: providers(config)}})
	if config.Credentials != nil {
		keys = credentials.New(&renewing{source: config.Credentials})
	}
	lookups := map[storage.Addressing]minio.BucketLookupType{storage.PathStyle: minio.BucketLookupPath, storage.VirtualHost: minio.BucketLookupDNS}
	core, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds:        keys,
		BucketLookup: lookups[config.Addressing],
		Secure:       secure,
		Transport:    transport,
		Region:       cmp.Or(config.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1"),
		MaxRetries:   1,
	})
	if err != nil {
		return nil, errs.Config("cannot set up the minio client: %w", err)
	}
	return bucket.New(bucket.S3, client{core, keys, encryption}, config), nil
}

func encryptionOf(config storage.Config) (encrypt.ServerSide, error) {
	switch kind := bucket.Encryption(config); kind {
	case "":
		return nil, nil
	case "AES256":
		return encrypt.NewSSE(), nil
	case "aws:kms":
		return encrypt.NewSSEKMS(config.KMSKeyID, nil)
	default:
		return nil, errs.Hint(errs.Unsupported("the minio client has no encryption %s", kind), "Use the s3 client.")
	}
}

func providers(config storage.Config) []credentials.Provider {
	given := credentials.Value{
		AccessKeyID: config.AccessKeyID, SecretAccessKey: config.SecretAccessKey, SessionToken: config.SessionToken,
		SignerType: credentials.SignatureV4,
	}
	list := []credentials.Provider{
		&credentials.Static{Value: given}, &credentials.EnvAWS{}, &credentials.EnvMinio{}, &credentials.FileAWSCredentials{},
	}
	if !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		list = append(list, &credentials.IAM{Client: &http.Client{Timeout: roleTimeout}})
	}
	return list
}

// chain fails where minio-go's own would go on without a signature.
type chain struct{ credentials.Chain }

func (c *chain) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	found, err := c.Chain.RetrieveWithCredContext(cc)
	if err == nil && found.AccessKeyID == "" {
		err = errors.New("none in the settings, the environment or the credentials file")
	}
	if err != nil {
		return found, bucket.NoCredentials(err)
	}
	return found, nil
}

// renewing is a provider on a [storage.CredentialSource]. minio-go calls it under a lock.
type renewing struct {
	source  storage.CredentialSource
	expires time.Time
}

func (r *renewing) IsExpired() bool {
	return !r.expires.IsZero() && time.Until(r.expires) < bucket.RenewAhead
}

func (r *renewing) Retrieve() (credentials.Value, error) { return r.RetrieveWithCredContext(nil) }

func (r *renewing) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute) // minio-go passes none on
	defer cancel()
	keys, err := r.source.Credentials(ctx)
	r.expires = keys.Expires
	return credentials.Value{
		AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken,
		SignerType: credentials.SignatureV4,
	}, err
}
