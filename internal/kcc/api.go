// Package kcc creates and deletes Config Controller instances. It emits
// events and prints nothing.
package kcc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"slipway/internal/gcp"
	"slipway/internal/spec"
)

const api = "https://krmapihosting.googleapis.com/v1/"

// The states of an instance that we act on.
const (
	creating = "CREATING"
	running  = "RUNNING"
	updating = "UPDATING"
	deleting = "DELETING"
)

// ID identifies an instance.
type ID struct{ Project, Location, Name string }

// ParseID reads a short name, which takes its project and location from the
// arguments, or a full one, which has its own.
func ParseID(name, project, location string) (ID, error) {
	id, full := idOf(name)
	if !full {
		id = ID{project, location, name}
	}
	if id.Location == "" {
		return ID{}, errors.New("--location is required")
	}
	return id, errors.Join(checkWord("name", id.Name), checkWord("location", id.Location), checkWord("project", id.Project))
}

// checkWord refuses what would change the meaning of a URL. The rules for names
// are the checks' and Google's to apply.
func checkWord(what, word string) error {
	if !regexp.MustCompile(`^[\w-][\w.:-]*$`).MatchString(word) {
		return fmt.Errorf("%q is not a valid %s", word, what)
	}
	return nil
}

// idOf reads a full resource name.
func idOf(name string) (ID, bool) {
	_, rest, _ := strings.Cut(name, "projects/")
	if steps := strings.Split(rest, "/"); len(steps) == 5 && steps[1] == "locations" && steps[3] == "krmApiHosts" {
		return ID{steps[0], steps[2], steps[4]}, true
	}
	return ID{}, false
}

// Cluster returns the GKE cluster behind the instance.
func (id ID) Cluster() spec.ID {
	return spec.ID{Project: id.Project, Location: id.Location, Cluster: "krmapihost-" + id.Name}
}

func (id ID) parent() string { return id.Cluster().Parent() }
func (id ID) path() string   { return id.parent() + "/krmApiHosts/" + id.Name }

// Instance is a KrmApiHost, as far as we read or write it.
type Instance struct {
	Name               string `json:"name,omitempty"`
	State              string `json:"state,omitempty"`
	UsePrivateEndpoint bool   `json:"usePrivateEndpoint,omitempty"`
	Bundles            struct {
		ConfigController struct {
			Enabled bool `json:"enabled"`
		} `json:"configControllerConfig"`
	} `json:"bundlesConfig"`
	Management struct {
		Full     *management `json:"fullManagementConfig,omitempty"`
		Standard *management `json:"standardManagementConfig,omitempty"`
	} `json:"managementConfig"`
	// Raw is the whole of Google's reply.
	Raw json.RawMessage `json:"-"`
}

// UnmarshalJSON keeps the reply in Raw.
func (i *Instance) UnmarshalJSON(data []byte) error {
	type plain Instance
	i.Raw = bytes.Clone(data)
	return json.Unmarshal(data, (*plain)(i))
}

// ID returns what the instance's name says, which may be nothing.
func (i *Instance) ID() ID {
	id, _ := idOf(i.Name)
	return id
}

// management is the same in both modes.
type management struct {
	Network            string             `json:"network,omitempty"`
	Subnet             string             `json:"subnet,omitempty"`
	MasterCIDR         string             `json:"masterIpv4CidrBlock,omitempty"`
	ClusterCIDR        string             `json:"clusterCidrBlock,omitempty"`
	ServicesCIDR       string             `json:"servicesCidrBlock,omitempty"`
	ClusterRange       string             `json:"clusterNamedRange,omitempty"`
	ServicesRange      string             `json:"servicesNamedRange,omitempty"`
	ManBlock           string             `json:"manBlock,omitempty"`
	AuthorizedNetworks authorizedNetworks `json:"masterAuthorizedNetworksConfig,omitzero"`
}

type authorizedNetworks struct {
	Blocks []cidrBlock `json:"cidrBlocks"`
}

type cidrBlock struct {
	CIDR string `json:"cidrBlock"`
}

// Operation is a long-running operation on an instance.
type Operation struct {
	Name  string `json:"name"`
	Done  bool   `json:"done"`
	Error *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
	Metadata struct {
		CreateTime string `json:"createTime"`
		EndTime    string `json:"endTime"`
		Target     string `json:"target"`
	} `json:"metadata"`
	Response *struct{} `json:"response"`
	// Raw is the whole of Google's reply.
	Raw json.RawMessage `json:"-"`
}

// UnmarshalJSON keeps the reply in Raw, and takes any sign of an end for Done.
func (o *Operation) UnmarshalJSON(data []byte) error {
	type plain Operation
	o.Raw = bytes.Clone(data)
	err := json.Unmarshal(data, (*plain)(o))
	o.Done = o.Done || o.complaint() != "" || o.Response != nil || o.Metadata.EndTime != ""
	return err
}

