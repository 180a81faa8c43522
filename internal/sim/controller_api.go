package sim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	createHostCall = "krmApiHosts.create"
	hostPageSize   = 50
	maxHostName    = 24
)

// hostRegions are those in gcloud's help.
const hostRegions = "us-central1 us-east1 us-east4 us-east5 us-west2 northamerica-northeast1 northamerica-northeast2 " +
	"europe-north1 europe-west1 europe-west3 europe-west6 australia-southeast1 australia-southeast2 " +
	"asia-northeast1 asia-northeast2 asia-southeast1"

// controllerRoutes serves Config Controller's API.
func controllerRoutes() []route {
	add := func(pattern, name string, handle handler) route {
		return route{
			pattern: strings.Replace(pattern, " ", " "+hostService+"/v1/projects/{project}/locations/{location}", 1),
			name:    name, permission: hostService + "." + name,
			handle: func(c *Cloud, call *call) (any, error) {
				location := call.vars["location"]
				everywhere := location == "-" && strings.HasSuffix(name, ".list")
				served := everywhere || slices.Contains(strings.Fields(hostRegions), location)
				if call.project == nil || !served {
					return nil, forbidden("Location %s is not found or access is unauthorized.", location)
				}
				return handle(c, call)
			},
		}
	}
	return []route{
		add("POST /krmApiHosts", createHostCall, (*Cloud).createHost),
		add("GET /krmApiHosts", "krmApiHosts.list", (*Cloud).listHosts),
		add("GET /krmApiHosts/{name}", "krmApiHosts.get", (*Cloud).getHost),
		add("DELETE /krmApiHosts/{name}", "krmApiHosts.delete", (*Cloud).deleteHost),
		add("GET /operations", "operations.list", (*Cloud).listHostOperations),
		add("GET /operations/{name}", "operations.get", (*Cloud).getHostOperation),
	}
}

func (c *call) hostID() hostID {
	return hostID{c.project.ID, c.vars["location"], cmp.Or(c.vars["name"], c.Query.Get("krmApiHostId"))}
}

func (c *Cloud) getHost(call *call) (any, error) {
	h := c.world.host(call.hostID(), call.now)
	if h == nil {
		return nil, notFound("Resource '%s' was not found", call.hostID().path())
	}
	return h.view(call.now), nil
}

func (c *Cloud) getHostOperation(call *call) (any, error) {
	path := call.hostID().parent() + "/operations/" + call.vars["name"]
	op := recordAt[hostOperation](c.world, path)
	if op == nil || !op.visibleAt(call.now) {
		return nil, notFound("Resource '%s' was not found", path)
	}
	return op.view(call.now), nil
}

func (c *Cloud) listHosts(call *call) (any, error) {
	hosts := recordsOf[host](c.world, call.project.ID, call.vars["location"], "krmApiHosts")
	hosts = slices.DeleteFunc(hosts, func(h *host) bool { return !h.existsAt(call.now) })
	return controllerPage(call, "krmApiHosts", hosts, func(h *host) hostResource { return h.view(call.now) })
}

func (c *Cloud) listHostOperations(call *call) (any, error) {
	ops := recordsOf[hostOperation](c.world, call.project.ID, call.vars["location"], "operations")
	ops = slices.DeleteFunc(ops, func(op *hostOperation) bool { return !op.visibleAt(call.now) })
	return controllerPage(call, "operations", ops, func(op *hostOperation) document { return op.view(call.now) })
}

func controllerPage[S, T any](call *call, field string, items []S, view func(S) T) (any, error) {
	query, err := parseListQuery(call)
	if err != nil {
		return nil, err
	}
	query.size, err = strconv.Atoi(cmp.Or(call.Query.Get("pageSize"), "0"))
	if err != nil || query.size < 0 {
		return nil, invalid("Invalid value for field 'pageSize'.")
	}
	query.size = min(cmp.Or(query.size, hostPageSize), hostPageSize)
	reply := document{}
	page, next := pageOf(query, items, view)
	if len(page) > 0 {
		reply[field] = page
	}
	if next != "" {
		reply["nextPageToken"] = next
	}
	return reply, nil
}

// repeated returns the operation of an earlier request with the call's request id, or nil.
func (c *Cloud) repeated(call *call) *hostOperation {
	if id := call.Query.Get("requestId"); id != "" {
		for _, op := range recordsOf[hostOperation](c.world, call.project.ID, call.vars["location"], "operations") {
			if op.RequestID == id && call.now.Sub(op.Start) < c.wall(requestIDTime) {
				return op
			}
		}
	}
	return nil
}

// startHostOperation puts op and the instance as it leaves it in the world.
func (c *Cloud) startHostOperation(call *call, op *hostOperation, h *host, o Outcome) document {
	serial := c.world.nextSerial()
	op.hostID, op.RequestID, op.Start = h.hostID, call.Query.Get("requestId"), call.now
	op.ID = fmt.Sprintf("operation-%d-%s", call.now.UnixMilli(), digest(13, serial, h.path()))
	if o.Unrecorded {
		op.Hidden = op.Start
	} else if o.Expires {
		op.Hidden = op.End
	}
	c.world.keepRecord(h.path(), h)
	c.world.keepRecord(op.path(), op)
	return op.view(call.now)
}

