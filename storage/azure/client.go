package azure

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/lakeqlgo/lakeql-go/internal/objstore/bucket"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// client is a [bucket.Client]. Its bucket is CONTAINER@HOST, and the parts of an upload are blocks.
type client struct{ accounts *accounts }

func (c client) container(key bucket.Key) (*container.Client, error) {
	name, host, _ := strings.Cut(key.Bucket, "@")
	account, err := c.accounts.client(host)
	if err != nil {
		return nil, err
	}
	return account.NewContainerClient(url.PathEscape(name)), nil
}

// on makes a request about one blob.
func on[T any](c client, key bucket.Key, request func(*blockblob.Client) (T, error)) (none T, _ error) {
	parent, err := c.container(key)
	if err != nil {
		return none, err
	}
	reply, err := request(parent.NewBlockBlobClient(key.Name))
	return reply, plain(err)
}

func checksum(body bucket.Body) blob.TransferValidationType {
	sum, _ := base64.StdEncoding.DecodeString(body.MD5)
	return blob.TransferValidationTypeMD5(sum)
}

func (c client) Put(ctx context.Context, key bucket.Key, body bucket.Body, condition bucket.Condition) error {
	var conditions blob.ModifiedAccessConditions
	if condition.Absent {
		conditions.IfNoneMatch = new(azcore.ETagAny)
	}
	if condition.Version != "" {
		conditions.IfMatch = new(azcore.ETag(`"` + condition.Version + `"`))
	}
	_, err := on(c, key, func(b *blockblob.Client) (any, error) {
		return b.Upload(ctx, streaming.NopCloser(body), &blockblob.UploadOptions{
			TransactionalValidation: checksum(body), AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: &conditions},
		})
	})
	return err
}

// isFolder reports whether a blob stands for a folder, as it does where an account has a hierarchy.
func isFolder(metadata map[string]*string) bool {
	for key, value := range metadata {
		if strings.EqualFold(key, "hdi_isfolder") {
			return strings.EqualFold(valueOf(value), "true")
		}
	}
	return false
}

func folderRefusal() error {
	return &bucket.Refusal{Status: http.StatusNotFound, Message: "it is a folder"}
}

func (c client) Head(ctx context.Context, key bucket.Key) (storage.Info, error) {
	reply, err := on(c, key, func(b *blockblob.Client) (blob.GetPropertiesResponse, error) { return b.GetProperties(ctx, nil) })
	if err == nil && isFolder(reply.Metadata) {
		err = folderRefusal()
	}
	return storage.Info{Location: key.Name, Size: valueOf(reply.ContentLength), Modified: valueOf(reply.LastModified), Version: version(reply.ETag)}, err
}

func (c client) Get(ctx context.Context, key bucket.Key, byteRange string) (io.ReadCloser, string, error) {
	var options blob.DownloadStreamOptions
	var last int64
	if found, _ := fmt.Sscanf(byteRange, "bytes=%d-%d", &options.Range.Offset, &last); found == 2 {
		options.Range.Count = last + 1 - options.Range.Offset
	}
	reply, err := on(c, key, func(b *blockblob.Client) (blob.DownloadStreamResponse, error) { return b.DownloadStream(ctx, &options) })
	if err != nil {
		return nil, "", err
	}
	if isFolder(reply.Metadata) {
		_ = reply.Body.Close()
		return nil, "", folderRefusal()
	}
	return reply.Body, version(reply.ETag), nil
}

func (c client) Delete(ctx context.Context, key bucket.Key) error {
	_, err := on(c, key, func(b *blockblob.Client) (any, error) { return b.Delete(ctx, nil) })
	return err
}

func (c client) List(ctx context.Context, prefix bucket.Key, token string) (page []storage.Info, next string, err error) {
	parent, err := c.container(prefix)
	if err != nil {
		return nil, "", err
	}
	options := container.ListBlobsFlatOptions{Prefix: optional(prefix.Name), Marker: optional(token), Include: container.ListBlobsInclude{Metadata: true}}
	reply, err := parent.NewListBlobsFlatPager(&options).NextPage(ctx)
	if err != nil {
		return nil, "", plain(err)
	}
	for _, item := range valueOf(reply.Segment).BlobItems {
		if p := valueOf(item.Properties); !isFolder(item.Metadata) {
			page = append(page, storage.Info{Location: valueOf(item.Name), Size: valueOf(p.ContentLength), Modified: valueOf(p.LastModified), Version: version(p.ETag)})
		}
	}
	return page, valueOf(reply.NextMarker), nil
}

func (c client) Folders(ctx context.Context, prefix bucket.Key, token string) (page []string, next string, err error) {
	parent, err := c.container(prefix)
	if err != nil {
		return nil, "", err
	}
	options := container.ListBlobsHierarchyOptions{Prefix: optional(prefix.Name), Marker: optional(token)}
	reply, err := parent.NewListBlobsHierarchyPager("/", &options).NextPage(ctx)
	if err != nil {
		return nil, "", plain(err)
	}
	for _, folder := range valueOf(reply.Segment).BlobPrefixes {
		page = append(page, valueOf(folder.Name))
	}
	return page, valueOf(reply.NextMarker), nil
}

// Renew has nothing to do, as the SDK renews its tokens in time.
func (client) Renew() {}

// StartUpload needs no request: the id keeps this upload's blocks apart from any other's.
func (client) StartUpload(context.Context, bucket.Key) (string, error) { return rand.Text(), nil }

func (c client) PutPart(ctx context.Context, upload bucket.Upload, number int, body bucket.Body) (string, error) {
	id := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s-%06d", upload.ID, number))
	_, err := on(c, upload.Key, func(b *blockblob.Client) (any, error) {
		return b.StageBlock(ctx, id, streaming.NopCloser(body), &blockblob.StageBlockOptions{TransactionalValidation: checksum(body)})
	})
	return id, err
}

func (c client) CompleteUpload(ctx context.Context, upload bucket.Upload, blocks []string) error {
	_, err := on(c, upload.Key, func(b *blockblob.Client) (any, error) { return b.CommitBlockList(ctx, blocks, nil) })
	return err
}

// AbortUpload has nothing to do: Azure discards the blocks of no blob after a week.
func (client) AbortUpload(context.Context, bucket.Upload) error { return nil }

func (client) Uploads(context.Context, string, bucket.Upload) (page []bucket.Upload, next bucket.Upload, err error) {
	return nil, next, nil
}

func version(etag *azcore.ETag) string { return strings.Trim(string(valueOf(etag)), `"`) }

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// plain takes the cause out of the SDK's error, and the signature out of a URL.
func plain(err error) error {
	if own, ok := errors.AsType[*lakeql.Error](err); ok {
		return own
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		address, _, _ := strings.Cut(request.URL, "?")
		return &url.Error{Op: request.Op, URL: address, Err: request.Err}
	}
	if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return &bucket.Refusal{Status: response.StatusCode, Code: response.ErrorCode}
	}
	return err
}
