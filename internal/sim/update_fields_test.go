package sim

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/api/container/v1"
)

var fieldKeys = sync.OnceValue(func() []string {
	v1, _ := schemas()
	return slices.Sorted(maps.Keys(v1))
})

// sample makes up a value of a kind, with the fields that pick picks.
func sample(kind string, pick func() bool) any {
	v1, _ := schemas()
	switch {
	case strings.HasPrefix(kind, "[]"):
		return []any{sample(kind[2:], pick)}
	case strings.HasPrefix(kind, "map:"):
		return document{"key": sample(kind[4:], pick)}
	case strings.HasPrefix(kind, "enum:"):
		return kind[strings.LastIndexAny(kind, ":,")+1:]
	}
	if value, ok := map[string]any{"string": "text", "boolean": true, "int32": 42, "int64": "42", "number": 0.5, "duration": "42s", "datetime": "2030-01-01T00:00:00Z"}[kind]; ok {
		return value
	}
	message := document{}
	for _, key := range fieldKeys() {
		if name, ok := strings.CutPrefix(key, kind+"."); ok && !v1[key].readOnly && pick() {
			message[name] = sample(v1[key].kind, pick)
		}
	}
	return message
}

// TestEveryFieldOfAnUpdateTakesEffect fails when the API gains a field that neither rule nor exception places.
func TestEveryFieldOfAnUpdateTakesEffect(t *testing.T) {
	// These have to make sense, or to differ from a default that the sample equals.
	values := map[string]any{
		"desiredControlPlaneEndpointsConfig":    document{"ipEndpointsConfig": document{"globalAccess": true}},
		"desiredMasterAuthorizedNetworksConfig": document{"enabled": true},
		"desiredWorkloadIdentityConfig":         document{},
		"desiredMasterVersion":                  "1.36",
		"desiredNodeVersion":                    "1.34",
		"desiredImageType":                      "ubuntu_containerd",
		"desiredLocations":                      []string{"us-central1-a", "us-central1-b"},
		"desiredNodePoolAutoscaling":            document{"enabled": true, "maxNodeCount": 3},
		"desiredShieldedNodes":                  document{},
		"desiredRbacBindingConfig":              document{"enableInsecureBindingSystemAuthenticated": false},
		"desiredPodAutoscaling":                 document{"hpaProfile": "NONE"},
		"desiredAnonymousAuthenticationConfig":  document{"mode": "ENABLED"},
		"additionalPodRangesConfig":             document{"podRangeNames": []string{"more"}},
		"nodeVersion":                           "1.34",
		"imageType":                             "ubuntu_containerd",
		"locations":                             []string{"us-central1-b"},
		"workloadMetadataConfig":                document{"mode": "GCE_METADATA"},
	}
	v1, _ := schemas()
	for _, key := range fieldKeys() {
		message, name, _ := strings.Cut(key, ".")
		value, ok := values[name]
		if !ok && (message == "ClusterUpdate" || message == "UpdateNodePoolRequest") {
			value = sample(v1[key].kind, func() bool { return true })
		}
		path, body := "", document{name: value}
		switch {
		case message == "ClusterUpdate" && len(clusterUpdateFields(body)) > 0:
			body = document{"update": body}
		case message == "UpdateNodePoolRequest" && len(poolUpdateFields(body)) > 0 && name != "nodeConfigUpdateMode":
			path = "/nodePools/default-pool"
		default:
			continue
		}
		t.Run(name, func(t *testing.T) {
			cloud, _ := New(Options{Scenario: "lenient"})
			if err := cloud.Seed("p", "us-central1-a", &container.Cluster{Name: "c", WorkloadIdentityConfig: &container.WorkloadIdentityConfig{WorkloadPool: "p.svc.id.goog"}}); err != nil {
				t.Fatal(err)
			}
			cloud.EditCluster("c", func(c *container.Cluster) {
				c.IpAllocationPolicy.AdditionalPodRangesConfig = &container.AdditionalPodRangesConfig{PodRangeNames: []string{"text"}}
			})
			before, reply := encode(cloud.Cluster("c")), httptest.NewRecorder()
			cloud.ServeHTTP(reply, httptest.NewRequest(http.MethodPut, "/container/v1/projects/p/locations/us-central1-a/clusters/c"+path, bytes.NewReader(encode(body))))
			if reply.Code != http.StatusOK {
				t.Fatal(reply.Body)
			}
			if cloud.Finish(); bytes.Equal(before, encode(cloud.Cluster("c"))) {
				t.Errorf("%s changed nothing", encode(body))
			}
		})
	}
}

// A request that fits the schema may be refused, but must not panic, then or when its operation ends.
func TestAnyWellFormedRequestIsAnswered(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	accepted := 0
	for range 60 {
		cloud, _ := New(Options{Scenario: "lenient"})
		if err := cloud.Seed("p", "us-central1", &container.Cluster{Name: "c"}); err != nil {
			t.Fatal(err)
		}
		for _, r := range gkeRoutes() {
			method, path, _ := strings.Cut(r.pattern, " ")
			if r.schema == "" || strings.Contains(path, "/zones/") {
				continue
			}
			asked := 0
			body := asDocument(sample(r.schema, func() bool { asked++; return asked == 1 || random.IntN(8) == 0 }))
			switch r.name {
			case createClusterCall:
				body.set("cluster.name", "new")
				body.set("cluster.initialNodeCount", 1)
			case createPoolCall:
				body = document{"nodePool": sample("NodePool", func() bool { return random.IntN(4) == 0 })}
				body.set("nodePool.name", "new")
			}
			path = strings.NewReplacer("{version}", "v1", "{project}", "p", "{location}", "us-central1", "{cluster}", "c", "{pool}", defaultPool, "{operation}", "o").Replace(path)
			reply := httptest.NewRecorder()
			if cloud.ServeHTTP(reply, httptest.NewRequest(method, "/"+path, bytes.NewReader(encode(body)))); reply.Code == http.StatusOK {
				accepted++
			} else if reply.Code >= http.StatusInternalServerError {
				t.Errorf("%s %s: %s", path, encode(body), reply.Body)
			}
			cloud.Finish()
		}
		cloud.Clusters()
	}
	if accepted < 200 {
		t.Errorf("only %d requests were accepted, so little was tried", accepted)
	}
}
