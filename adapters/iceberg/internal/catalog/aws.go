package catalog

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go/logging"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// awsSettings returns the storage's region and keys, or else the standard ones. It sends no request.
func awsSettings(s storage.Config) (aws.Config, error) {
	options := []func(*awsconfig.LoadOptions) error{awsconfig.WithRegion(s.Region), awsconfig.WithLogger(logging.Nop{})}
	switch {
	case s.Credentials != nil:
		options = append(options, awsconfig.WithCredentialsProvider(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
			keys, err := s.Credentials.Credentials(ctx)
			return aws.Credentials{AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken,
				CanExpire: !keys.Expires.IsZero(), Expires: keys.Expires}, err
		})))
	case s.AccessKeyID != "":
		options = append(options, awsconfig.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(s.AccessKeyID, s.SecretAccessKey, s.SessionToken)))
	}
	settings, err := awsconfig.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return settings, errs.Config("cannot read the AWS settings: %w", err)
	}
	return settings, nil
}
