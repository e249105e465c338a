// Package bucket is a store on any client of S3 or Azure. It has what does not depend on the library:
// time-outs, typed errors and uploads in parts.
package bucket

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Client makes single S3 requests, and does not retry them. When the server refuses one, the error
// is a *[Refusal]. In an Info that it returns, Location is the key alone and Version the unquoted ETag.
type Client interface {
	Put(ctx context.Context, key Key, body Body, condition Condition) error
	Head(ctx context.Context, key Key) (storage.Info, error)
	// Get reads the bytes that an HTTP range names, or all of them if byteRange is empty.
	Get(ctx context.Context, key Key, byteRange string) (body io.ReadCloser, version string, err error)
	Delete(ctx context.Context, key Key) error
	// List returns the page that token names, and the next page's token or "".
	List(ctx context.Context, prefix Key, token string) (page []storage.Info, next string, err error)
	// Folders is like List, for the prefixes that end at the next slash.
	Folders(ctx context.Context, prefix Key, token string) (page []string, next string, err error)
	// Renew drops the credentials that the client has found, so that the next request looks again.
	Renew()

	StartUpload(ctx context.Context, key Key) (id string, err error)
	PutPart(ctx context.Context, upload Upload, number int, body Body) (etag string, err error)
	CompleteUpload(ctx context.Context, upload Upload, etags []string) error
	AbortUpload(ctx context.Context, upload Upload) error
	// Uploads returns a page of a bucket's unfinished uploads, and the place to go on from, which is
	// the zero Upload at the start and at the end.
	Uploads(ctx context.Context, bucket string, after Upload) (page []Upload, next Upload, err error)
}

// Key names an object.
type Key struct{ Bucket, Name string }

// Condition is what must hold for a write to happen. The zero value always holds.
type Condition struct {
	Absent bool
	// Version is the unquoted ETag that the object must have.
	Version string
}

// Upload names a multipart upload.
type Upload struct {
	Key
	ID      string
	Started time.Time
}

// Body is the bytes of one request. Its checksum is Content-MD5, the one that every S3-compatible
// store checks and that buckets with object lock insist on.
type Body struct {
	*io.SectionReader
	MD5 string
}

// Refusal is a server's error response.
type Refusal struct {
	Status        int
	Code, Message string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s (status %d)", cmp.Or(strings.TrimSuffix(r.Message, "."), r.Code, http.StatusText(r.Status)), r.Status)
}

// Check refuses settings that no client can use.
func Check(config storage.Config) error {
	if config.Client != "" && config.Client != storage.S3 && config.Client != storage.MinIO {
		return errs.Config("unknown storage client %s: use s3 or minio", errs.Quote(string(config.Client)))
	}
	if (config.AccessKeyID == "") != (config.SecretAccessKey == "") {
		return errs.Config("an S3 access key id and its secret must be given together")
	}
	if config.Timeout < 0 {
		return errs.Config("the storage timeout must not be negative")
	}
	if config.Addressing != "" && config.Addressing != storage.PathStyle && config.Addressing != storage.VirtualHost {
		return errs.Config("unknown S3 addressing %s: use path or virtual", errs.Quote(string(config.Addressing)))
	}
	if !slices.Contains([]string{"", "AES256", "aws:kms", "aws:kms:dsse"}, config.Encryption) {
		return errs.Config("unknown S3 encryption %s: use AES256, aws:kms or aws:kms:dsse", errs.Quote(config.Encryption))
	}
	if config.Encryption == "AES256" && config.KMSKeyID != "" {
		return errs.Config("a KMS key needs the S3 encryption aws:kms or aws:kms:dsse, not AES256")
	}
	if config.Endpoint == "" {
		return nil
	}
	// The message leaves the URL out, as it may hold a password.
	endpoint, err := url.Parse(config.Endpoint)
	if err != nil || endpoint.Host == "" || endpoint.User != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return errs.Config("the S3 endpoint must be a URL such as http://localhost:9000, with no user or password in it")
	}
	return nil
}

// ByPath reports whether the bucket's name goes into the path of a request.
func ByPath(config storage.Config, hasEndpoint bool) bool {
	return config.Addressing == storage.PathStyle || config.Addressing == "" && hasEndpoint
}

// Encryption returns the server-side encryption that the settings ask for, or "".
func Encryption(config storage.Config) string {
	if config.KMSKeyID != "" {
		return cmp.Or(config.Encryption, "aws:kms")
	}
	return config.Encryption
}

func (s *Store) parse(at string) (Key, error) {
	scheme, rest := location.Scheme(at)
	bucket, name, _ := strings.Cut(rest, "/")
	if scheme != s.service.Scheme || bucket == "" {
		return Key{}, errs.Config("%s is not of the form %s", errs.Quote(at), s.service.Form)
	}
	return Key{bucket, name}, s.service.Check(bucket)
}

// parseObject refuses an empty key, with which a request would address the bucket itself.
func (s *Store) parseObject(at string) (Key, error) {
	key, err := s.parse(at)
	if err == nil && key.Name == "" {
		err = errs.New(nil, "%s is a bucket: %w", at, fs.ErrNotExist)
	}
	return key, err
}

func (s *Store) locate(key Key) string { return s.service.Scheme + "://" + key.Bucket + "/" + key.Name }
