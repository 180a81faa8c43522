package spec

import (
	"cmp"
	"strings"
)

// ID identifies a cluster, or one of its pools. A part that is unknown is "".
type ID struct {
	Project  string `json:"project"`
	Location string `json:"location"`
	Cluster  string `json:"cluster"`
	// Pool is "" for the cluster itself.
	Pool string `json:"pool,omitempty"`
}

// WithPool returns the ID of a pool of the same cluster, or with "" of the cluster.
func (id ID) WithPool(name string) ID {
	id.Pool = name
	return id
}

// ClusterID returns the ID of a pool's cluster. For a cluster it returns id itself.
func (id ID) ClusterID() ID { return id.WithPool("") }

// Complete reports whether the cluster's project, location and name are all known.
func (id ID) Complete() bool { return id.Project != "" && id.Location != "" && id.Cluster != "" }

// Parent returns projects/P/locations/L.
func (id ID) Parent() string { return "projects/" + id.Project + "/locations/" + id.Location }

// Path returns the name that the GKE API knows the cluster or pool by.
func (id ID) Path() string {
	path := id.Parent() + "/clusters/" + id.Cluster
	if id.Pool != "" {
		path += "/nodePools/" + id.Pool
	}
	return path
}

// Name returns "cluster" or "cluster/pool".
func (id ID) Name() string {
	if id.Pool != "" {
		return id.Cluster + "/" + id.Pool
	}
	return id.Cluster
}

// ParseID reads the ID in a resource name, selfLink or targetLink. The project
// may be a number.
func ParseID(link string) (ID, bool) {
	// The path is PROJECT/locations/LOCATION/clusters/CLUSTER, and for a pool goes on /nodePools/POOL.
	_, path, _ := strings.Cut(link, "projects/")
	steps := strings.Split(path, "/")
	if len(steps) < 5 || steps[3] != "clusters" {
		return ID{}, false
	}
	id := ID{Project: steps[0], Location: steps[2], Cluster: steps[4]}
	if len(steps) >= 7 && steps[5] == "nodePools" {
		id.Pool = steps[6]
	}
	return id, true
}

// StoredID returns the ID of a cluster or pool in Terraform's state. attribute
// returns one of its attributes, or "".
func StoredID(resourceType string, attribute func(name string) string) ID {
	if id, ok := ParseID(attribute("id")); ok {
		return id
	}
	// Before version 3 of the provider, an id was not a path.
	location := cmp.Or(attribute("location"), attribute("zone"), attribute("region"))
	id := ID{Project: attribute("project"), Location: location, Cluster: attribute("name")}
	if resourceType == PoolType {
		id.Cluster, id.Pool = attribute("cluster"), id.Cluster
	}
	return id
}

// IsZone reports whether location has the form of a zone and not of a region.
func IsZone(location string) bool { return strings.Count(location, "-") == 2 }

// Region returns the region of a zone or region.
func Region(location string) string {
	if IsZone(location) {
		return location[:strings.LastIndex(location, "-")]
	}
	return location
}
