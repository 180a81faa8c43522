package sim

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// route is one API method.
type route struct {
	// pattern is "METHOD service/path". A {name} matches one segment, and may be followed by :verb.
	pattern string
	// name is the method's last two words in Google's reference, such as "clusters.create".
	name string
	// permission is what the caller needs, if anything.
	permission string
	// schema names the GKE message that the body is checked against.
	schema string
	// reads marks a POST that changes nothing.
	reads  bool
	handle handler

	segments []string
}

// handler answers a call, under the lock. It returns a value to encode, a json.RawMessage or a deferred.
type handler func(*Cloud, *call) (any, error)

// routes holds every method served, by HTTP method and service.
var routes = sync.OnceValue(func() map[string][]*route {
	table := map[string][]*route{}
	for _, r := range slices.Concat(
		gkeRoutes(),
		groupRoutes(),
		catalogRoutes(),
		networkRoutes(),
		connectivityRoutes(),
		networkWriteRoutes(),
		resourceRoutes(),
		routerWriteRoutes(),
		kmsRoutes(),
		projectRoutes(),
		identityRoutes(),
		controllerRoutes(),
	) {
		method, path, _ := strings.Cut(r.pattern, " ")
		r.segments = strings.Split(path, "/")
		key := method + " " + r.segments[0]
		table[key] = append(table[key], &r)
	}
	return table
})

// match returns the path's variables if it is this route's.
func (r *route) match(segments []string) (map[string]string, bool) {
	if len(segments) != len(r.segments) {
		return nil, false
	}
	for i, want := range r.segments {
		if want[0] != '{' && want != segments[i] {
			return nil, false
		}
	}
	vars := map[string]string{}
	for i, want := range r.segments {
		if want[0] != '{' {
			continue
		}
		name, verb, _ := strings.Cut(want[1:], "}")
		value, ok := strings.CutSuffix(segments[i], verb)
		// A colon starts a verb, except in the id of a domain-scoped project.
		hasOtherVerb := name != "project" && strings.Contains(value, ":")
		if !ok || value == "" || hasOtherVerb {
			return nil, false
		}
		vars[name] = value
	}
	return vars, true
}

// call is a request on its way through the Cloud.
type call struct {
	Request
	http  *http.Request
	route *route
	vars  map[string]string
	// doc is the body of a route that has a schema, checked and normalised.
	doc document

	// now and project are set once the lock is held.
	now     time.Time
	project *project

	// faults are those whose conditions the request meets; a count may still rule one out.
	faults     []*armedFault
	missing    *missingZones
	afterHooks []func(Request)
}

// newCall reads a request and finds its route. The call is usable for logging even with an error.
func newCall(r *http.Request) (*call, error) {
	segments := splitPath(r.URL.Path)
	method := cmp.Or(r.Header.Get("X-HTTP-Method-Override"), r.Method)
	c := &call{http: r, Request: Request{
		Time: time.Now(), Method: method, Service: segments[0], Path: "/" + strings.Join(segments[1:], "/"),
		Query: r.URL.Query(), Header: r.Header, Write: method != http.MethodGet,
	}}
	if r.Body != nil {
		var err error
		c.Body, err = io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBody))
		if err != nil {
			return c, invalid("The request could not be read: %v.", err)
		}
	}
	for _, candidate := range routes()[method+" "+c.Service] {
		if vars, ok := candidate.match(segments); ok {
			c.route, c.vars = candidate, vars
			c.Call, c.Write = candidate.name, c.Write && !candidate.reads
			return c, nil
		}
	}
	// Not 404, which a client would take to mean that the resource is gone.
	return c, unimplemented("The simulator does not serve %s %s.", method, r.URL.Path)
}

// splitPath returns the service followed by the segments of its own path.
func splitPath(path string) []string {
	segments := strings.Split(strings.Trim(path, "/"), "/")
	if len(segments) > 1 && segments[0] == "www" {
		segments[0] = segments[1]
	}
	// Up to 7.25, Terraform's provider takes the version off an endpoint only if that
	// is an https one. Its client then adds a version of its own.
	if len(segments) > 2 && isVersion(segments[1]) && isVersion(segments[2]) {
		segments = slices.Delete(segments, 1, 2)
	}
	return segments
}

func isVersion(segment string) bool {
	return len(segment) > 1 && segment[0] == 'v' && segment[1] >= '1' && segment[1] <= '9'
}

func (c *call) beta() bool { return c.Service == "container" && c.vars["version"] == "v1beta1" }

// decode checks the body against the route's schema.
func (c *call) decode() (err error) {
	if c.Service == "container" && !c.beta() && c.vars["version"] != "v1" {
		return unimplemented("The simulator serves versions v1 and v1beta1 of GKE, not %q.", c.vars["version"])
	}
	if c.route.schema != "" {
		c.doc, err = checkBody(c.Body, c.route.schema, c.beta())
	}
	return err
}

// bodyOf decodes the body of a route that has no schema. It never returns nil.
func bodyOf[T any](c *call) (*T, error) {
	body := new(T)
	if len(c.Body) == 0 {
		return body, nil
	}
	if err := json.Unmarshal(c.Body, body); err != nil {
		return body, invalid("Invalid JSON payload received. %v", err)
	}
	return body, nil
}

// authorize finds the call's project and applies its API and permission settings.
func (c *Cloud) authorize(call *call) error {
	id, ok := call.vars["project"]
	// IAM takes "-" for the project that an account's email names.
	if !ok || (id == "-" && call.Service == "iam") {
		return nil
	}
	if id == "-" {
		return errNoProject()
	}
	p := c.world.project(id)
	call.project = p
	if service := call.Service + ".googleapis.com"; call.Service != "serviceusage" && slices.Contains(p.DisabledServices, service) {
		return serviceDisabled(p, service)
	}
	if permission := call.route.permission; slices.Contains(p.DeniedPermissions, permission) {
		return forbidden("Required %q permission(s) for \"projects/%s\".", permission, p.ID)
	}
	return call.checkZoneAndRegion()
}
