package sim

import (
	"encoding/json"
	"maps"
	"slices"

	"google.golang.org/api/compute/v1"
)

// connectivityRoutes list what can lead out of a network without a route of its own:
// routers, and Network Connectivity Center spokes.
func connectivityRoutes() []route {
	return []route{
		{
			pattern: "GET " + computePath + "/aggregated/routers",
			name:    "routers.aggregatedList", permission: "compute.routers.list", handle: (*Cloud).aggregateRouters,
		},
		{
			pattern: "GET networkconnectivity/v1/projects/{project}/locations/{location}/spokes",
			name:    "spokes.list", permission: "networkconnectivity.spokes.list", handle: (*Cloud).listSpokes,
		},
	}
}

func (c *Cloud) aggregateRouters(call *call) (any, error) {
	var all []*compute.Router
	for _, region := range slices.Sorted(maps.Keys(zonesByRegion())) {
		call.vars["region"] = region
		all = append(all, c.routers(call)...)
	}
	return aggregate(all, "", "routers", func(r *compute.Router) string { return "regions/" + lastSegment(r.Region) }), nil
}

func (c *Cloud) listSpokes(call *call) (any, error) {
	return struct {
		Spokes []*json.RawMessage `json:"spokes,omitempty"`
	}{resourcesIn[json.RawMessage](call.project.Project, "locations/"+call.vars["location"], "spokes")}, nil
}
