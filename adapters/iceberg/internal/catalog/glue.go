package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	"github.com/aws/smithy-go"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

type glueClient struct {
	config Config
	// id is nil for the account's own catalog.
	id  *string
	api func() (*glue.Client, error)
}

func openGlue(config Config, catalogID string, store storage.Store) Catalog {
	g := &glueClient{config: config, api: sync.OnceValues(func() (*glue.Client, error) {
		settings, err := awsSettings(config.Storage)
		return glue.NewFromConfig(settings), err
	})}
	if catalogID != "" {
		g.id = &catalogID
	}
	return &metastore{metastoreClient: g, store: store}
}

// run bounds some requests, and types their error. It is sure of a refusal only where the SDK's own
// retries cannot have hidden a success.
func (g *glueClient) run(ctx context.Context, call func(context.Context, *glue.Client) error) error {
	api, err := g.api()
	if err != nil {
		return refused(err)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*g.config.timeout())
	defer cancel()
	err = call(ctx, api)
	switch {
	case err == nil || errors.Is(err, driver.ErrLost):
		return err
	case hasCode(err, "AccessDenied", "UnrecognizedClient", "InvalidSignature", "ExpiredToken"):
		return refused(g.config.failure(lakeql.ErrAuth, err))
	case hasCode(err, "InvalidInput", "Validation", "ResourceNumberLimitExceeded"):
		return refused(g.config.failure(lakeql.ErrQuery, err))
	case errors.Is(err, ErrRefused):
		return refused(g.config.failure(nil, err))
	case hasCode(err, ""):
		return g.config.failure(lakeql.ErrQuery, err)
	}
	return g.config.failure(nil, err)
}

// hasCode reports whether err is an answer whose code starts in one of these ways.
func hasCode(err error, codes ...string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(answer.ErrorCode(), code) })
}

func unlessMissing(err error) error {
	if hasCode(err, "EntityNotFound") {
		return nil
	}
	return err
}

// table returns nil if there is none.
func (g *glueClient) table(ctx context.Context, api *glue.Client, name driver.Name) (*types.Table, error) {
	out, err := api.GetTable(ctx, &glue.GetTableInput{CatalogId: g.id, DatabaseName: &name.Schema, Name: &name.Table})
	if err != nil {
		return nil, unlessMissing(err)
	}
	return out.Table, nil
}

func (g *glueClient) parameters(ctx context.Context, name driver.Name) (parameters map[string]string, err error) {
	err = g.run(ctx, func(ctx context.Context, api *glue.Client) error {
		t, err := g.table(ctx, api, name)
		if t != nil {
			parameters = orEmpty(t.Parameters)
		}
		return err
	})
	return parameters, err
}

func orEmpty(parameters map[string]string) map[string]string {
	if parameters == nil {
		return map[string]string{}
	}
	return parameters
}

// point compares the metadata location, and has Glue check that the table is still the one that had it.
func (g *glueClient) point(ctx context.Context, name driver.Name, base, next Version) error {
	return g.run(ctx, func(ctx context.Context, api *glue.Client) error {
		if base.Location == "" {
			return g.create(ctx, api, name, next)
		}
		t, err := g.table(ctx, api, name)
		switch {
		case err != nil:
			return refused(err)
		case t == nil || t.Parameters[locationParameter] != base.Location:
			return driver.ErrLost
		case t.VersionId == nil:
			return refused(errors.New("it gives the table no version, so a commit could overwrite another"))
		}
		_, err = api.UpdateTable(ctx, &glue.UpdateTableInput{CatalogId: g.id, DatabaseName: &name.Schema,
			TableInput: glueTable(t, base, next), VersionId: t.VersionId, SkipArchive: aws.Bool(true)})
		if hasCode(err, "ConcurrentModification", "EntityNotFound") {
			return driver.ErrLost
		}
		return err
	})
}

