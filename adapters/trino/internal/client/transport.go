package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
)

// Trino answers every request within seconds, however long the query runs.
const (
	connectTimeout = 15 * time.Second
	replyTimeout   = 2 * time.Minute
	killTimeout    = 5 * time.Second
)

// transport logs in, and reads each reply before the driver does.
type transport struct {
	base                *http.Transport
	user, authorization string
}

func newTransport(config Config) *transport {
	return &transport{user: config.User, authorization: config.Authorization, base: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig: config.TLS, TLSHandshakeTimeout: connectTimeout, ResponseHeaderTimeout: replyTimeout,
		MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute,
	}}
}

func (t *transport) send(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("X-Trino-User", t.user)
	request.Header.Del("X-Trino-Query-Data-Encoding") // so that results come from the server itself
	if t.authorization != "" {
		request.Header.Set("Authorization", t.authorization)
	}
	return t.base.RoundTrip(request)
}

// delete sends a DELETE, and has no way to help it if that fails.
func (t *transport) delete(ctx context.Context, url string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
	defer cancel()
	if request, err := http.NewRequestWithContext(ctx, http.MethodDelete, url, nil); err == nil {
		if response, err := t.send(request); err == nil {
			_ = response.Body.Close()
		}
	}
}

// RoundTrip implements [http.RoundTripper].
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.send(request)
	q, isQuery := request.Context().Value(queryKey{}).(*query)
	if err != nil || !isQuery || response.StatusCode != http.StatusOK || request.Method == http.MethodDelete {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err == nil {
		body, err = q.read(body, request.Method == http.MethodPost)
	}
	if err != nil {
		return nil, err
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

// reply is the part of the protocol that the driver needs.
type reply struct {
	ID          string          `json:"id"`
	NextURI     string          `json:"nextUri,omitempty"`
	Columns     []column        `json:"columns,omitempty"`
	Data        json.RawMessage `json:"data,omitempty"`
	Error       json.RawMessage `json:"error,omitempty"`
	UpdateCount int64           `json:"updateCount,omitempty"`
}

// read notes what a reply says, and returns it as the driver is to see it. Trino starts a query
// only when the address in its first reply is fetched, so holding that reply back holds the query.
func (q *query) read(body []byte, first bool) ([]byte, error) {
	var r reply
	if err := json.Unmarshal(body, &r); err != nil {
		return nil, fmt.Errorf("the reply is not Trino's: %w", err)
	}
	types := make([]string, len(r.Columns))
	for i := range r.Columns {
		types[i] = r.Columns[i].Signature.String()
		r.Columns[i].disguise()
	}
	var held error
	if first && r.ID != "" && q.announce != nil {
		held = q.announce(r.ID)
	}
	q.note(func(seen *progress) {
		seen.id, seen.over, seen.held = r.ID, r.ID != "" && r.NextURI == "", held
		if len(types) > 0 {
			seen.types = types
		}
	})
	if held != nil {
		return nil, fmt.Errorf("query %s was held back", r.ID) // not wrapped, or the driver might try again
	}
	return json.Marshal(r)
}

type column struct {
	Name      string    `json:"name"`
	Type      string    `json:"type"`
	Signature signature `json:"typeSignature"`
}

type signature struct {
	RawType   string     `json:"rawType"`
	Arguments []argument `json:"arguments"`
}

type argument struct {
	Kind  string          `json:"kind"`
	Value json.RawMessage `json:"value"`
}

// disguise gives the column a type whose values the driver passes on as they are. It would fail on
// years past 9999, and cut digits below a nanosecond.
func (c *column) disguise() {
	text := argument{Kind: "TYPE", Value: json.RawMessage(`{"rawType":"varchar","arguments":[]}`)}
	switch c.Signature.RawType {
	case "boolean", "tinyint", "smallint", "integer", "bigint", "real", "double":
	case "array", "row":
		c.Signature = signature{RawType: "array", Arguments: []argument{text}}
	case "map", "BingTile", "KdbTree":
		c.Signature = signature{RawType: "map", Arguments: []argument{text, text}}
	default:
		c.Signature = signature{RawType: "varchar"}
	}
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
