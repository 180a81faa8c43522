package hazard

import (
	"fmt"
	"strings"

	"slipway/internal/kube/workload"
)

// retiredRegistries lists where images no longer come from, with what to use instead.
var retiredRegistries = []struct{ prefix, successor string }{
	{"k8s.gcr.io/", "registry.k8s.io"},
	{"gcr.io/google-containers/", "registry.k8s.io"},
	{"gcr.io/google_containers/", "registry.k8s.io"},
	{"gcr.io/kubernetes-helm/", "ghcr.io/helm"},
	{"gcr.io/kubebuilder/", "a registry that still publishes it"},
	{"docker.pkg.github.com/", "ghcr.io"},
}

// unpullableImages finds images that may survive only in the cache of the nodes that go.
func unpullableImages(s *scene) []Hazard {
	pods := s.leaving
	for _, pool := range s.Pools {
		if pool.losesAllNodes() && pool.After != nil {
			pods = append(s.nodeAgentsOn(pool), pods...)
		}
	}
	var hazards []Hazard
	for _, pod := range pods {
		for _, image := range pod.Images {
			if message, fix := imageTrouble(image); message != "" && !pod.Bare() {
				hazards = append(hazards, pod.hazard(message, fix))
			}
		}
	}
	return hazards
}

// imageTrouble says why a new node may not get an image, or returns "".
func imageTrouble(image workload.Image) (message, fix string) {
	if image.NeverPulled {
		return fmt.Sprintf("its image %s has imagePullPolicy: Never, and a new node does not have it.", image.Name),
			"Push the image to a registry, and set imagePullPolicy: IfNotPresent."
	}
	for _, registry := range retiredRegistries {
		if strings.HasPrefix(image.Name, registry.prefix) {
			return fmt.Sprintf("a new node has to pull %s, and %s is frozen or gone.", image.Name, strings.TrimSuffix(registry.prefix, "/")),
				fmt.Sprintf("Take the image from %s before the nodes go.", registry.successor)
		}
	}
	return "", ""
}

// nodeAgentsOn returns one pod of each of the user's DaemonSets on a pool.
func (s *scene) nodeAgentsOn(pool *PoolChange) []leaver {
	var agents []leaver
	seen := map[workload.Workload]bool{}
	for _, pod := range s.userPodsOn(pool.Live.Name) {
		if pod.Owner.Kind == "DaemonSet" && !seen[pod.Workload()] {
			seen[pod.Workload()] = true
			agents = append(agents, leaver{Pod: pod, node: s.nodes[pod.Node], pool: pool})
		}
	}
	return agents
}
