// Package storage is the files under a table: put, get, list and delete. It knows nothing of tables
// or strategies. Its back ends are the packages local, s3, minio, azure and sftp.
package storage

import (
	"context"
	"io"
	"iter"
	"time"
)

// Store holds objects. A location is "s3://bucket/key" (also s3a:// and s3n://), "abfss://…",
// "sftp://…", "file:///path" or a plain path; what follows the scheme is taken as it is, and never percent-decoded.
//
// A Store is safe for concurrent use. No call waits for ever. A call that fails with a network error
// or a time-out may be repeated.
// The error for a missing object matches [io/fs.ErrNotExist].
type Store interface {
	// Put writes a whole object. Once it returns, the object survives a crash of the machine.
	Put(ctx context.Context, location string, data []byte) error
	// Create starts an object that is streamed out as it is written.
	Create(ctx context.Context, location string) (Writer, error)
	// Get reads an object from its start.
	Get(ctx context.Context, location string) (io.ReadCloser, error)
	// Open gives random access to an object. Its reads end with ctx.
	Open(ctx context.Context, location string) (Object, error)
	// List yields every object below a folder, at any depth, in the order of their locations, which
	// start with folder as it was spelled. A missing folder is an empty one.
	List(ctx context.Context, folder string) iter.Seq2[Info, error]
	// Delete removes objects. A missing one is no error.
	Delete(ctx context.Context, locations ...string) error
	// Uploads yields the objects below a folder that were started and neither closed nor aborted.
	Uploads(ctx context.Context, folder string) iter.Seq2[Upload, error]
}

// Conditional is a Store that can also hold a lake's catalog.
type Conditional interface {
	Store
	// Read returns a whole object, and its version.
	Read(ctx context.Context, location string) (data []byte, version string, err error)
	// PutIf is Put, if the object has this version. With no version, the object must not exist. If the
	// condition does not hold, the error matches [io/fs.ErrExist]. Of racing calls at most one succeeds.
	PutIf(ctx context.Context, location string, data []byte, version string) error
	// Folders returns the names of the folders directly in a folder.
	Folders(ctx context.Context, folder string) ([]string, error)
}

// Writer is an object being written. Write does not keep its argument.
type Writer interface {
	io.Writer
	// Close makes the object whole and durable, as [Store.Put] does.
	Close() error
	// Abort removes what was written, even when the context has ended. After a successful Close it
	// does nothing. After a failed one the object may be there, whole.
	Abort() error
}

// Object is an object opened for reading. ReadAt is safe for concurrent use.
type Object interface {
	io.ReaderAt
	io.Closer
	Info() Info
}

// Info describes an object.
type Info struct {
	Location string
	Size     int64
	Modified time.Time
	// Version changes when the object is written again.
	Version string
	// SameAs is set if a listing also has this object under another location, which is the main one.
	SameAs string
}

// Upload is an unfinished object.
type Upload struct {
	Location string
	Started  time.Time
	// Abort frees the space that it takes.
	Abort func(context.Context) error
}

// Client names the library that talks to S3.
type Client string

// The clients.
const (
	S3    Client = "s3"    // aws-sdk-go-v2, the default
	MinIO Client = "minio" // minio-go
)

// Addressing says where the bucket's name goes in a request to S3.
type Addressing string

// The ways of addressing.
const (
	PathStyle   Addressing = "path"    // https://HOST/BUCKET/KEY
	VirtualHost Addressing = "virtual" // https://BUCKET.HOST/KEY
)

// Credentials are keys to S3.
type Credentials struct {
	AccessKeyID, SecretAccessKey, SessionToken string
	// Expires is zero for keys that last.
	Expires time.Time
}

// CredentialSource hands out keys. It is asked again shortly before they expire, and when the store
// says that they have. It must be safe for concurrent use.
type CredentialSource interface {
	Credentials(ctx context.Context) (Credentials, error)
}

// Config says how to reach S3-compatible storage. What it leaves empty comes from the standard AWS
// settings: the environment, the shared files, and the machine's role.
type Config struct {
	// Store, if set, is a store of your own. It gets every location that is not on this machine's
	// disk, whatever its scheme, and the other fields are not used.
	Store  Store
	Client Client
	// Endpoint is the URL of a store other than AWS.
	Endpoint        string
	Region          string
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
	// Credentials, if set, is used in place of all other keys.
	Credentials CredentialSource
	// Addressing is by default PathStyle with an Endpoint, and VirtualHost on AWS.
	Addressing Addressing
	// Encryption asks the store to encrypt new objects: "AES256", "aws:kms" or "aws:kms:dsse".
	// KMSKeyID names the key, and alone means "aws:kms".
	Encryption, KMSKeyID string
	// RequesterPays accepts the charges of a bucket that passes them on.
	RequesterPays bool
	// Timeout is how long a request may make no progress before it is sent again. The default is
	// 30 seconds. A store that asks its clients to slow down is given ten times as long.
	Timeout time.Duration
	// Azure and SFTP are for programs that import the packages of those names. Timeout counts there too.
	Azure Azure
	SFTP  SFTP
}

// Azure says how to reach abfss:// locations. With none of its three keys, those in the variables
// AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_KEY and AZURE_STORAGE_SAS_TOKEN count, and then
// Azure's default credential.
type Azure struct {
	ConnectionString, AccountKey, SASToken string
	// Endpoint is the URL of the account's blob service, if that is not the one that a location names.
	Endpoint string
}

// SFTP says how to reach sftp:// locations.
type SFTP struct {
	// KeyFile is a private key. The default is the agent's keys, and then the usual files in ~/.ssh.
	KeyFile, Passphrase string
	// KnownHosts is the file with the servers' keys. The default is ~/.ssh/known_hosts and the machine's.
	KnownHosts string
}
