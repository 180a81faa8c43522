// Package kube is the client of a cluster's own Kubernetes API: lists, watches,
// cordons and evictions. It also writes the kubeconfig entry that lets kubectl
// reach the cluster.
package kube

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"google.golang.org/api/container/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"slipway/internal/base/httplog"
	"slipway/internal/base/text"
)

// These are real time at any speed of the clock: they measure the network.
const (
	// contactLimit is all that an unreachable cluster may cost.
	contactLimit = 3 * time.Second
	contactRetry = 250 * time.Millisecond
	// requestLimit bounds each request once the cluster has answered.
	requestLimit = 30 * time.Second
	// pingAfter is how long a connection may be silent before it is tested. A
	// watch on a dead connection looks the same as one with nothing to report.
	pingAfter = 10 * time.Second
)

// idleConnections is how many connections are kept open to a server without HTTP/2.
const idleConnections = 32

// Tokens gives Google access tokens, and remembers one until it expires. A
// *gcp.Client is one.
type Tokens interface {
	Token(context.Context) (token string, expiry time.Time, err error)
}

// networkReplacer is a Tokens that may also stand in for the network, as a
// *gcp.Client does in tests that run without sockets.
type networkReplacer interface {
	// ReplacedNetwork returns nil when the real network is in use.
	ReplacedNetwork() http.RoundTripper
}

// requestLogger is a Tokens that has a log of requests to share, as a *gcp.Client has.
type requestLogger interface {
	// Log returns nil when nothing is logged.
	Log() *httplog.Log
}

// Client reaches one cluster's Kubernetes API. It is safe for concurrent use.
// Every error from it is a *NotVerifiedError, or the cause of the end of its context.
type Client struct {
	host      string
	api       *rest.RESTClient
	transport *http.Transport
}

var silenceKlog = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

// Connect returns a client once the cluster has answered, which it has about
// three seconds to do. If the main endpoint fails and the DNS endpoint is open,
// that is tried too. A token is sent only after TLS has verified the server.
func Connect(ctx context.Context, cluster *container.Cluster, tokens Tokens) (*Client, error) {
	silenceKlog()
	servers, firstFailure := usableServers(cluster)
	if len(servers) == 0 {
		return nil, firstFailure
	}
	// The token is fetched now, so that the time it takes is not held against the cluster.
	if _, _, err := tokens.Token(ctx); err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, &NotVerifiedError{Reason: "no access token: " + text.Line(err.Error()), Err: err}
	}

	for _, server := range servers {
		client, err := newClient(server, tokens)
		if err != nil {
			return nil, &NotVerifiedError{Reason: text.Line(err.Error()), Err: err}
		}
		err = client.contact(ctx, contactLimit/time.Duration(len(servers)))
		if err == nil {
			return client, nil
		}
		client.Close()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		firstFailure = cmp.Or(firstFailure, client.failure(ctx, err))
	}
	return nil, firstFailure
}

// usableServers returns the endpoints to try, in order. The error says why the
// main endpoint is not among them.
func usableServers(cluster *container.Cluster) (servers []Server, whyNotMain error) {
	main, err := ServerOf(cluster, Default)
	switch {
	case err != nil:
		whyNotMain = &NotVerifiedError{Reason: text.Line(err.Error()), Err: err}
	case main.Unverifiable != "":
		whyNotMain = &NotVerifiedError{Reason: main.Unverifiable}
	default:
		servers = append(servers, main)
	}
	dns, err := ServerOf(cluster, DNS)
	if err == nil && dns.URL != main.URL {
		servers = append(servers, dns)
	}
	return servers, whyNotMain
}

func newClient(server Server, tokens Tokens) (*Client, error) {
	transport := newTransport(server)
	var network http.RoundTripper = transport
	if replacer, ok := tokens.(networkReplacer); ok && replacer.ReplacedNetwork() != nil {
		network = replacer.ReplacedNetwork()
	}
	if logger, ok := tokens.(requestLogger); ok {
		network = logger.Log().Wrap(network, httplog.WithoutBodies)
	}
	api, err := rest.UnversionedRESTClientForConfigAndClient(
		dynamic.ConfigFor(&rest.Config{Host: server.URL, QPS: -1, WarningHandler: rest.NoWarnings{}}),
		&http.Client{
			Transport: bearer{tokens, network},
			// A redirect would carry the token to wherever it points.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		})
	return &Client{host: strings.TrimPrefix(server.URL, "https://"), api: api, transport: transport}, err
}

func newTransport(server Server) *http.Transport {
	verify := &tls.Config{MinVersion: tls.VersionTLS12}
	if server.CA != nil {
		verify.RootCAs = x509.NewCertPool()
		verify.RootCAs.AppendCertsFromPEM(server.CA)
	}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: requestLimit}).DialContext,
		TLSClientConfig:     verify,
		TLSHandshakeTimeout: requestLimit,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: pingAfter},
		MaxIdleConnsPerHost: idleConnections,
	}
}

// contact makes the smallest read that proves the way is open. Only a server
// that is up but busy is asked again.
func (c *Client) contact(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		_, err := readPage[struct{}](ctx, c, Query{Resource: Nodes}, 1, "")
		if IsDeniedOrAbsent(err) {
			// We are known here, and may be given what the caller is after.
			return nil
		}
		if !isBusy(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(contactRetry):
		}
	}
}

// Close releases the client's connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// bearer signs each request with a current token.
type bearer struct {
	tokens Tokens
	next   http.RoundTripper
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	token, _, err := b.tokens.Token(req.Context())
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("User-Agent", "slipway")
	return b.next.RoundTrip(req)
}
