package endpoint

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/engine"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	version1 = "1.0"
	version2 = "2.0"
)

func (c *checker) endpoint(n node) *Endpoint {
	if !n.required().object("version", "catalog", "schema", "tableName", "dataSource", "fields", "mutation") {
		return nil
	}
	c.version = oneOf(n.get("version"), version1, version2)
	e := &Endpoint{
		Version:    c.version,
		Catalog:    n.get("catalog").name(longestTableName),
		Schema:     n.get("schema").name(longestTableName),
		TableName:  n.get("tableName").name(longestTableName),
		DataSource: n.get("dataSource").text(),
		Fields:     c.fields(n.get("fields"), true),
	}
	if mutation := n.get("mutation"); mutation.value != nil && mutation.value != false {
		e.Mutation = c.mutation(mutation, e.Fields)
	}
	if c.version == version2 {
		checkAutoFill(n.get("fields"), e)
	}
	if len(c.mistakes) > 0 {
		return nil
	}
	return e
}

// checkAutoFill has the rules that version 2.0 adds.
func checkAutoFill(fields node, e *Endpoint) {
	for _, item := range fields.items() {
		name, autoFill := item.get("name").text(), item.get("options").get("autoFill")
		if autoFill.value == nil {
			continue
		}
		if item.get("type").value != "DateTime" {
			autoFill.wrong("needs a DateTime field in version 2.0")
		}
		if e.Mutation != nil && !e.Mutation.autoFills() {
			autoFill.wrong("needs the strategy append or full_load_append")
		}
		for _, companion := range companions(name) {
			if fieldNamed(e.Fields, companion.Name) != nil {
				autoFill.wrong("brings the field %q, which version 2.0 may not declare; take that out", companion.Name)
			}
		}
	}
}

func (c *checker) fields(n node, top bool) []Field {
	var fields []Field
	for _, item := range n.required().items() {
		if !item.object("name", "type", "fields", "items", "options") {
			continue
		}
		name := item.get("name").name(longestFieldName)
		if fieldNamed(fields, name) != nil {
			item.get("name").wrong("%q is there twice", name)
		}
		shape := c.shape(item)
		f := Field{Name: name, Type: shape.Type, Fields: shape.Fields, Items: shape.Items}
		f.Options = c.options(item.get("options"), f, top)
		fields = append(fields, f)
	}
	if items, ok := n.value.([]any); ok && len(items) == 0 {
		n.wrong("must have a field")
	}
	return fields
}

// shape reads the type of a field, or of an array's items.
func (c *checker) shape(n node) *Items {
	shape := &Items{Type: oneOf(n.get("type").required(), slices.Sorted(maps.Keys(kinds))...)}
	fields, items := n.get("fields"), n.get("items")
	switch {
	case shape.Type == "Object":
		shape.Fields = c.fields(fields, false)
	case fields.value != nil && shape.Type != "":
		fields.wrong("is only for an Object")
	}
	switch {
	case shape.Type == "Array" && items.required().object("type", "fields", "items"):
		shape.Items = c.shape(items)
	case items.value != nil && shape.Type != "":
		items.wrong("is only for an Array")
	}
	return shape
}

func (c *checker) options(n node, f Field, top bool) Options {
	if !n.object("required", "readOnly", "validations", "autoFill") {
		return Options{}
	}
	options := Options{Required: n.get("required").flag(), ReadOnly: n.get("readOnly").flag()}
	if options.AutoFill = oneOf(n.get("autoFill"), "write_timestamp"); options.AutoFill != "" &&
		(!top || !slices.Contains([]string{"DateTime", "Date", "String", ""}, f.Type)) {
		n.get("autoFill").wrong("needs a DateTime, Date or String field on the top level")
	}
	for _, item := range n.get("validations").items() {
		if item.object("type", "value", "pattern") {
			options.Validations = append(options.Validations, c.validation(item, f))
		}
	}
	return options
}

