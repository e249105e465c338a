package catalog

import (
	"context"
	"errors"
	"strings"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/glue"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

func openGlue(config Config, catalogID string, store storage.Store) Catalog {
	properties := storageProperties(config.Storage)
	if catalogID != "" {
		properties[glue.CatalogIdKey] = catalogID
	}
	client := &shared{make: func(ctx context.Context) (icecatalog.Catalog, error) {
		s := config.Storage
		options := []func(*awsconfig.LoadOptions) error{awsconfig.WithRegion(s.Region)}
		if s.AccessKeyID != "" {
			options = append(options, awsconfig.WithCredentialsProvider(
				credentials.NewStaticCredentialsProvider(s.AccessKeyID, s.SecretAccessKey, s.SessionToken)))
		}
		settings, err := awsconfig.LoadDefaultConfig(ctx, options...)
		if err != nil {
			return nil, err
		}
		return glue.NewCatalog(glue.WithAwsConfig(settings), glue.WithAwsProperties(properties))
	}}
	routeFiles()
	return (&remote{config: config, store: store, exact: true, connect: client.get, close: client.close, commit: commitExact, classify: classifyGlue}).ready()
}

// classifyGlue is sure of a refusal only where the SDK's own retries cannot have hidden a success.
func classifyGlue(err error) (kind error, certain bool) {
	answer, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return nil, false
	}
	for _, code := range []string{"AccessDenied", "UnrecognizedClient", "InvalidSignature", "ExpiredToken"} {
		if strings.HasPrefix(answer.ErrorCode(), code) {
			return lakeql.ErrAuth, true
		}
	}
	return lakeql.ErrQuery, answer.ErrorCode() == "InvalidInputException" || answer.ErrorCode() == "ValidationException"
}
