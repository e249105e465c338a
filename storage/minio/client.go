package minio

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/encrypt"

	"github.com/lakeqlgo/lakeql-go/internal/objstore/bucket"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// client is a [bucket.Client].
type client struct {
	core       *minio.Core
	keys       *credentials.Credentials
	encryption encrypt.ServerSide
}

func (c client) Renew() { c.keys.Expire() }

func (c client) Put(ctx context.Context, key bucket.Key, body bucket.Body, condition bucket.Condition) error {
	options := minio.PutObjectOptions{DisableContentSha256: true, ServerSideEncryption: c.encryption}
	if condition.Absent {
		options.SetMatchETagExcept("*")
	}
	if condition.Version != "" {
		options.SetMatchETag(condition.Version)
	}
	_, err := c.core.PutObject(ctx, key.Bucket, key.Name, body, body.Size(), body.MD5, "", options)
	return plain(err)
}

func (c client) Head(ctx context.Context, key bucket.Key) (storage.Info, error) {
	object, err := c.core.StatObject(ctx, key.Bucket, key.Name, minio.StatObjectOptions{})
	return infoOf(object), plain(err)
}

func (c client) Get(ctx context.Context, key bucket.Key, byteRange string) (io.ReadCloser, string, error) {
	var options minio.GetObjectOptions
	if byteRange != "" {
		options.Set("Range", byteRange)
	}
	body, object, _, err := c.core.GetObject(ctx, key.Bucket, key.Name, options)
	return body, infoOf(object).Version, plain(err)
}

func (c client) Delete(ctx context.Context, key bucket.Key) error {
	return plain(c.core.RemoveObject(ctx, key.Bucket, key.Name, minio.RemoveObjectOptions{}))
}

// List has the last key of a page as its token, since minio-go's paged call takes no context.
func (c client) List(ctx context.Context, prefix bucket.Key, token string) (page []storage.Info, next string, err error) {
	const pageSize = 1000
	options := minio.ListObjectsOptions{Prefix: prefix.Name, StartAfter: token, Recursive: true, MaxKeys: pageSize}
	for object := range c.core.ListObjectsIter(ctx, prefix.Bucket, options) {
		if object.Err != nil {
			return nil, "", plain(object.Err)
		}
		if page = append(page, infoOf(object)); len(page) == pageSize {
			return page, object.Key, nil
		}
	}
	// A cancelled listing just ends, and must not pass for a complete one.
	if err := ctx.Err(); err != nil {
		return nil, "", err
	}
	return page, "", nil
}

// Folders returns all in one page.
func (c client) Folders(ctx context.Context, prefix bucket.Key, _ string) (page []string, next string, err error) {
	for object := range c.core.ListObjectsIter(ctx, prefix.Bucket, minio.ListObjectsOptions{Prefix: prefix.Name}) {
		if object.Err != nil {
			return nil, "", plain(object.Err)
		}
		if strings.HasSuffix(object.Key, "/") && object.Key != prefix.Name {
			page = append(page, object.Key)
		}
	}
	return page, "", ctx.Err()
}

func (c client) StartUpload(ctx context.Context, key bucket.Key) (string, error) {
	id, err := c.core.NewMultipartUpload(ctx, key.Bucket, key.Name, minio.PutObjectOptions{ServerSideEncryption: c.encryption})
	return id, plain(err)
}

func (c client) PutPart(ctx context.Context, upload bucket.Upload, number int, body bucket.Body) (string, error) {
	part, err := c.core.PutObjectPart(ctx, upload.Bucket, upload.Name, upload.ID, number, body, body.Size(),
		minio.PutObjectPartOptions{Md5Base64: body.MD5, DisableContentSha256: true})
	return part.ETag, plain(err)
}

func (c client) CompleteUpload(ctx context.Context, upload bucket.Upload, etags []string) error {
	parts := make([]minio.CompletePart, len(etags))
	for i, etag := range etags {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: etag}
	}
	_, err := c.core.CompleteMultipartUpload(ctx, upload.Bucket, upload.Name, upload.ID, parts, minio.PutObjectOptions{})
	return plain(err)
}

func (c client) AbortUpload(ctx context.Context, upload bucket.Upload) error {
	err := c.core.AbortMultipartUpload(ctx, upload.Bucket, upload.Name, upload.ID)
	if minio.ToErrorResponse(err).Code == minio.NoSuchUpload {
		return &bucket.Refusal{Status: http.StatusNotFound, Code: minio.NoSuchUpload} // minio-go drops the status here.
	}
	return plain(err)
}

func (c client) Uploads(ctx context.Context, name string, after bucket.Upload) (page []bucket.Upload, next bucket.Upload, err error) {
	out, err := c.core.ListMultipartUploads(ctx, name, "", after.Name, after.ID, "", 0)
	if err != nil {
		return nil, next, plain(err)
	}
	for _, upload := range out.Uploads {
		key := bucket.Key{Bucket: name, Name: upload.Key}
		page = append(page, bucket.Upload{Key: key, ID: upload.UploadID, Started: upload.Initiated})
	}
	if out.IsTruncated {
		next.Name, next.ID = out.NextKeyMarker, out.NextUploadIDMarker
	}
	return page, next, nil
}

func infoOf(object minio.ObjectInfo) storage.Info {
	return storage.Info{Location: object.Key, Size: object.Size, Modified: object.LastModified, Version: strings.Trim(object.ETag, `"`)}
}

func plain(err error) error {
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return &bucket.Refusal{Status: response.StatusCode, Code: response.Code, Message: response.Message}
	}
	return err
}
