package s3

import (
	"context"
	"errors"
	"io"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/lakeqlgo/lakeql-go/internal/objstore/bucket"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// client is a [bucket.Client].
type client struct {
	api *s3.Client
	*chain
	encryption types.ServerSideEncryption
	kmsKey     *string
}

func (c client) Put(ctx context.Context, key bucket.Key, body bucket.Body, condition bucket.Condition) error {
	input := &s3.PutObjectInput{
		Bucket: &key.Bucket, Key: &key.Name, Body: body, ContentLength: new(body.Size()), ContentMD5: &body.MD5,
		ServerSideEncryption: c.encryption, SSEKMSKeyId: c.kmsKey,
	}
	if condition.Absent {
		input.IfNoneMatch = new("*")
	}
	if condition.Version != "" {
		input.IfMatch = new(`"` + condition.Version + `"`)
	}
	_, err := c.api.PutObject(ctx, input, unsignedBody)
	return plain(err)
}

func (c client) Head(ctx context.Context, key bucket.Key) (storage.Info, error) {
	out, err := c.api.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &key.Bucket, Key: &key.Name})
	if err != nil {
		return storage.Info{}, plain(err)
	}
	return storage.Info{
		Location: key.Name, Size: aws.ToInt64(out.ContentLength), Modified: aws.ToTime(out.LastModified), Version: version(out.ETag),
	}, nil
}

func (c client) Get(ctx context.Context, key bucket.Key, byteRange string) (io.ReadCloser, string, error) {
	out, err := c.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &key.Bucket, Key: &key.Name, Range: optional(byteRange)})
	if err != nil {
		return nil, "", plain(err)
	}
	return out.Body, version(out.ETag), nil
}

func (c client) Delete(ctx context.Context, key bucket.Key) error {
	_, err := c.api.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &key.Bucket, Key: &key.Name})
	return plain(err)
}

func (c client) List(ctx context.Context, prefix bucket.Key, token string) ([]storage.Info, string, error) {
	out, err := c.api.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: &prefix.Bucket, Prefix: &prefix.Name, ContinuationToken: optional(token), EncodingType: types.EncodingTypeUrl,
	})
	if err != nil {
		return nil, "", plain(err)
	}
	page := make([]storage.Info, len(out.Contents))
	for i, object := range out.Contents {
		name := aws.ToString(object.Key)
		if out.EncodingType == types.EncodingTypeUrl {
			if name, err = url.QueryUnescape(name); err != nil {
				return nil, "", err
			}
		}
		page[i] = storage.Info{
			Location: name, Size: aws.ToInt64(object.Size), Modified: aws.ToTime(object.LastModified), Version: version(object.ETag),
		}
	}
	return page, aws.ToString(out.NextContinuationToken), nil
}

func (c client) Folders(ctx context.Context, prefix bucket.Key, token string) ([]string, string, error) {
	out, err := c.api.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: &prefix.Bucket, Prefix: &prefix.Name, ContinuationToken: optional(token), Delimiter: new("/"),
	})
	if err != nil {
		return nil, "", plain(err)
	}
	page := make([]string, len(out.CommonPrefixes))
	for i, folder := range out.CommonPrefixes {
		page[i] = aws.ToString(folder.Prefix)
	}
	return page, aws.ToString(out.NextContinuationToken), nil
}

func (c client) StartUpload(ctx context.Context, key bucket.Key) (string, error) {
	out, err := c.api.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: &key.Bucket, Key: &key.Name, ServerSideEncryption: c.encryption, SSEKMSKeyId: c.kmsKey,
	})
	if err != nil {
		return "", plain(err)
	}
	return aws.ToString(out.UploadId), nil
}

func (c client) PutPart(ctx context.Context, upload bucket.Upload, number int, body bucket.Body) (string, error) {
	out, err := c.api.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: &upload.Bucket, Key: &upload.Name, UploadId: &upload.ID, PartNumber: new(int32(number)),
		Body: body, ContentLength: new(body.Size()), ContentMD5: &body.MD5,
	}, unsignedBody)
	if err != nil {
		return "", plain(err)
	}
	return aws.ToString(out.ETag), nil
}

func (c client) CompleteUpload(ctx context.Context, upload bucket.Upload, etags []string) error {
	parts := make([]types.CompletedPart, len(etags))
	for i, etag := range etags {
		parts[i] = types.CompletedPart{ETag: &etag, PartNumber: new(int32(i + 1))}
	}
	_, err := c.api.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &upload.Bucket, Key: &upload.Name, UploadId: &upload.ID,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	return plain(err)
}

func (c client) AbortUpload(ctx context.Context, upload bucket.Upload) error {
	_, err := c.api.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{
		Bucket: &upload.Bucket, Key: &upload.Name, UploadId: &upload.ID,
	})
	return plain(err)
}

func (c client) Uploads(ctx context.Context, name string, after bucket.Upload) (page []bucket.Upload, next bucket.Upload, err error) {
	out, err := c.api.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{
		Bucket: &name, KeyMarker: optional(after.Name), UploadIdMarker: optional(after.ID),
	})
	if err != nil {
		return nil, next, plain(err)
	}
	for _, upload := range out.Uploads {
		key := bucket.Key{Bucket: name, Name: aws.ToString(upload.Key)}
		page = append(page, bucket.Upload{Key: key, ID: aws.ToString(upload.UploadId), Started: aws.ToTime(upload.Initiated)})
	}
	if aws.ToBool(out.IsTruncated) {
		next.Name, next.ID = aws.ToString(out.NextKeyMarker), aws.ToString(out.NextUploadIdMarker)
	}
	return page, next, nil
}

func version(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// plain takes the cause out of the SDK's layers of operation names and request ids.
func plain(err error) error {
	if own, ok := errors.AsType[*lakeql.Error](err); ok {
		return own
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request
	}
	response, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok {
		return err
	}
	refusal := &bucket.Refusal{Status: response.HTTPStatusCode()}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		refusal.Code, refusal.Message = api.ErrorCode(), api.ErrorMessage()
	} else if refusal.Status < 300 {
		return response.Err // The body of a good response broke off.
	}
	return refusal
}
