package hazard

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"slipway/internal/kube/workload"
)

// This file keeps apart the pods that anti-affinity and host ports keep apart.

// A domain is the nodes that count as one place for an exclusion: a single host,
// or all that have one value of a label, such as a zone.
type domain struct {
	exclusion *workload.Exclusion
	host      *host
	value     string
}

// domainOf returns the domain of a host. A node that lacks the label is in none.
func (h *host) domainOf(e *workload.Exclusion) (d domain, exists bool) {
	if e.TopologyKey == corev1.LabelHostname {
		return domain{exclusion: e, host: h}, true
	}
	value, exists := h.group.node.Labels[e.TopologyKey]
	return domain{exclusion: e, value: value}, exists
}

// domains is a set of them.
type domains map[domain]bool

func (set domains) add(h *host, exclusions []*workload.Exclusion) {
	for _, e := range exclusions {
		if d, exists := h.domainOf(e); exists {
			set[d] = true
		}
	}
}

func (set domains) hasAny(h *host, exclusions []*workload.Exclusion) bool {
	return slices.ContainsFunc(exclusions, func(e *workload.Exclusion) bool {
		d, exists := h.domainOf(e)
		return exists && set[d]
	})
}

// fits reports whether a host has room for a pod, and no pod near it keeps that one away.
// An exclusion works both ways: neither the pod that declares it nor one that it selects may join the other.
func (l *layout) fits(pod *workload.Pod, h *host) bool {
	return pod.Requests.FitsIn(h.free) && !l.selected.hasAny(h, pod.Exclusions) && !l.declared.hasAny(h, l.selecting[pod])
}

// take puts a pod on a host.
func (l *layout) take(pod *workload.Pod, h *host) {
	h.free = h.free.Minus(pod.Requests)
	l.declared.add(h, pod.Exclusions)
	l.selected.add(h, l.selecting[pod])
}

// isExclusive reports whether a pod declares an exclusion, or is selected by one.
func (s *scene) isExclusive(pod *workload.Pod) bool {
	return len(pod.Exclusions)+len(s.selecting[pod]) > 0
}

// exclusionNeeds says what a pod needs of a node because of the exclusions that bind it.
func (s *scene) exclusionNeeds(pod *workload.Pod) []string {
	var needs []string
	for _, e := range slices.Concat(pod.Exclusions, s.selecting[pod]) {
		place := "a node"
		if slices.Contains(workload.ZoneLabels, e.TopologyKey) {
			place = "a zone"
		} else if e.TopologyKey != corev1.LabelHostname {
			place = "a value of " + e.TopologyKey
		}
		switch {
		case e.HostPort != "":
			needs = append(needs, "a node with host port "+e.HostPort+" free")
		case !slices.Contains(pod.Exclusions, e):
			needs = append(needs, place+" without a pod whose anti-affinity selects it")
		case slices.Contains(s.selecting[pod], e):
			needs = append(needs, place+" without another of its replicas")
		default:
			needs = append(needs, place+" without the pods that its anti-affinity selects")
		}
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}
