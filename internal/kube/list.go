package kube

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

const (
	pageSize = 500
	// maxPages allows for a million objects. GKE's limit is 200,000 pods in a cluster.
	maxPages = 2000
)

// Resource is a kind of object, as the API's paths name it.
type Resource = schema.GroupVersionResource

// The resources that several packages read.
var (
	Nodes        = Resource{Version: "v1", Resource: "nodes"}
	Pods         = Resource{Version: "v1", Resource: "pods"}
	Budgets      = Resource{Group: "policy", Version: "v1", Resource: "poddisruptionbudgets"}
	Deployments  = Resource{Group: "apps", Version: "v1", Resource: "deployments"}
	StatefulSets = Resource{Group: "apps", Version: "v1", Resource: "statefulsets"}
	DaemonSets   = Resource{Group: "apps", Version: "v1", Resource: "daemonsets"}
)

// Query says which objects to list or watch.
type Query struct {
	Resource Resource
	// Namespace is "" for all of them.
	Namespace string
	// Labels and Fields are selectors in Kubernetes' syntax, or "".
	Labels, Fields string
}

// Each decodes every object that query selects into a T, and visits it. It
// holds one page at a time, and a T that has only the fields that the caller
// needs is the quickest to decode.
func Each[T any](ctx context.Context, c *Client, query Query, visit func(*T)) error {
	_, err := list(ctx, c, query, visit)
	return err
}

// list is Each, and also returns the resource version from which a watch goes on.
func list[T any](ctx context.Context, c *Client, query Query, visit func(*T)) (resourceVersion string, err error) {
	from, seen := "", map[string]bool{}
	for {
		page, err := readPage[T](ctx, c, query, pageSize, from)
		if err != nil {
			return "", c.failure(ctx, err)
		}
		for _, item := range page.Items {
			if item != nil {
				visit(item)
			}
		}
		from = page.Metadata.Continue
		if from == "" {
			return page.Metadata.ResourceVersion, nil
		}
		if seen[from] || len(seen) == maxPages {
			return "", c.failure(ctx, errors.New("its list of "+query.Resource.Resource+" does not end"))
		}
		seen[from] = true
	}
}

// TryList reads one object of a resource, and so shows whether we may list it.
func (c *Client) TryList(ctx context.Context, resource Resource) error {
	_, err := readPage[struct{}](ctx, c, Query{Resource: resource}, 1, "")
	return c.failure(ctx, err)
}

// Text returns the body at a path that is no resource, such as /metrics.
func (c *Client) Text(ctx context.Context, path string) ([]byte, error) {
	body, err := send(ctx, c.api.Get().AbsPath(path).SetHeader("Accept", "text/plain"))
	return body, c.failure(ctx, err)
}

// page is part of a list.
type page[T any] struct {
	Kind     string          `json:"kind"`
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []*T            `json:"items"`
}

// lenientJSON accepts what Kubernetes' own decoder does.
var lenientJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// readPage reads the page that follows the continue token from. The decoder's
// error is dropped, because it may quote a reply that holds secrets.
func readPage[T any](ctx context.Context, c *Client, query Query, limit int, from string) (page[T], error) {
	request := c.request(http.MethodGet, query).Param("limit", strconv.Itoa(limit))
	if from != "" {
		request.Param("continue", from)
	}
	body, err := send(ctx, request)
	if err != nil {
		return page[T]{}, err
	}
	var reply page[T]
	err = json.Unmarshal(body, &reply, lenientJSON)
	isList := reply.Items != nil || strings.HasSuffix(reply.Kind, "List")
	if err != nil || !isList {
		return page[T]{}, errors.New("it is not a list of " + query.Resource.Resource)
	}
	return reply, nil
}

// request starts a request about the objects that query selects.
func (c *Client) request(method string, query Query) *rest.Request {
	root := "/apis"
	if query.Resource.Group == "" {
		root = "/api"
	}
	request := c.api.Verb(method).AbsPath(root, query.Resource.Group, query.Resource.Version).
		NamespaceIfScoped(query.Namespace, query.Namespace != "").Resource(query.Resource.Resource)
	if query.Labels != "" {
		request.Param("labelSelector", query.Labels)
	}
	if query.Fields != "" {
		request.Param("fieldSelector", query.Fields)
	}
	return request
}

// send makes a request once. Callers decide about retries: client-go's own
// would sit out ten Retry-After replies in silence.
func send(ctx context.Context, request *rest.Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	result := request.MaxRetries(0).Do(ctx)
	body, err := result.Raw()
	if err != nil {
		return nil, result.Error()
	}
	return body, nil
}
