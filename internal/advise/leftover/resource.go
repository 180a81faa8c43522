package leftover

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause/recognize"
	"slipway/internal/spec"
)

// global is the location of a resource that is in no zone or region.
const global = "global"

// resource holds the fields, of any kind of resource, that say whose it is and
// what it refers to. The exported ones are decoded from Compute Engine's reply.
type resource struct {
	Name, Description string
	Labels            map[string]string
	Network           string
	Subnetwork        string
	// SizeGB is a disk's size, and Size the number of members of a group.
	SizeGB, Size json.Number
	// Users are the VMs that a disk is attached to, or whatever holds an address.
	Users      []string
	TargetTags []string
	// CreationTimestamp and LastAttachTimestamp say when a disk was made, and last given to a VM.
	CreationTimestamp, LastAttachTimestamp string
	// Instances are the VMs of a target pool.
	Instances []string

	// The rest are links to the resources that this one uses.
	Target, BackendService string
	URLMap, DefaultService string
	HealthChecks           []string
	Backends               []struct{ Group string }
	PathMatchers           []pathMatcher

	collection *collection
	project    string
	location   string
}

// pathMatcher is the part of a URL map that sends requests to backend services.
type pathMatcher struct {
	DefaultService string
	PathRules      []struct{ Service string }
	RouteRules     []struct {
		Service     string
		RouteAction struct {
			WeightedBackendServices []struct{ BackendService string }
		}
	}
}

func (m pathMatcher) services() []string {
	links := []string{m.DefaultService}
	for _, rule := range m.PathRules {
		links = append(links, rule.Service)
	}
	for _, rule := range m.RouteRules {
		links = append(links, rule.Service)
		for _, weighted := range rule.RouteAction.WeightedBackendServices {
			links = append(links, weighted.BackendService)
		}
	}
	return links
}

// key identifies a resource in its project, as LOCATION/COLLECTION/NAME.
type key string

func (r *resource) key() key { return key(path.Join(r.location, r.collection.name, r.Name)) }

// keyOf returns the key of the resource that a link names: its last three steps.
func keyOf(link string) key {
	steps := strings.Split(link, "/")
	return key(path.Join(steps[max(0, len(steps)-3):]...))
}

func (r *resource) is(kind Kind) bool { return r.collection.kind == kind }

// uses returns the resources that cannot be deleted before this one.
func (r *resource) uses() []key {
	links := slices.Concat([]string{r.Target, r.BackendService, r.URLMap, r.DefaultService}, r.HealthChecks)
	for _, backend := range r.Backends {
		links = append(links, backend.Group)
	}
	for _, matcher := range r.PathMatchers {
		links = append(links, matcher.services()...)
	}
	var keys []key
	for _, link := range links {
		if link != "" {
			keys = append(keys, keyOf(link))
		}
	}
	return keys
}

// hasMembers reports whether an endpoint group or instance group still holds VMs
// or their pods. Compute Engine takes a VM out of its groups when it is deleted.
func (r *resource) hasMembers() bool {
	members, _ := r.Size.Int64()
	return members > 0
}

// blocks returns the name of the network or subnet that cannot be deleted while
// the resource exists, or "".
func (r *resource) blocks() string {
	link := cmp.Or(r.Network, r.Subnetwork)
	if link == "" {
		return ""
	}
	return path.Base(link)
}

// deleteCommand returns the gcloud command that removes the resource.
func (r *resource) deleteCommand() string {
	words := slices.Concat([]string{"gcloud", "compute"}, strings.Fields(r.collection.command), []string{"delete", r.Name})
	switch {
	case r.collection.scope == onlyGlobal:
	case r.location == global:
		words = append(words, "--global")
	case spec.IsZone(r.location):
		words = append(words, "--zone="+r.location)
	default:
		words = append(words, "--region="+r.location)
	}
	return text.Command(append(words, "--project="+r.project)...)
}

// isIn reports whether the resource is in a network or a subnet.
func (r *resource) isIn(network recognize.Network) bool {
	if network.Region == "" {
		return path.Base(r.Network) == network.Name
	}
	return keyOf(r.Subnetwork) == key(path.Join(network.Region, "subnetworks", network.Name))
}
