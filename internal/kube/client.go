// Package kube asks a cluster's own Kubernetes API whether it is ready, and
// writes the kubeconfig entry that lets kubectl do the same.
package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"google.golang.org/api/container/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"slipway/internal/base/text"
)

// These are real time at any speed of the clock: they measure the network.
const (
	// contactLimit is all that an unreachable cluster may cost.
	contactLimit = 3 * time.Second
	contactRetry = 250 * time.Millisecond
	// pageLimit bounds each request once the cluster has answered.
	pageLimit = 30 * time.Second
)

const pageSize = 500

// NotVerifiedError means that we could not look, which says nothing about
// whether the cluster is ready.
type NotVerifiedError struct {
	// Reason is a clean clause, such as "203.0.113.7 did not answer in time".
	Reason string
	Err    error
}

func (e *NotVerifiedError) Error() string { return "not verified: " + e.Reason }
func (e *NotVerifiedError) Unwrap() error { return e.Err }

// Tokens gives Google access tokens, and remembers one until it expires. A
// *gcp.Client is one.
type Tokens interface {
	Token(context.Context) (token string, expiry time.Time, err error)
}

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

// Client reads one cluster's Kubernetes API. Every error from it is a
// *NotVerifiedError, or the cause of the end of its context.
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
	var servers []Server
	main, failure := ServerOf(cluster, Default)
	switch {
	case failure != nil:
		failure = &NotVerifiedError{Reason: text.Line(failure.Error()), Err: failure}
	case main.Unverifiable != "":
		failure = &NotVerifiedError{Reason: main.Unverifiable}
	default:
		servers = append(servers, main)
	}
	if dns, err := ServerOf(cluster, DNS); err == nil && dns.URL != main.URL {
		servers = append(servers, dns)
	}
	if len(servers) == 0 {
		return nil, failure
	}
	// Fetched now, so that the time it takes is not held against the cluster.
	if _, _, err := tokens.Token(ctx); err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, &NotVerifiedError{Reason: "no access token: " + text.Line(err.Error()), Err: err}
	}

	for _, server := range servers {
		c, err := newClient(server, tokens)
		if err != nil {
			return nil, &NotVerifiedError{Reason: text.Line(err.Error()), Err: err}
		}
		if err = c.contact(ctx, contactLimit/time.Duration(len(servers))); err == nil {
			return c, nil
		}
		c.Close()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if failure == nil {
			failure = c.notVerified(err)
		}
	}
	return nil, failure
}

func newClient(server Server, tokens Tokens) (*Client, error) {
	verify := &tls.Config{MinVersion: tls.VersionTLS12}
	if server.CA != nil {
		verify.RootCAs = x509.NewCertPool()
		verify.RootCAs.AppendCertsFromPEM(server.CA)
	}
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: pageLimit}).DialContext,
		TLSClientConfig:     verify,
		TLSHandshakeTimeout: pageLimit,
	}
	api, err := rest.UnversionedRESTClientForConfigAndClient(
		dynamic.ConfigFor(&rest.Config{Host: server.URL, QPS: -1, WarningHandler: rest.NoWarnings{}}),
		&http.Client{
			Transport: bearer{tokens, transport},
			// A redirect would carry the token to wherever it points.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		})
	return &Client{host: strings.TrimPrefix(server.URL, "https://"), api: api, transport: transport}, err
}

// page is part of a list.
type page struct {
	Kind     string           `json:"kind"`
	Metadata metav1.ListMeta  `json:"metadata"`
	Items    []map[string]any `json:"items"`
}

// list reads one page. The reply is decoded here because the dynamic client
// insists on a kind, and quotes in its error a reply that may hold secrets.
// client-go's own retries would spend our three seconds on a plain refusal.
func (c *Client) list(ctx context.Context, resource schema.GroupVersionResource, namespace string, limit int, from string) (page, error) {
	root := "/apis"
	if resource.Group == "" {
		root = "/api"
	}
	request := c.api.Get().AbsPath(root, resource.Group, resource.Version).NamespaceIfScoped(namespace, namespace != "").
		Resource(resource.Resource).Param("limit", strconv.Itoa(limit)).MaxRetries(0)
	if from != "" {
		request.Param("continue", from)
	}
	ctx, cancel := context.WithTimeout(ctx, pageLimit)
	defer cancel()
	result := request.Do(ctx)
	body, err := result.Raw()
	if err != nil {
		return page{}, result.Error()
	}
	var reply page
	if json.Unmarshal(body, &reply) != nil || reply.Items == nil && !strings.HasSuffix(reply.Kind, "List") {
		return page{}, errors.New("it is not a list of " + resource.Resource)
	}
	return reply, nil
}

// contact makes the smallest read that proves the way is open. Only a server
// that is up but busy is asked again.
func (c *Client) contact(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		_, err := c.list(ctx, nodesResource, "", 1, "")
		code := statusCode(err)
		if withheld(err) {
			// We are known here, and may be given what the caller is after.
			return nil
		}
		if code != http.StatusTooManyRequests && code < http.StatusInternalServerError {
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

// each visits every object of a resource, a page at a time. The namespace ""
// means all of them.
func (c *Client) each(ctx context.Context, resource schema.GroupVersionResource, namespace string, visit func(*unstructured.Unstructured)) error {
	for from := ""; ; {
		page, err := c.list(ctx, resource, namespace, pageSize, from)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return c.notVerified(err)
		}
		for _, item := range page.Items {
			visit(&unstructured.Unstructured{Object: item})
		}
		switch page.Metadata.Continue {
		case "":
			return nil
		case from:
			return c.notVerified(errors.New("its list of " + resource.Resource + " does not end"))
		}
		from = page.Metadata.Continue
	}
}

// ConfigConnectorIdentity returns the Google service account that Config
// Connector acts as in a namespace, or "" if it has none yet.
func (c *Client) ConfigConnectorIdentity(ctx context.Context, namespace string) (account string, err error) {
	contexts := schema.GroupVersionResource{Group: "core.cnrm.cloud.google.com", Version: "v1beta1", Resource: "configconnectorcontexts"}
	err = c.each(ctx, contexts, namespace, func(object *unstructured.Unstructured) {
		if account == "" {
			account, _, _ = unstructured.NestedString(object.Object, "spec", "googleServiceAccount")
		}
	})
	if statusCode(err) == http.StatusNotFound {
		return "", nil
	}
	return text.Line(account), err
}

// statusCode returns the HTTP status behind err, or 0.
func statusCode(err error) int {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return int(status.Status().Code)
	}
	return 0
}

// withheld reports whether the cluster answered that it will not give what was asked for.
func withheld(err error) bool {
	return statusCode(err) == http.StatusForbidden || statusCode(err) == http.StatusNotFound
}

func (c *Client) notVerified(err error) *NotVerifiedError {
	cause := err
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		cause = wrapped.Err
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[net.Error](err)

	var reason string
	switch code := statusCode(err); {
	case code == http.StatusUnauthorized:
		reason = "did not accept our credentials"
	case code != 0:
		reason = fmt.Sprintf("answered %d: %.300s", code, cause)
	case badCertificate:
		reason = "has a certificate that cannot be trusted: " + cause.Error()
	case isNetwork && network.Timeout():
		reason = "did not answer in time; it may be private, or closed to this network"
	case isNetwork:
		reason = "cannot be reached from here: " + cause.Error()
	default:
		reason = fmt.Sprintf("gave an answer that cannot be read: %.300s", cause)
	}
	return &NotVerifiedError{Reason: text.Line("the Kubernetes endpoint " + c.host + " " + reason), Err: err}
}
