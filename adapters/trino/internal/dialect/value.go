package dialect

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strconv"
	"time"
	_ "time/tzdata" // Trino names zones that the machine may not know

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Value implements sqlload.Dialect, for values as the server's JSON has them.
func (Trino) Value(value any, t schema.Type) (any, error) {
	value, err := respellValue(value, t)
	if err != nil || !t.Nested() {
		return value, err
	}
	text, err := json.Marshal(value)
	return string(text), err
}

// respellValue turns Trino's spelling into that of package render.
func respellValue(value any, t schema.Type) (_ any, err error) {
	text, isText := value.(string)
	items, isArray := value.([]any)
	entries, isObject := value.(map[string]any)
	switch {
	case value == nil:
	case t.Kind == schema.String && !isText: // a type that lakeql does not have
		encoded, err := json.Marshal(value)
		return string(encoded), err
	case t.Kind == schema.Binary:
		data, err := base64.StdEncoding.DecodeString(text)
		return hex.EncodeToString(data), err
	case t.Kind == schema.Timestamptz:
		return withOffset(text)
	case t.Kind == schema.Float:
		if number, ok := value.(float64); ok { // back to the server's digits, which are then rounded once
			return strconv.FormatFloat(number, 'g', -1, 64), nil
		}
	case t.Kind == schema.List && isArray:
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = respellValue(items[i], t.Fields[0].Type)
		}
	case t.Kind == schema.Struct && isArray && len(items) == len(t.Fields):
		fields := make(map[string]any, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			fields[t.Fields[i].Name], err = respellValue(items[i], t.Fields[i].Type)
		}
		return fields, err
	case t.Kind == schema.Map && isObject:
		return respellMap(entries, t)
	}
	return value, err
}

func respellMap(entries map[string]any, t schema.Type) (any, error) {
	respelled := make(map[string]any, len(entries))
	for name, value := range entries {
		key, err := respellValue(name, t.Fields[0].Type)
		if err != nil {
			return nil, err
		}
		if respelled[key.(string)], err = respellValue(value, t.Fields[1].Type); err != nil {
			return nil, err
		}
	}
	return respelled, nil
}

var zoned = regexp.MustCompile(`^(\S+ \S+) (\S+)$`)

// withOffset spells a timestamp's zone, if it has one, as an offset.
func withOffset(text string) (string, error) {
	match := zoned.FindStringSubmatch(text)
	switch {
	case match == nil || match[2] == "UTC":
		return text, nil
	case match[2][0] == '+' || match[2][0] == '-':
		return match[1] + match[2], nil
	}
	zone, err := time.LoadLocation(match[2])
	if err != nil {
		return "", err
	}
	moment, err := time.ParseInLocation(time.DateTime, match[1], zone)
	return moment.UTC().Format(time.RFC3339Nano), err
}