// complaint returns what the operation says went wrong, or "". o may be nil.
func (o *Operation) complaint() string {
	switch {
	case o == nil || o.Error == nil:
		return ""
	case o.Error.Message == "" && o.Error.Code != 0:
		return fmt.Sprintf("the operation failed with code %d", o.Error.Code)
	}
	return o.Error.Message
}

// call sends one request. Its errors are those of the official clients.
func call[Reply any](ctx context.Context, client *gcp.Client, method, resource string, query url.Values, body *Instance) (*Reply, error) {
	request := gcp.Request{Method: method, URL: api + resource, Query: query}
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		request.Body = encoded
	}
	return gcp.Send[Reply](ctx, client, request)
}

// Get reads an instance. It returns nil only for one that does not exist.
func Get(ctx context.Context, client *gcp.Client, id ID) (*Instance, error) {
	instance, err := call[Instance](ctx, client, http.MethodGet, id.path(), nil, nil)
	if err != nil && !gcp.IsNotFound(err) {
		return nil, fmt.Errorf("reading instance %s: %w", id.Name, err)
	}
	return instance, nil
}

// Listing is a whole list, however many pages it came in.
type Listing struct {
	Instances  []*Instance  `json:"krmApiHosts"`
	Operations []*Operation `json:"operations"`
	// Unreachable names locations whose instances may be missing.
	Unreachable []string `json:"unreachable"`
}

// List returns the instances of a project in a location, or with "" in all. A
// pageSize of 0 leaves the size to Google.
func List(ctx context.Context, client *gcp.Client, project, location string, pageSize uint) (Listing, error) {
	location = cmp.Or(location, "-")
	if err := errors.Join(checkWord("project", project), checkWord("location", location)); err != nil {
		return Listing{}, err
	}
	query := url.Values{}
	if pageSize > 0 {
		query.Set("pageSize", fmt.Sprint(pageSize))
	}
	all, err := list(ctx, client, ID{Project: project, Location: location}.parent()+"/krmApiHosts", query)
	if err != nil {
		return Listing{}, fmt.Errorf("listing the instances of project %s: %w", project, err)
	}
	return all, nil
}

// list reads every page of a collection.
func list(ctx context.Context, client *gcp.Client, collection string, query url.Values) (Listing, error) {
	var all Listing
	seen := map[string]bool{}
	for {
		page, err := call[struct {
			Listing
			Next string `json:"nextPageToken"`
		}](ctx, client, http.MethodGet, collection, query, nil)
		if err != nil {
			return Listing{}, err
		}
		all.Instances = append(all.Instances, gcp.Present(page.Instances)...)
		all.Operations = append(all.Operations, gcp.Present(page.Operations)...)
		all.Unreachable = append(all.Unreachable, page.Unreachable...)
		if page.Next == "" {
			slices.Sort(all.Unreachable)
			all.Unreachable = slices.Compact(all.Unreachable)
			return all, nil
		}
		if seen[page.Next] {
			return Listing{}, errors.New("the pages of the list do not end")
		}
		seen[page.Next] = true
		query.Set("pageToken", page.Next)
	}
}

// unfinished returns the operation that is under way on an instance. It returns
// nil if none can be found, and the instance itself must be watched instead.
func unfinished(ctx context.Context, client *gcp.Client, id ID) *Operation {
	all, _ := list(ctx, client, id.parent()+"/operations", url.Values{})
	var newest *Operation
	for _, op := range all.Operations {
		// A target may name the project by its number.
		target, _ := idOf(op.Metadata.Target)
		if target.Name != id.Name || op.Done {
			continue
		}
		if newest == nil || gcp.Time(op.Metadata.CreateTime).After(gcp.Time(newest.Metadata.CreateTime)) {
			newest = op
		}
	}
	return newest
}

// refresh reads an operation again. It returns nil for one that cannot be
// followed, which says nothing of how the work went.
func refresh(ctx context.Context, client *gcp.Client, id ID, op *Operation) (*Operation, error) {
	if op == nil || op.Done {
		return op, nil
	}
	if op.Name == "" {
		return nil, nil
	}
	latest, err := call[Operation](ctx, client, http.MethodGet, id.parent()+"/operations/"+url.PathEscape(path.Base(op.Name)), nil, nil)
	code := gcp.Code(err)
	refusedForGood := code != 0 && code != http.StatusUnauthorized && !gcp.IsTransient(err)
	switch {
	case refusedForGood:
		return nil, nil
	case err != nil:
		return op, err
	}
	latest.Name = op.Name
	return latest, nil
}
