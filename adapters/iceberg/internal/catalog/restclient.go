package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/cenkalti/backoff/v5"
	"golang.org/x/oauth2"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// restTries is how often a request is sent to a server that is busy or failing.
const restTries = 6

// restClient sends the requests of Iceberg's REST protocol: signed, and again where that is safe.
type restClient struct {
	config Config
	http   *http.Client
	aws    func() (aws.Config, error)

	connecting sync.Mutex
	session    *restSession

	signingIn sync.Mutex
	token     *oauth2.Token
}

// restSession is what the server's configuration says about further requests.
type restSession struct {
	root    *url.URL
	headers map[string]string
}

func newRESTClient(config Config) *restClient {
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute, ForceAttemptHTTP2: true}}
	// Another host would get the headers, which may be keys.
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != via[0].URL.Host || len(via) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &restClient{config: config, http: client, aws: sync.OnceValues(func() (aws.Config, error) { return awsSettings(config.Storage) })}
}

// restRequest is one request. Its path is below the catalog's prefix.
type restRequest struct {
	method string
	path   []string
	query  url.Values
	body   any
	// vend asks for storage credentials.
	vend bool
}

// restAnswer is a reply that is no success.
type restAnswer struct {
	status int
	words  string
	// wait is how long the server asks to be left alone.
	wait time.Duration
}

func (a *restAnswer) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", a.status, http.StatusText(a.status), a.words), ": ")
}

// statusOf returns the status of the reply that err stems from, or 0.
func statusOf(err error) int {
	if answer, ok := errors.AsType[*restAnswer](err); ok {
		return answer.status
	}
	return 0
}

// isRefusal reports whether a reply says that the request has changed nothing.
func isRefusal(status int) bool {
	return status >= 300 && status < 500 && status != http.StatusRequestTimeout || status == http.StatusNotImplemented
}

func isDenial(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == 419
}

func restKind(err error) error {
	switch status := statusOf(err); {
	case status == 0:
		return errs.Typed(err).Kind
	case isDenial(status):
		return lakeql.ErrAuth
	case isRefusal(status) && status != http.StatusTooManyRequests:
		return lakeql.ErrQuery
	}
	return lakeql.ErrNetwork
}

// failure gives an error of call its kind, and marks a refusal.
func (c *restClient) failure(err error) error {
	switch {
	case err == nil:
		return nil
	case isRefusal(statusOf(err)) || errors.Is(err, ErrRefused):
		return refused(c.config.failure(restKind(err), err))
	}
	return c.config.failure(restKind(err), err)
}

// call sends a request, and decodes the reply into out, unless that is nil.
func (c *restClient) call(ctx context.Context, request restRequest, out any) error {
	ctx, cancel := context.WithTimeout(ctx, 2*c.config.timeout())
	defer cancel()
	session, err := c.connect(ctx)
	if err != nil {
		return refused(err)
	}
	return c.persist(ctx, session, request, out)
}

func (c *restClient) connect(ctx context.Context) (*restSession, error) {
	c.connecting.Lock()
	defer c.connecting.Unlock()
	if c.session != nil {
		return c.session, nil
	}
	root, err := url.Parse(c.config.URL)
	if err != nil {
		return nil, err
	}
	request := restRequest{method: http.MethodGet, path: []string{"config"}}
	if c.config.Warehouse != "" {
		request.query = url.Values{"warehouse": {c.config.Warehouse}}
	}
	var reply struct{ Defaults, Overrides map[string]string }
	if err := c.persist(ctx, &restSession{root: root.JoinPath("v1")}, request, &reply); err != nil {
		// The status stays behind, or a wrong address would pass for a missing table.
		return nil, errs.New(restKind(err), "%s", errs.Typed(err).Message)
	}
	settings := orEmpty(reply.Defaults)
	maps.Copy(settings, reply.Overrides)
	if moved, err := url.Parse(reply.Overrides["uri"]); err == nil && moved.Host != "" {
		root = moved
	}
	c.session = &restSession{root: root.JoinPath("v1", settings["prefix"]), headers: map[string]string{}}
	for key, value := range settings {
		if name, ok := strings.CutPrefix(key, "header."); ok {
			c.session.headers[name] = value
		}
	}
	return c.session, nil
}

// persist repeats a request that the server has put off, and a read that has failed there.
func (c *restClient) persist(ctx context.Context, session *restSession, request restRequest, out any) error {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.Multiplier = c.config.timeout()/150, 2
	deadline, _ := ctx.Deadline()
	for try := 1; ; try++ {
		err := c.send(ctx, session, request, out)
		answer, answered := errors.AsType[*restAnswer](err)
		if !answered || try == restTries {
			return err
		}
		expired := try == 1 && isDenial(answer.status) && answer.status != http.StatusForbidden && c.forgetToken()
		failing := request.method == http.MethodGet && !isRefusal(answer.status)
		wait := max(pause.NextBackOff(), answer.wait)
		if !expired && !failing && answer.status != http.StatusTooManyRequests || time.Until(deadline) < wait {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return refused(ctx.Err())
		}
	}
}

func (c *restClient) send(ctx context.Context, session *restSession, request restRequest, out any) error {
	prepared, err := c.prepare(ctx, session, request)
	if err != nil {
		return refused(err)
	}
	response, err := c.http.Do(prepared)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return answerOf(response)
	}
	data, err := io.ReadAll(response.Body)
	if err != nil || out == nil {
		return err
	}
	if err := json.Unmarshal(data, out); err != nil {
		return fmt.Errorf("its reply is not that of an Iceberg REST catalog: %w", err)
	}
	return nil
}

func answerOf(response *http.Response) *restAnswer {
	const longest = 1000
	data, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	var reply struct {
		Error   struct{ Message string }
		Message string
	}
	_ = json.Unmarshal(data, &reply) // A gateway may answer in plain text.
	words := strings.Join(strings.Fields(cmp.Or(reply.Error.Message, reply.Message, string(data))), " ")
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return &restAnswer{response.StatusCode, strings.ToValidUTF8(words[:min(len(words), longest)], ""), time.Duration(seconds) * time.Second}
}

func (c *restClient) prepare(ctx context.Context, session *restSession, request restRequest) (_ *http.Request, err error) {
	path := slices.Clone(request.path)
	for i, part := range path {
		path[i] = strings.ReplaceAll(url.QueryEscape(part), "+", "%20") // Java's servers take + for a space.
	}
	address := session.root.JoinPath(path...)
	query := address.Query()
	maps.Copy(query, request.query)
	address.RawQuery = query.Encode()
	var body []byte
	if request.body != nil {
		body, err = json.Marshal(request.body)
		if err != nil {
			return nil, err
		}
	}
	prepared, err := http.NewRequestWithContext(ctx, request.method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	prepared.Header.Set("Content-Type", "application/json")
	prepared.Header.Set("User-Agent", "lakeql")
	if request.vend {
		prepared.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
	}
	for _, headers := range []map[string]string{session.headers, c.config.Headers} {
		for name, value := range headers {
			prepared.Header.Set(name, value)
		}
	}
	token, err := c.bearer(ctx)
	if err != nil {
		return nil, err
	}
	if token != "" {
		prepared.Header.Set("Authorization", "Bearer "+token)
	}
	return prepared, c.sign(ctx, prepared, body)
}
