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
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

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
	if given := givenKeys(config); given != nil {
		options = append(options, awsconfig.WithCredentialsProvider(given))
	}
	settings, err := awsconfig.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, errs.Config("cannot read the AWS settings: %w", err)
	}
	keys := &chain{options: options, found: settings.Credentials}
	api := s3.NewFromConfig(settings, func(o *s3.Options) {
		if config.Endpoint != "" {
			o.BaseEndpoint = &config.Endpoint
		}
		o.UsePathStyle = bucket.ByPath(config, o.BaseEndpoint != nil)
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.Credentials = keys
		o.APIOptions = append(o.APIOptions, beforeSigning(config))
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		// Many compatible stores refuse the SDK's own checksums. Each body has a signed Content-MD5,
		// so there is no need to hash it a second time for the signature.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.ContinueHeaderThresholdBytes = -1
	})
	encryption := types.ServerSideEncryption(bucket.Encryption(config))
	return bucket.New(bucket.S3, client{api, keys, encryption, optional(config.KMSKeyID)}, config), nil
}

var unsignedBody = s3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)

// beforeSigning takes out of each request what Google Cloud Storage refuses: Accept-Encoding, which
// it changes before it checks the signature, and the SDK's name for the operation.
func beforeSigning(config storage.Config) func(*middleware.Stack) error {
	adjust := func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
		request := in.Request.(*smithyhttp.Request)
		request.Header.Del("Accept-Encoding")
		query := request.URL.Query()
		query.Del("x-id")
		request.URL.RawQuery = query.Encode() // the signer spells it again
		if config.RequesterPays {
			request.Header.Set("X-Amz-Request-Payer", "requester")
		}
		return next.HandleFinalize(ctx, in)
	}
	return func(stack *middleware.Stack) error {
		return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("lakeql", adjust), "Signing", middleware.Before)
	}
}
