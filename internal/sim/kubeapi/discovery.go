package kubeapi

import (
	"net/http"
	"slices"
	"strings"
)

// discovery answers at the paths that tell clients what is served.
func (c *Cluster) discovery(path string) reply {
	switch path {
	case "/version":
		parts := append(strings.Split(c.Version, "."), "")
		return success(fields{"major": parts[0], "minor": parts[1], "gitVersion": "v" + c.Version})
	case "/api":
		return success(fields{"kind": "APIVersions", "versions": []string{"v1"}})
	case "/apis":
		return success(fields{"kind": "APIGroupList", "apiVersion": "v1", "groups": groups()})
	}
	inGroup := slices.DeleteFunc(resources(), func(res resource) bool { return res.root() != path })
	if len(inGroup) == 0 {
		return failure(http.StatusNotFound, "the server could not find the requested resource")
	}
	var served []fields
	for _, res := range inGroup {
		served = append(served, fields{
			"name": res.plural, "singularName": strings.ToLower(res.kind), "kind": res.kind,
			"namespaced": res.namespaced, "shortNames": strings.Fields(res.short), "verbs": []string{"get", "list", "watch"},
		})
		if res.kind == podResource.kind {
			served = append(served, fields{
				"name": "pods/eviction", "group": "policy", "version": "v1", "kind": "Eviction", "namespaced": true, "verbs": []string{"create"},
			})
		}
	}
	return success(fields{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": inGroup[0].groupVersion, "resources": served})
}

// groups describes every API group but the core one.
func groups() []fields {
	var all []fields
	firstOfEach := slices.CompactFunc(resources(), func(a, b resource) bool { return a.groupVersion == b.groupVersion })
	for _, res := range firstOfEach {
		if group, version, named := strings.Cut(res.groupVersion, "/"); named {
			only := fields{"groupVersion": res.groupVersion, "version": version}
			all = append(all, fields{"name": group, "versions": []fields{only}, "preferredVersion": only})
		}
	}
	return all
}
