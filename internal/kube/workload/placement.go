package workload

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// Placement holds the rules that say which nodes a pod may run on. A nil
// Placement has no selector and tolerates nothing.
type Placement struct {
	required    nodeaffinity.RequiredNodeAffinity
	labelKeys   []string
	tolerations []corev1.Toleration
	// rules is the same text for placements that allow the same nodes.
	rules string
}

// NewPlacement returns the placement for a pod's nodeSelector, required node
// affinity and tolerations. Each may be nil.
func NewPlacement(selector map[string]string, affinity *corev1.NodeSelector, tolerations []corev1.Toleration) *Placement {
	keys := slices.Collect(maps.Keys(selector))
	rules := fmt.Sprintf("%q", selector)
	if affinity != nil {
		rules += affinity.String()
		for _, term := range affinity.NodeSelectorTerms {
			if len(term.MatchFields) > 0 {
				// A rule about the node's name tells nodes apart as their hostname does.
				keys = append(keys, corev1.LabelHostname)
			}
			for _, expression := range term.MatchExpressions {
				keys = append(keys, expression.Key)
			}
		}
	}
	for _, t := range tolerations {
		rules += fmt.Sprintf("(%q %s %q %s)", t.Key, t.Operator, t.Value, t.Effect)
	}
	slices.Sort(keys)
	required := &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: affinity}}
	return &Placement{
		required:    nodeaffinity.NewRequiredNodeAffinity(selector, required),
		labelKeys:   slices.Compact(keys),
		tolerations: tolerations,
		rules:       rules,
	}
}

// Allows reports whether the scheduler could put the pod on the node, going by
// labels and taints. It does not look at free room, a cordon or readiness.
func (p *Placement) Allows(node *Node) bool {
	_, repelled := p.Untolerated(node)
	return !repelled && p.Selects(node)
}

// Selects reports whether the node has the labels that the pod asks for.
func (p *Placement) Selects(node *Node) bool {
	if p == nil {
		return true
	}
	// The scheduler, too, takes a term that it cannot parse as no match.
	matches, _ := p.required.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}})
	return matches
}

// Untolerated returns a taint of the node that keeps the pod away.
func (p *Placement) Untolerated(node *Node) (corev1.Taint, bool) {
	for _, taint := range node.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !p.Tolerates(taint) {
			return taint, true
		}
	}
	return corev1.Taint{}, false
}

// ToleratesAll reports whether the pod tolerates each of some taints.
func (p *Placement) ToleratesAll(taints []corev1.Taint) bool {
	return !slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return !p.Tolerates(taint) })
}

// Tolerates reports whether the pod tolerates a taint.
func (p *Placement) Tolerates(taint corev1.Taint) bool {
	const withComparisons = true
	return p != nil && schedulinghelper.TolerationsTolerateTaint(klog.Logger{}, p.tolerations, &taint, withComparisons)
}

// LabelKeys returns the sorted keys of the node labels that the pod's rules read.
func (p *Placement) LabelKeys() []string {
	if p == nil {
		return nil
	}
	return p.labelKeys
}

// placements gives all that have the same rules the same *Placement. That saves
// memory, and lets a caller remember an answer by the pointer.
type placements map[string]*Placement

// get returns the first placement seen with the rules of p, which may be nil.
func (shared placements) get(p *Placement) *Placement {
	if p == nil {
		return nil
	}
	if shared[p.rules] == nil {
		shared[p.rules] = p
	}
	return shared[p.rules]
}
