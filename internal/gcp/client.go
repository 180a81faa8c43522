// Package gcp reaches Google: credentials, endpoints, retries, shared reads
// and the one operation waiter.
package gcp

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/api/container/v1"
	"google.golang.org/api/option"

	"slipway/internal/base/clock"
	"slipway/internal/base/httplog"
	"slipway/internal/spec"
)

// Options says where Google is.
type Options struct {
	// Endpoint, if set, serves https://S.googleapis.com/X at Endpoint/S/X.
	Endpoint string
	// Simulated ignores every credential and custom endpoint of an Access.
	// It needs an Endpoint.
	Simulated bool
	Clock     clock.Clock
	UserAgent string
	// Transport replaces the network, for tests.
	Transport http.RoundTripper
	// Log, if set, is told of every attempt at a request.
	Log *httplog.Log

	// network and pacer pass to a Connector that is made from another's Options,
	// so that it reads afresh but keeps the same connections and limits.
	network http.RoundTripper
	pacer   *pacer
}

// Connector makes one Client for each Access.
type Connector struct {
	Options
	clients memo[*spec.Access, *Client]
}

// NewConnector returns a Connector. It loads and contacts nothing.
func NewConnector(options Options) *Connector {
	if options.Transport != nil {
		options.network = options.Transport
	}
	if options.network == nil {
		network := http.DefaultTransport.(*http.Transport).Clone()
		network.MaxIdleConns, network.MaxIdleConnsPerHost = maxInFlight, maxInFlight
		options.network = network
	}
	if options.pacer == nil {
		options.pacer = &pacer{clock: options.Clock, budgets: map[budgetKey]*budget{}}
	}
	return &Connector{Options: options}
}

// Client is an authenticated way to Google. It is safe for concurrent use.
type Client struct {
	GKE *container.Service
	// HTTP takes requests for https://SERVICE.googleapis.com and refuses any
	// other host. It retries reads; a write is sent once (see Submit).
	HTTP  *http.Client
	Clock clock.Clock

	tokens   *tokens
	listings memo[string, *Listing]
	// zoneListings holds what ListZone has read, and freshZoneListings what Managers last listed.
	zoneListings, freshZoneListings zoneListings
	// awaitedGroups counts the instance groups that are being read.
	awaitedGroups groupCounts
	operations    memo[string, *History]
	waiting       sync.Map // project → *atomic.Int64, the operations being awaited

	replacedNetwork http.RoundTripper
	log             *httplog.Log
}

// Log returns the log of requests, for clients of other services to share. It may be nil.
func (c *Client) Log() *httplog.Log { return c.log }

// ReplacedNetwork returns what a test has put in place of the network, or nil.
func (c *Client) ReplacedNetwork() http.RoundTripper { return c.replacedNetwork }

// CloudFlags returns the flags that make another slipway command reach the same cloud. c may be nil.
func (c *Connector) CloudFlags() []string {
	if c == nil || !c.Simulated {
		return nil
	}
	return []string{"--sim"}
}

// Client returns the client for access, loading its credentials on first use.
// If they cannot be used, the error is access.Problem or a *CredentialsError.
func (c *Connector) Client(ctx context.Context, access *spec.Access) (*Client, error) {
	if c.Simulated {
		access = nil
	}
	return c.clients.get(ctx, access, anyTime, func() (*Client, error) { return c.connect(ctx, access) })
}

func (c *Connector) connect(ctx context.Context, access *spec.Access) (*Client, error) {
	switch {
	case c.Simulated && c.Endpoint == "":
		return nil, errors.New("the simulator is not running")
	case c.Simulated:
		access = &spec.Access{AccessToken: "simulated"}
	case access == nil:
		access = &spec.Access{}
	case access.Problem.HasErrors():
		return nil, access.Problem
	}
	router, err := newRouter(c.Endpoint, access.Endpoints, c.network, c.Log)
	if err != nil {
		return nil, err
	}
	client := &Client{Clock: c.Clock, replacedNetwork: c.Transport, log: c.Log}
	client.tokens, err = newTokens(access, router, func(t *tokens) *http.Client { return c.httpClient(t, access, router) })
	if err != nil {
		return nil, err
	}
	client.HTTP = c.httpClient(client.tokens, access, router)
	client.GKE, err = container.NewService(ctx, client.Option())
	return client, err
}

// httpClient chains the steps of a request: pace and retry, sign, route.
func (c *Connector) httpClient(t *tokens, access *spec.Access, router *router) *http.Client {
	signed := &signer{tokens: t, access: access, userAgent: c.UserAgent, next: router}
	return &http.Client{
		Transport:     &retrier{clock: c.Clock, pacer: c.pacer, slots: make(chan struct{}, maxInFlight), next: signed},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Option makes the NewService of any official client use this one's transport.
func (c *Client) Option() option.ClientOption { return option.WithHTTPClient(c.HTTP) }

// Token returns a current access token and when it expires, zero if unknown.
func (c *Client) Token(ctx context.Context) (string, time.Time, error) {
	token, err := c.tokens.get(ctx)
	if err != nil {
		return "", time.Time{}, err
	}
	return token.Value, token.Expiry, nil
}

// waiters counts the operations of a project that are being awaited.
func (c *Client) waiters(project string) *atomic.Int64 {
	count, _ := c.waiting.LoadOrStore(project, new(atomic.Int64))
	return count.(*atomic.Int64)
}

// projectOf returns the project that a request is about, or "".
func projectOf(req *http.Request) string {
	_, rest, _ := strings.Cut(req.URL.Path, "/projects/")
	project, _, _ := strings.Cut(rest, "/")
	// In "projects/P:verb" the colon ends the project. In "example.com:P" it is part of it.
	endsWithVerb := req.Method != http.MethodGet && !strings.Contains(rest, "/")
	if colon := strings.LastIndex(project, ":"); endsWithVerb && colon >= 0 {
		project = project[:colon]
	}
	if project == "-" {
		return ""
	}
	return project
}
