package client

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

type column struct {
	Name string
	Type signature `json:"typeSignature"`
}

type signature struct {
	RawType   string
	Arguments []struct{ Value json.RawMessage }
}

// value makes a number of a Go type out of the server's digits, and leaves any other value alone.
func (s signature) value(value any) (any, error) {
	text, ok := value.(string) // as NaN and Infinity are
	if number, isNumber := value.(json.Number); isNumber {
		text, ok = string(number), true
	}
	if !ok {
		return value, nil
	}
	switch s.RawType {
	case "tinyint", "smallint", "integer", "bigint":
		return strconv.ParseInt(text, 10, 64)
	case "real", "double":
		return strconv.ParseFloat(text, 64)
	}
	return value, nil
}

// String spells the type in SQL. The reply's own spelling leaves the names of a row's fields bare.
func (s signature) String() string {
	if len(s.Arguments) == 0 {
		return s.RawType
	}
	name, zone, _ := strings.Cut(s.RawType, " with ")
	parts := make([]string, len(s.Arguments))
	for i, a := range s.Arguments {
		var nested struct {
			signature
			FieldName struct{ Name string } `json:"fieldName"`
			Field     *signature            `json:"typeSignature"`
		}
		switch err := json.Unmarshal(a.Value, &nested); {
		case err != nil: // a number
			parts[i] = string(a.Value)
		case nested.Field == nil:
			parts[i] = nested.String()
		case nested.FieldName.Name == "":
			parts[i] = fmt.Sprintf("field%d %s", i, nested.Field)
		default:
			parts[i] = sqlload.ANSI{}.Quote(nested.FieldName.Name) + " " + nested.Field.String()
		}
	}
	if zone != "" {
		zone = " with " + zone
	}
	return name + "(" + strings.Join(parts, ", ") + ")" + zone
}
