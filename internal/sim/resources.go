package sim

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// Resources are those that the simulator keeps as they are given: disks, the parts of
// load balancers, routers and keys. A key is the path below the project,
// such as "zones/us-central1-a/disks/data" or "global/firewalls/web".
type Resources map[string]json.RawMessage

// AddResource gives the project a resource at a path. body is any value that
// encodes as the resource's JSON. Its name and links are filled in.
func (p *Project) AddResource(at string, body any) {
	doc := convert[document](body)
	doc["name"], doc["selfLink"] = path.Base(at), p.link("/"+at)
	if place := placeOf(at); place != "global" {
		doc[strings.TrimSuffix(path.Dir(place), "s")] = p.link("/" + place)
	}
	ensureMap(&p.Resources)[at] = convert[json.RawMessage](doc)
}

// placeOf returns "global", "zones/ZONE" or "regions/REGION" for a resource's path.
func placeOf(at string) string { return path.Dir(path.Dir(at)) }

func collectionOf(at string) string { return path.Base(path.Dir(at)) }

// pathsIn returns the sorted paths of a collection's resources, in one place or with "" in all.
func (r Resources) pathsIn(place, collection string) []string {
	var paths []string
	for at := range r {
		if collectionOf(at) == collection && (place == "" || placeOf(at) == place) {
			paths = append(paths, at)
		}
	}
	slices.Sort(paths)
	return paths
}

// resourcesIn returns the resources of a collection in one place, in the API's own type.
func resourcesIn[T any](p *Project, place, collection string) []*T {
	var all []*T
	for _, at := range p.Resources.pathsIn(place, collection) {
		all = append(all, convert[*T](p.Resources[at]))
	}
	return all
}

// userOf returns the path of a resource that links to the one at a path, or "".
func (p *Project) userOf(at string) string {
	link := `"` + p.link("/"+at) + `"`
	for _, other := range slices.Sorted(maps.Keys(p.Resources)) {
		// An address lists its users, which does not keep them from being deleted.
		if other != at && collectionOf(other) != "addresses" && strings.Contains(string(p.Resources[other]), link) {
			return other
		}
	}
	return ""
}

// checkUnused refuses to delete what another resource links to. As in Compute
// Engine, the error names only one user.
func (p *Project) checkUnused(at string) error {
	if user := p.userOf(at); user != "" {
		return inUse("projects/"+p.ID+"/"+at, "projects/"+p.ID+"/"+user)
	}
	return nil
}

func resourceRoutes() []route {
	// Firewall rules and global addresses are listed with those of the networks.
	globals := strings.Fields("forwardingRules targetHttpProxies targetHttpsProxies urlMaps backendServices healthChecks httpHealthChecks")
	aggregated := strings.Fields(`forwardingRules targetHttpProxies targetHttpsProxies urlMaps backendServices targetPools healthChecks
		networkEndpointGroups instanceGroups addresses disks`)
	all := []route{{
		pattern: "GET " + computePath + "/getXpnResources", name: "projects.getXpnResources", permission: "compute.projects.get",
		handle: (*Cloud).listServiceProjects,
	}}
	for _, collection := range globals {
		all = append(all, route{
			pattern: "GET " + computePath + "/global/" + collection, name: collection + ".list", permission: "compute." + collection + ".list",
			handle: (*Cloud).listGlobalResources,
		})
	}
	for _, collection := range aggregated {
		all = append(all, route{
			pattern: "GET " + computePath + "/aggregated/" + collection, name: collection + ".aggregatedList",
			permission: "compute." + collection + ".list", handle: (*Cloud).aggregateResources,
		})
	}
	for _, collection := range union(globals, append(aggregated, "firewalls")) {
		for _, place := range []string{"/global/", "/regions/{region}/", "/zones/{zone}/"} {
			all = append(all, route{
				pattern: "DELETE " + computePath + place + collection + "/{name}", name: collection + ".delete",
				permission: "compute." + collection + ".delete", handle: (*Cloud).deleteComputeResource,
			})
		}
	}
	return all
}

// resourcePage returns the page of paths that a list call asks for.
func resourcePage(call *call, place string) (paths []string, next string, err error) {
	query, err := parseListQuery(call)
	if err != nil {
		return nil, "", err
	}
	if len(query.terms) > 0 {
		return nil, "", unimplemented("The simulator does not filter %s.", path.Base(call.Path))
	}
	paths, next = pageOf(query, call.project.Resources.pathsIn(place, path.Base(call.Path)), func(at string) string { return at })
	return paths, next, nil
}

func (c *Cloud) listGlobalResources(call *call) (any, error) {
	paths, next, err := resourcePage(call, "global")
	reply := list[json.RawMessage]{NextPageToken: next}
	for _, at := range paths {
		reply.Items = append(reply.Items, call.project.Resources[at])
	}
	return reply, err
}

func (c *Cloud) aggregateResources(call *call) (any, error) {
	paths, next, err := resourcePage(call, "")
	reply := aggregated[json.RawMessage]{Items: map[string]map[string][]json.RawMessage{}, NextPageToken: next}
	for _, at := range paths {
		place, collection := placeOf(at), collectionOf(at)
		reply.Items[place] = map[string][]json.RawMessage{collection: append(reply.Items[place][collection], call.project.Resources[at])}
	}
	return reply, err
}

func (c *Cloud) deleteComputeResource(call *call) (any, error) {
	_, at, _ := strings.Cut(call.Path, "/projects/"+call.vars["project"]+"/")
	if call.project.Resources[at] == nil {
		return nil, call.resourceNotFound()
	}
	if err := call.project.checkUnused(at); err != nil {
		return nil, err
	}
	c.world.editProject(call.project, func(p *Project) { delete(p.Resources, at) })
	op := call.computeOperation()
	op.OperationType, op.TargetLink = "delete", call.project.link("/"+at)
	return op, nil
}

// serviceProjectsOf returns the projects that use a host's Shared VPC.
func (w *world) serviceProjectsOf(host string) []*project {
	return slices.DeleteFunc(w.allProjects(), func(p *project) bool { return p.Host != host })
}

func (c *Cloud) listServiceProjects(call *call) (any, error) {
	type attached struct {
		Type string `json:"type"`
		ID   string `json:"id"`
	}
	var resources []attached
	for _, p := range c.world.serviceProjectsOf(call.project.ID) {
		resources = append(resources, attached{"PROJECT", p.ID})
	}
	if len(resources) == 0 {
		return nil, invalid("Invalid resource usage: ''projects/%s' is not a shared VPC host project.'.", call.project.ID)
	}
	return map[string][]attached{"resources": resources}, nil
}
