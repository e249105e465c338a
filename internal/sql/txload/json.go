package txload

import (
	"encoding/json"
	"strings"
)

// JSONLimits say what a server that parses JSON keeps of it. Such a server keeps one value of a repeated name.
type JSONLimits struct {
	Depth int
	// Number reports whether a number stays the same. If it is nil, all do.
	Number func(text string) bool
}

// Keep reports whether a text is JSON of which nothing would be lost.
func (l JSONLimits) Keep(text string) bool {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return json.Valid([]byte(text)) && l.keepValue(decoder, 0)
}

// keepValue reads one value of valid JSON.
func (l JSONLimits) keepValue(decoder *json.Decoder, depth int) bool {
	token, _ := decoder.Token()
	if number, ok := token.(json.Number); ok {
		return l.Number == nil || l.Number(number.String())
	}
	if _, nested := token.(json.Delim); !nested {
		return true
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if token == json.Delim('{') {
			name, _ := decoder.Token()
			if seen[name] {
				return false
			}
			seen[name] = true
		}
		if depth+1 >= l.Depth || !l.keepValue(decoder, depth+1) {
			return false
		}
	}
	_, err := decoder.Token()
	return err == nil
}
