package postgres

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// parse turns text, as package render spells it, into a value of type t.
func (d dialect) parse(text string, t schema.Type) string {
	switch {
	case t.Kind == schema.Binary:
		return "decode(" + text + ", 'hex')"
	case t.Kind == schema.String || t.Nested():
		return text
	}
	return "CAST(" + text + " AS " + d.Type(t) + ")"
}

func (d dialect) Constant(values arrow.Array, row int, t schema.Type) (string, error) {
	return d.parse(d.Literal(string(render.Text(nil, values, row))), t), nil
}

func (d dialect) Member(column string, path []string, t schema.Type) (string, error) {
	return d.parse("jsonb_extract_path_text("+column+", "+sqlload.List(path, d.Literal)+")", t), nil
}

func (dialect) Ordered(expression string, t schema.Type) []string {
	if t.Kind == schema.String {
		return []string{expression + ` COLLATE "C"`}
	}
	return []string{expression}
}
