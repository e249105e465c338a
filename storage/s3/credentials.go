package s3

import (
	"context"
	"errors"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/lakeqlgo/lakeql-go/internal/objstore/bucket"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// givenKeys returns the provider of the keys in the settings, or nil if they have none.
func givenKeys(config storage.Config) aws.CredentialsProvider {
	if config.Credentials != nil {
		retrieve := aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
			keys, err := config.Credentials.Credentials(ctx)
			return aws.Credentials{
				AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken,
				CanExpire: !keys.Expires.IsZero(), Expires: keys.Expires,
			}, err
		})
		return aws.NewCredentialsCache(retrieve, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = bucket.RenewAhead })
	}
	if config.AccessKeyID != "" {
		return credentials.NewStaticCredentialsProvider(config.AccessKeyID, config.SecretAccessKey, config.SessionToken)
	}
	return nil
}

// chain finds credentials. To renew them it reads the settings again, as the SDK reads the
// credentials file only once.
type chain struct {
	options []func(*awsconfig.LoadOptions) error

	mu      sync.Mutex
	found   aws.CredentialsProvider
	expired bool
}

func (c *chain) Renew() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expired = true
}

func (c *chain) provider(ctx context.Context) aws.CredentialsProvider {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.expired {
		return c.found
	}
	c.expired = false
	if cache, ok := c.found.(*aws.CredentialsCache); ok {
		cache.Invalidate()
	}
	// A file that is just being rewritten is read again after the next refusal.
	if settings, err := awsconfig.LoadDefaultConfig(ctx, c.options...); err == nil {
		c.found = settings.Credentials
	}
	return c.found
}

// Retrieve marks a failure to find credentials, which would otherwise pass for a network fault.
func (c *chain) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := c.provider(ctx).Retrieve(ctx)
	if _, typed := errors.AsType[*lakeql.Error](err); err == nil || typed {
		return found, err
	}
	return found, bucket.NoCredentials(err)
}
