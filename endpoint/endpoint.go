// Package endpoint reads and writes LakeQL's endpoint.json: a table's name, fields, validations and
// way of loading, in one file.
package endpoint

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Endpoint is the content of an endpoint.json.
type Endpoint struct {
	// Version is "1.0" or "2.0", which differ in their defaults.
	Version   string `json:"version"`
	Catalog   string `json:"catalog"`
	Schema    string `json:"schema"`
	TableName string `json:"tableName"`
	// DataSource names a configured source. Empty means "default".
	DataSource string  `json:"dataSource,omitempty"`
	Fields     []Field `json:"fields"`
	// Mutation is nil for a read-only endpoint.
	Mutation *Mutation `json:"mutation,omitempty"`
}

// Field is a column, or a field of an Object.
type Field struct {
	Name string `json:"name"`
	// Type is String, Integer, Float, Boolean, Date, DateTime, Object or Array.
	Type    string  `json:"type"`
	Fields  []Field `json:"fields,omitempty"`
	Items   *Items  `json:"items,omitempty"`
	Options Options `json:"options,omitzero"`
}

// Items is the type of an Array's elements.
type Items struct {
	Type   string  `json:"type"`
	Fields []Field `json:"fields,omitempty"`
	Items  *Items  `json:"items,omitempty"`
}

// Options is what a field asks of its values.
type Options struct {
	Required    bool         `json:"required,omitempty"`
	ReadOnly    bool         `json:"readOnly,omitempty"`
	Validations []Validation `json:"validations,omitempty"`
	// AutoFill is empty or "write_timestamp".
	AutoFill string `json:"autoFill,omitempty"`
}

// Validation is a rule for a field's values.
type Validation struct {
	Type    lakeql.Rule `json:"type"`
	Value   json.Number `json:"value,omitempty"`
	Pattern string      `json:"pattern,omitempty"`
}

// Mutation says how the table is loaded.
type Mutation struct {
	// LoadStrategy defaults to append.
	LoadStrategy lakeql.Strategy `json:"loadStrategy,omitempty"`
	// WriteMethod is storage or insert. Empty leaves it to the source.
	WriteMethod lakeql.WriteStrategy `json:"writeMethod,omitempty"`
	BasePath    string               `json:"basePath,omitempty"`
	Key         []string             `json:"key,omitempty"`
	// Upsert turns an append into an upsert. LakeQL has none, and refuses it as a LoadStrategy, but
	// passes over this key.
	Upsert       bool         `json:"upsert,omitempty"`
	Partitioning Partitioning `json:"partitioning,omitzero"`
	// PartitioningFormat is "year", "year/month" or, by default, "year/month/day".
	PartitioningFormat string `json:"partitioningFormat,omitempty"`
}

// Partitioning is true, false or a text in JSON. The zero value is the version's default: by
// the time of the load in 1.0, and none in 2.0.
type Partitioning struct {
	// None is false in JSON.
	None bool
	// By is a date field, or segments such as "ts:year/country".
	By string
}

// MarshalJSON implements [json.Marshaler].
func (p Partitioning) MarshalJSON() ([]byte, error) {
	if p.By != "" && !p.None {
		return json.Marshal(p.By)
	}
	return json.Marshal(!p.None)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Partitioning) UnmarshalJSON(data []byte) error {
	if *p = (Partitioning{None: string(data) == "false"}); p.None || string(data) == "true" {
		return nil
	}
	return json.Unmarshal(data, &p.By)
}

// Read reads an endpoint.json from a file, as [Parse] does.
func Read(path string) (*Endpoint, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errs.Config("reading the endpoint: %w", err)
	}
	e, err := Parse(data)
	if err != nil {
		return nil, errs.Typed(fmt.Errorf("%s: %w", path, err))
	}
	return e, nil
}

// Parse reads an endpoint.json. A wrong one is refused with [lakeql.ErrConfig], and the JSON path of
// each mistake.
func Parse(data []byte) (*Endpoint, error) {
	document, err := decode(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return nil, err
	}
	var c checker
	e := c.endpoint(node{c: &c, path: "$", value: document})
	return e, c.err()
}