func (c *Cloud) createHost(call *call) (any, error) {
	if op := c.repeated(call); op != nil {
		return op.view(call.now), nil
	}
	h, p := &host{hostID: call.hostID()}, call.project
	body := json.NewDecoder(bytes.NewReader(call.Body))
	body.DisallowUnknownFields()
	if err := body.Decode(&h.Resource); err != nil {
		return nil, invalid("Invalid JSON payload received. %v", err)
	}
	config := h.Resource.ManagementConfig
	switch {
	case len(h.Name) > maxHostName:
		return nil, invalid("krm_api_host_id must be at most %d characters.", maxHostName)
	case (config.Full == nil) == (config.Standard == nil):
		return nil, invalid("management_config must hold one of full_management_config and standard_management_config.")
	case c.world.host(h.hostID, call.now) != nil:
		return nil, alreadyExists("Resource '%s' already exists", h.path())
	case slices.Contains(p.DisabledServices, "container.googleapis.com"):
		return nil, serviceDisabled(p, "container.googleapis.com")
	case !p.allowsLocation(h.Location):
		return nil, precondition("%q violates constraint \"constraints/gcp.resourceLocations\" on the resource %q.", h.Location, h.path())
	}
	record, err := c.world.buildCluster(p, h.Location, h.clusterRequest(), call.now)
	if err != nil {
		return nil, err
	}
	if record.autopilot() {
		record.Nodes[defaultPool].resize(1)
	}
	failure, err := c.world.admit(record, nil, "")
	if err != nil {
		return nil, err
	}

	// Whatever its version, this cluster peers with Google's network.
	o := c.outcomeOf(call, cmp.Or(failure, p.peeringOutcome(h.Location)))
	takes := cmp.Or(o.Takes, createHostTime)
	op := &hostOperation{End: call.now.Add(c.wall(takes))}
	building := Outcome{Takes: min(createAutopilotTime, takes/2)}
	if o.Message != "" || o.VMError != nil {
		op.Error = hostFailure(h.hostID, o.Message)
	}
	if leaves := o.leaves(); leaves == Broken || leaves == Nothing {
		// The cluster fails first, and the rest of the time goes on cleaning up.
		building = o
		building.Leaves, building.Takes, building.After = Broken, takes*4/5, takes/6
		building.Unrecorded, building.Expires, building.ThenBusy = false, false, 0
		h.Gone = op.End
	}
	clusterCreate := c.start(&operation{Type: createClusterOp, Outcome: building}, record, 0, call.now)
	h.Built, h.Created = clusterCreate.End, op.End
	op.Response = new(h.view(op.End))
	return c.startHostOperation(call, op, h, o), nil
}

// clusterRequest returns the private cluster that the service builds for an instance.
func (h *host) clusterRequest() document {
	config := h.Resource.ManagementConfig
	m := cmp.Or(config.Full, config.Standard)
	request := document{"name": h.cluster().Name}
	for path, value := range map[string]string{
		"network": m.Network, "subnetwork": m.Subnet,
		"privateClusterConfig.masterIpv4CidrBlock":      m.MasterIpv4CidrBlock,
		"ipAllocationPolicy.clusterSecondaryRangeName":  m.ClusterNamedRange,
		"ipAllocationPolicy.servicesSecondaryRangeName": m.ServicesNamedRange,
		"ipAllocationPolicy.clusterIpv4CidrBlock":       m.ClusterCidrBlock,
		"ipAllocationPolicy.servicesIpv4CidrBlock":      m.ServicesCidrBlock,
	} {
		if value != "" {
			request.set(path, value)
		}
	}
	request.set("ipAllocationPolicy.useIpAliases", true)
	request.set("privateClusterConfig.enablePrivateNodes", true)
	if h.Resource.UsePrivateEndpoint {
		request.set("privateClusterConfig.enablePrivateEndpoint", true)
		request.set("masterAuthorizedNetworksConfig.enabled", true)
	}
	if config.Full != nil {
		request.set("autopilot.enabled", true)
	} else {
		request.set("initialNodeCount", int64(1))
		request.set("nodeConfig.machineType", "e2-standard-4")
	}
	return request
}

func (c *Cloud) deleteHost(call *call) (any, error) {
	if op := c.repeated(call); op != nil {
		return op.view(call.now), nil
	}
	h := c.world.host(call.hostID(), call.now)
	if h == nil {
		return nil, notFound("Resource '%s' was not found", call.hostID().path())
	}
	if state := h.view(call.now).State; state != running {
		return nil, precondition("Resource '%s' is %s and cannot be deleted now.", h.path(), state)
	}
	record := call.project.clusters[h.cluster().key()]
	if record != nil {
		if err := call.project.checkIdle(record, ""); err != nil {
			return nil, err
		}
	}
	o := c.outcomeOf(call, nil)
	takes := cmp.Or(o.Takes, deleteHostTime)
	op := &hostOperation{Delete: true, End: call.now.Add(c.wall(takes)), Error: o.Message}
	if o.leaves() != Broken {
		h.Deleting, h.Gone = true, op.End
		if record != nil {
			c.start(&operation{Type: deleteClusterOp}, clone(record), min(deleteClusterTime, takes), call.now)
		}
	}
	return c.startHostOperation(call, op, h, o), nil
}
