package icetype

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

// ParseMetadata reads a table's metadata. iceberg-go takes a default's number as a float64, so the
// next commit would round a large long, and write 1.0 as 1, which Java refuses. Here they keep their digits.
func ParseMetadata(data []byte) (table.Metadata, error) {
	meta, err := table.ParseMetadataBytes(data)
	if err != nil || !bytes.Contains(data, []byte(`-default"`)) {
		return meta, err
	}
	var stored struct{ Schemas []any }
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&stored); err != nil {
		return nil, err
	}
	// Its methods hand out copies.
	schemas := reflect.ValueOf(meta).Elem().FieldByName("SchemaList").Interface().([]*ice.Schema)
	for i, s := range schemas[:min(len(schemas), len(stored.Schemas))] {
		fields := map[int]map[string]any{}
		collectFields(stored.Schemas[i], fields)
		overwrite(s, Edited(s, func(f *ice.NestedField) {
			f.InitialDefault, f.WriteDefault = fields[f.ID]["initial-default"], fields[f.ID]["write-default"]
		}))
	}
	return meta, nil
}

// collectFields notes the fields of every struct in a type's JSON, by id.
func collectFields(t any, fields map[int]map[string]any) {
	object, ok := t.(map[string]any)
	if !ok {
		return
	}
	list, _ := object["fields"].([]any)
	for _, item := range list {
		field, _ := item.(map[string]any)
		number, _ := field["id"].(json.Number)
		id, _ := number.Int64()
		fields[int(id)] = field
		collectFields(field["type"], fields)
	}
	for _, part := range []string{"element", "key", "value"} {
		collectFields(object[part], fields)
	}
}

// overwrite changes a schema that iceberg-go already holds.
func overwrite(held, with *ice.Schema) {
	reflect.ValueOf(held).Elem().Set(reflect.ValueOf(with).Elem())
}

// AddSchema returns the update that adds a schema to a table whose highest field id was last.
func AddSchema(s *ice.Schema, last int) table.Update {
	return addSchema{table.UpdateAddSchema, s, max(last, s.HighestFieldID())}
}

// addSchema has last-column-id, without which older REST servers refuse to drop the last column.
type addSchema struct {
	Name         string      `json:"action"`
	Schema       *ice.Schema `json:"schema"`
	LastColumnID int         `json:"last-column-id"`
}

func (a addSchema) Action() string                                             { return a.Name }
func (addSchema) PostCommit(context.Context, *table.Table, *table.Table) error { return nil }

// Apply also takes defaults, which PyIceberg writes in format 2 and iceberg-go refuses there. It adds
// a stand-in that equals no other schema, and then fills that in.
func (a addSchema) Apply(builder *table.MetadataBuilder) error {
	bare := Edited(a.Schema, func(f *ice.NestedField) {
		if f.InitialDefault != nil || f.WriteDefault != nil {
			f.InitialDefault, f.WriteDefault, f.Doc = nil, nil, "\x00"
		}
	})
	if err := builder.AddSchema(bare); err != nil || bare.Equals(a.Schema) {
		return err
	}
	overwrite(bare, ice.NewSchemaWithIdentifiers(bare.ID, a.Schema.IdentifierFieldIDs, a.Schema.Fields()...))
	return nil
}