func (c *checker) validation(n node, f Field) Validation {
	v := Validation{Type: oneOf(n.get("type").required(),
		lakeql.RuleEmail, lakeql.RuleURL, lakeql.RuleUUID, lakeql.RuleMin, lakeql.RuleMax, lakeql.RuleRegex)}
	fits := f.Type == "String" || f.Items != nil && f.Items.Type == "String"
	switch v.Type {
	case lakeql.RuleMin, lakeql.RuleMax:
		v.Value = as[json.Number](n.get("value").required(), "a number")
		fits = slices.Contains([]string{"String", "Integer", "Float", "Array"}, f.Type)
	case lakeql.RuleRegex:
		v.Pattern = n.get("pattern").required().text()
		if _, err := regexp.Compile(v.Pattern); err != nil {
			n.get("pattern").wrong("%v", err)
		}
	}
	if !fits && f.Type != "" && v.Type != "" {
		n.get("type").wrong("%s does not apply to a field of type %s", v.Type, f.Type)
	}
	return v
}

func (c *checker) mutation(n node, fields []Field) *Mutation {
	as[map[string]any](n, "an object or false")
	keys := []string{"loadStrategy", "writeMethod", "basePath", "partitioning", "partitioningFormat", "key", "upsert"}
	if c.version != version2 { // early files name their store, which is the source's business here
		keys = append(keys, "type", "bucket", "region", "endpoint")
	}
	if !n.object(keys...) {
		return nil
	}
	m := &Mutation{
		LoadStrategy:       oneOf(n.get("loadStrategy"), engine.Strategies()...),
		WriteMethod:        oneOf(n.get("writeMethod"), lakeql.WriteStorage, lakeql.WriteInsert),
		BasePath:           n.get("basePath").text(),
		Upsert:             n.get("upsert").flag(),
		PartitioningFormat: oneOf(n.get("partitioningFormat"), "year", "year/month", defaultFormat),
	}
	if slices.Contains(strings.Split(m.BasePath, "/"), "..") {
		n.get("basePath").wrong(`may not hold ".."`)
	}
	for _, item := range n.get("key").items() {
		name := item.text()
		if f := fieldNamed(fields, name); f == nil || f.nested() {
			item.wrong("%s is not a field with a single value", errs.Quote(name))
		}
		m.Key = append(m.Key, name)
	}
	if m.Upsert && m.LoadStrategy != "" && m.LoadStrategy != lakeql.Append {
		n.get("upsert").wrong("needs the loadStrategy append")
	}
	if m.WriteMethod == lakeql.WriteInsert && m.BasePath != "" {
		n.get("basePath").wrong("is not for the writeMethod insert")
	}
	c.partitioning(n.get("partitioning"), m, fields)
	return m
}

func (c *checker) partitioning(partitioning node, m *Mutation, fields []Field) {
	switch {
	case m.WriteMethod == lakeql.WriteInsert && partitioning.value != nil && partitioning.value != false:
		partitioning.wrong("is not for the writeMethod insert")
	case c.version == version2 && partitioning.value == true:
		partitioning.wrong(`cannot be true in version 2.0; declare a field with autoFill, and name its components, as in "at:year/at:month"`)
	}
	if on, ok := partitioning.value.(bool); ok {
		m.Partitioning.None = !on
	} else if m.Partitioning.By = as[string](partitioning, "true, false or a string"); partitioning.value == "" {
		partitioning.wrong("is empty")
	}
	if _, err := m.folders(c.version, fields); err != nil {
		partitioning.wrong("%v", err)
	}
}

func fieldNamed(fields []Field, name string) *Field {
	if i := slices.IndexFunc(fields, func(f Field) bool { return schema.SameName(f.Name, name) }); i >= 0 {
		return &fields[i]
	}
	return nil
}

func (f Field) nested() bool { return f.Type == "Object" || f.Type == "Array" }
func (f Field) dated() bool  { return f.Type == "Date" || f.Type == "DateTime" }
