// Package s3 keeps objects in Amazon S3 or a compatible store, through the AWS SDK.
package s3

import (
	"cmp"
	"context"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore/bucket"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// New returns a store for s3:// locations. It reads the standard AWS settings, and sends no request.
func New(ctx context.Context, config storage.Config) (storage.Store, error) {
	if err := bucket.Check(config); err != nil {
		return nil, err
	}
	httpClient := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { bucket.Tune(t, config) })
	options := []func(*awsconfig.LoadOptions) error{
		awsconfig.WithHTTPClient(httpClient),
		awsconfig.WithRegion(config.Region),
		awsconfig.WithLogger(logging.Nop{}),
	}
	if config.AccessKeyID != "" {
		options = append(options, awsconfig.WithCredentialsProvider(
			credentials.NewStaticCredentialsProvider(config.AccessKeyID, config.SecretAccessKey, config.SessionToken)))
	}
	settings, err := awsconfig.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, errs.Config("cannot read the AWS settings: %w", err)
	}
	api := s3.NewFromConfig(settings, func(o *s3.Options) {
		if config.Endpoint != "" {
			o.BaseEndpoint = &config.Endpoint
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.Credentials = chain{o.Credentials}
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		// Many compatible stores refuse the SDK's own checksums. Each body has a signed Content-MD5,
		// so there is no need to hash it a second time for the signature.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.ContinueHeaderThresholdBytes = -1
	})
	return bucket.New(client{api}, config), nil
}

var unsignedBody = s3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)

// chain marks a failure to find credentials, which would otherwise pass for a network fault.
type chain struct{ aws.CredentialsProvider }

func (c chain) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := c.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return found, bucket.NoCredentials(err)
	}
	return found, nil
}
