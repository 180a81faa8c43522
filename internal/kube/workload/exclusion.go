package workload

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// An Exclusion keeps the pod that declares it apart from the pods that it selects.
// It is a term of required anti-affinity, or a host port. The pods of one Facts
// that declare the same one share it.
type Exclusion struct {
	// TopologyKey is the node label whose value such pods may not share.
	TopologyKey string
	// HostPort is such as "80/TCP", and "" for anti-affinity. A port selects the pods that declare it.
	HostPort string

	namespaces []string
	selector   labels.Selector
}

// AntiAffinity returns the exclusion for a term of a pod in a namespace.
func AntiAffinity(namespace string, term corev1.PodAffinityTerm) *Exclusion {
	namespaces := term.Namespaces
	switch among := term.NamespaceSelector; {
	case among == nil && len(namespaces) == 0:
		namespaces = []string{namespace}
	case among != nil && selectorOf(among).Empty():
		namespaces = []string{anyNamespace}
	}
	// Namespaces' labels are not read, so any other selector of namespaces adds none.
	return &Exclusion{TopologyKey: term.TopologyKey, namespaces: namespaces, selector: selectorOf(term.LabelSelector)}
}

// HostPort returns the exclusion for a port that a pod binds on all its node's addresses.
func HostPort(port int32, protocol corev1.Protocol) *Exclusion {
	return &Exclusion{TopologyKey: corev1.LabelHostname, HostPort: fmt.Sprintf("%d/%s", port, cmp.Or(protocol, corev1.ProtocolTCP))}
}

// exclusions returns what keeps the pod apart from others.
func (o *podObject) exclusions() []*Exclusion {
	var all []*Exclusion
	for _, term := range o.Spec.Affinity.AwayFromPods.Required {
		// A term without a selector selects no pod.
		if term.LabelSelector != nil {
			all = append(all, AntiAffinity(o.Metadata.Namespace, term))
		}
	}
	for _, c := range o.Spec.Containers {
		for _, port := range c.Ports {
			onAllAddresses := port.HostIP == "" || port.HostIP == "0.0.0.0"
			if port.HostPort != 0 && onAllAddresses {
				all = append(all, HostPort(port.HostPort, port.Protocol))
			}
		}
	}
	return all
}

// sharedExclusions gives all pods that declare the same exclusion the same *Exclusion.
type sharedExclusions map[string]*Exclusion

func (shared sharedExclusions) share(pod *Pod) {
	for i, e := range pod.Exclusions {
		key := fmt.Sprint(e.TopologyKey, " ", e.HostPort, e.namespaces, e.selector)
		if shared[key] == nil {
			shared[key] = e
		}
		pod.Exclusions[i] = shared[key]
	}
}

// ExclusionsSelecting returns, for each pod that some exclusion among the pods selects, all that do.
func ExclusionsSelecting(pods []*Pod) map[*Pod][]*Exclusion {
	index := selectorIndex[*Exclusion]{}
	filed := map[*Exclusion]bool{}
	for _, pod := range pods {
		for _, e := range pod.Exclusions {
			if filed[e] {
				continue
			}
			filed[e] = true
			for _, namespace := range e.namespaces {
				index.add(namespace, e.selector, e)
			}
		}
	}
	if len(filed) == 0 {
		return nil
	}
	selected := map[*Pod][]*Exclusion{}
	for _, pod := range pods {
		ports := slices.DeleteFunc(slices.Clone(pod.Exclusions), func(e *Exclusion) bool { return e.HostPort == "" })
		if all := slices.Concat(ports, index.matching(pod.Namespace, pod.Labels), index.matching(anyNamespace, pod.Labels)); len(all) > 0 {
			selected[pod] = all
		}
	}
	return selected
}
