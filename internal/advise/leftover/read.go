package leftover

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
)

// Unread is a list that could not be read whole.
type Unread struct {
	Kind   Kind   `json:"kind"`
	Reason string `json:"reason"`
	// notServed is true if the endpoint has no such collection at all, so that
	// nothing in it can be using another resource.
	notServed bool
}

// MayHide reports whether there may be resources of the kind that were not seen.
func (u Unread) MayHide() bool { return !u.notServed }

// inventory is a project's resources, in the order in which they can be deleted.
type inventory struct {
	resources []*resource
	unread    []Unread
	// hostRules are the firewall rules of the project's Shared VPC host. They are
	// not this project's to list, but they tie its load balancers to clusters.
	hostRules []*resource
}

// readInventory lists every collection of a project at once.
func readInventory(ctx context.Context, client *gcp.Client, project string) inventory {
	var found inventory
	all := collections()
	lists, errs := make([][]*resource, len(all)), make([]error, len(all))
	var reads sync.WaitGroup
	for i := range all {
		reads.Go(func() { lists[i], errs[i] = readCollection(ctx, client, project, &all[i]) })
	}
	reads.Go(func() { found.hostRules = readHostRules(ctx, client, project) })
	reads.Wait()

	found.resources = slices.Concat(lists...)
	for i, err := range errs {
		if err != nil {
			found.unread = append(found.unread, Unread{Kind: all[i].kind, Reason: text.Line(gcp.Message(err)), notServed: isNotServed(err)})
		}
	}
	return found
}

func isNotServed(err error) bool {
	return gcp.Code(err) == http.StatusNotFound || gcp.Code(err) == http.StatusNotImplemented
}

// readCollection returns a collection's resources, sorted. With an error, it
// returns those that it could read.
func readCollection(ctx context.Context, client *gcp.Client, project string, c *collection) ([]*resource, error) {
	var globals, locals []*resource
	var globalErr, localErr error
	var reads sync.WaitGroup
	if c.scope != onlyLocal {
		reads.Go(func() { globals, globalErr = listGlobal(ctx, client, project, c) })
	}
	if c.scope != onlyGlobal {
		reads.Go(func() { locals, localErr = listAggregated(ctx, client, project, c) })
	}
	reads.Wait()

	all := slices.DeleteFunc(slices.Concat(globals, locals), func(r *resource) bool { return r.Name == "" })
	for _, r := range all {
		r.collection, r.project = c, project
	}
	slices.SortFunc(all, func(a, b *resource) int { return strings.Compare(string(a.key()), string(b.key())) })
	// Some aggregated lists repeat the global resources.
	all = slices.CompactFunc(all, func(a, b *resource) bool { return a.key() == b.key() })
	if globalErr == nil || (localErr != nil && isNotServed(globalErr)) {
		return all, localErr
	}
	return all, globalErr
}

func listGlobal(ctx context.Context, client *gcp.Client, project string, c *collection) ([]*resource, error) {
	type page struct {
		Items         []*resource
		NextPageToken string
	}
	request := gcp.ComputeRequest(http.MethodGet, project, global, c.name)
	found, err := gcp.Pages(ctx, client, request, func(p *page) ([]*resource, string) { return gcp.Present(p.Items), p.NextPageToken })
	for _, r := range found {
		r.location = global
	}
	return found, err
}

// aggregatedPage is a page of a list across zones and regions. Items maps a place,
// such as "zones/us-east1-b", to its resources or to a warning.
type aggregatedPage struct {
	Items         map[string]map[string]json.RawMessage
	NextPageToken string
	Unreachables  []string
}

func listAggregated(ctx context.Context, client *gcp.Client, project string, c *collection) ([]*resource, error) {
	request := gcp.ComputeRequest(http.MethodGet, project, "aggregated", c.name)
	request.Query = url.Values{"returnPartialSuccess": {"true"}}
	var missing []string
	found, err := gcp.Pages(ctx, client, request, func(page *aggregatedPage) ([]*resource, string) {
		resources, unreachable := page.open(c)
		missing = append(missing, unreachable...)
		return resources, page.NextPageToken
	})
	if err == nil && len(missing) > 0 {
		slices.Sort(missing)
		err = fmt.Errorf("the list left out %s", strings.Join(slices.Compact(missing), ", "))
	}
	return found, err
}

// open returns the page's resources, and the places whose resources it lacks.
func (p *aggregatedPage) open(c *collection) (found []*resource, unreachable []string) {
	unreachable = p.Unreachables
	for place, parts := range p.Items {
		resources, whole := openPlace(parts, c)
		if !whole {
			unreachable = append(unreachable, place)
		}
		for _, r := range resources {
			r.location = path.Base(place)
		}
		found = append(found, resources...)
	}
	return found, unreachable
}

// openPlace decodes one place of an aggregated list, and reports whether it is whole.
func openPlace(parts map[string]json.RawMessage, c *collection) (found []*resource, whole bool) {
	if list, present := parts[c.name]; present {
		err := json.Unmarshal(list, &found)
		return gcp.Present(found), err == nil
	}
	var warning struct{ Code string }
	_ = json.Unmarshal(parts["warning"], &warning) // An empty place need not have a warning.
	return nil, warning.Code != "UNREACHABLE"
}

// readHostRules returns the firewall rules of the project's Shared VPC host. Without
// them fewer resources are tied to a cluster, and none wrongly, so errors are dropped.
func readHostRules(ctx context.Context, client *gcp.Client, project string) []*resource {
	host, err := gcp.Send[struct{ Name string }](ctx, client, gcp.ComputeRequest(http.MethodGet, project, "getXpnHost"))
	if err != nil || host.Name == "" || host.Name == project {
		return nil
	}
	all := collections()
	firewalls := &all[slices.IndexFunc(all, func(c collection) bool { return c.kind == FirewallRule })]
	rules, _ := readCollection(ctx, client, host.Name, firewalls)
	return rules
}