func (g *glueClient) create(ctx context.Context, api *glue.Client, name driver.Name, first Version) error {
	_, err := api.GetDatabase(ctx, &glue.GetDatabaseInput{CatalogId: g.id, Name: &name.Schema})
	if hasCode(err, "EntityNotFound") {
		_, err = api.CreateDatabase(ctx, &glue.CreateDatabaseInput{CatalogId: g.id, DatabaseInput: &types.DatabaseInput{Name: &name.Schema}})
	}
	if err != nil && !hasCode(err, "AlreadyExists") {
		return refused(err)
	}
	blank := &types.Table{Name: &name.Table, TableType: aws.String("EXTERNAL_TABLE")}
	_, err = api.CreateTable(ctx, &glue.CreateTableInput{CatalogId: g.id, DatabaseName: &name.Schema, TableInput: glueTable(blank, Version{}, first)})
	if hasCode(err, "AlreadyExists") {
		return driver.ErrLost
	}
	return err
}

// glueTable returns the table at version next, with whatever else Glue knows of it.
func glueTable(t *types.Table, base, next Version) *types.TableInput {
	descriptor := *cmp.Or(t.StorageDescriptor, &types.StorageDescriptor{})
	descriptor.Location = aws.String(next.Metadata.Location())
	if !sameColumns(base, next.Metadata) {
		descriptor.Columns = glueColumns(descriptor.Columns, next)
	}
	description := t.Description
	if comment := next.Metadata.Properties()["comment"]; description == nil && comment != "" {
		description = aws.String(label(comment))
	}
	return &types.TableInput{Name: t.Name, TableType: t.TableType, Description: description, Owner: t.Owner, Retention: t.Retention,
		PartitionKeys: t.PartitionKeys, StorageDescriptor: &descriptor, Parameters: nextParameters(t.Parameters, base, next)}
}

// glueColumns returns the present columns. One without a comment keeps any that it has in Glue.
func glueColumns(before []types.Column, next Version) (columns []types.Column) {
	const idParameter = "iceberg.field.id"
	comments := map[string]*string{}
	for _, column := range before {
		comments[column.Parameters[idParameter]] = column.Comment
	}
	for _, f := range next.Metadata.CurrentSchema().Fields() {
		id := strconv.Itoa(f.ID)
		if f.Doc != "" {
			comments[id] = aws.String(label(f.Doc))
		}
		columns = append(columns, types.Column{Name: &f.Name, Type: aws.String(hiveType(f.Type)), Comment: comments[id],
			Parameters: map[string]string{idParameter: id, "iceberg.field.optional": strconv.FormatBool(!f.Required), "iceberg.field.current": "true"}})
	}
	return columns
}

func (g *glueClient) Drop(ctx context.Context, name driver.Name) error {
	return g.run(ctx, func(ctx context.Context, api *glue.Client) error {
		_, err := api.DeleteTable(ctx, &glue.DeleteTableInput{CatalogId: g.id, DatabaseName: &name.Schema, Name: &name.Table})
		return unlessMissing(err)
	})
}

func (g *glueClient) Namespaces(ctx context.Context) (names []string, err error) {
	err = g.run(ctx, func(ctx context.Context, api *glue.Client) error {
		for pages := glue.NewGetDatabasesPaginator(api, &glue.GetDatabasesInput{CatalogId: g.id}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, database := range page.DatabaseList {
				names = append(names, aws.ToString(database.Name))
			}
		}
		return nil
	})
	return names, err
}

func (g *glueClient) Tables(ctx context.Context, namespace string) (names []string, err error) {
	err = g.run(ctx, func(ctx context.Context, api *glue.Client) error {
		for pages := glue.NewGetTablesPaginator(api, &glue.GetTablesInput{CatalogId: g.id, DatabaseName: &namespace}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return unlessMissing(err)
			}
			for _, t := range page.TableList {
				if isIceberg(t.Parameters) {
					names = append(names, aws.ToString(t.Name))
				}
			}
		}
		return nil
	})
	return names, err
}
