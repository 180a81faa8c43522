package drain

import (
	"encoding/json"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/kube"
	"slipway/internal/kube/workload"
)

// The annotations that a drain leaves on a pool's nodes. They are a stored
// format: a later release must be able to finish or undo what this one began.
const (
	// cordonMark is on a node that we cordoned. A cordon without it is someone else's.
	cordonMark = "slipway/cordoned"
	// autoscalingMark holds the pool's autoscaling settings, as GKE's JSON, while they are turned off.
	autoscalingMark = "slipway/autoscaling"
	// readyMark holds how many ready pods each workload on the node had when the
	// drain began, as a JSON object whose keys are KIND/NAMESPACE/NAME.
	readyMark = "slipway/ready-before"
)

func hasMark(node *workload.Node, mark string) bool {
	_, has := node.Annotations[mark]
	return has
}

// readyCounts holds a number of ready pods for each workload.
type readyCounts map[workload.Workload]int

func (counts readyCounts) encode() string {
	byName := map[string]int{}
	for w, ready := range counts {
		byName[w.Kind+"/"+w.Namespace+"/"+w.Name] = ready
	}
	encoded, _ := json.Marshal(byName) // A map of numbers always encodes.
	return string(encoded)
}

// savedReadyCounts returns what a node's mark holds. A mark that is absent or damaged holds nothing.
func savedReadyCounts(node *workload.Node) readyCounts {
	var byName map[string]int
	_ = json.Unmarshal([]byte(node.Annotations[readyMark]), &byName)
	counts := readyCounts{}
	for name, ready := range byName {
		if parts := strings.SplitN(name, "/", 3); len(parts) == 3 {
			counts[workload.Workload{Kind: parts[0], Namespace: parts[1], Name: parts[2]}] = ready
		}
	}
	return counts
}

// savedAutoscaling returns the settings that any of the nodes holds, or nil.
func savedAutoscaling(nodes []*workload.Node) *container.NodePoolAutoscaling {
	for _, node := range nodes {
		var saved container.NodePoolAutoscaling
		if json.Unmarshal([]byte(node.Annotations[autoscalingMark]), &saved) == nil && saved.Enabled {
			return &saved
		}
	}
	return nil
}

// isPrepared reports whether a node is cordoned and marked, so that its pods may be evicted.
func isPrepared(node *workload.Node) bool { return node.Cordoned && hasMark(node, readyMark) }

// preparation returns the patch that cordons and marks a node, or nil if it needs
// none. autoscaling is the mark that the pool's other nodes have, or "". A node
// that has joined or been recreated gets it too, so that it outlives the others.
func preparation(node *workload.Node, counts readyCounts, autoscaling string) *kube.NodePatch {
	if isPrepared(node) {
		return nil
	}
	patch := &kube.NodePatch{Annotations: map[string]*string{}}
	if !hasMark(node, readyMark) {
		patch.Annotations[readyMark] = new(counts.encode())
	}
	if autoscaling != "" && !hasMark(node, autoscalingMark) {
		patch.Annotations[autoscalingMark] = &autoscaling
	}
	if !node.Cordoned {
		patch.Cordoned = new(true)
		patch.Annotations[cordonMark] = new("true")
	}
	return patch
}

// release returns the patch that undoes preparation, or nil if the node needs none.
func release(node *workload.Node) *kube.NodePatch {
	patch := &kube.NodePatch{Annotations: map[string]*string{cordonMark: nil, readyMark: nil}}
	switch {
	case hasMark(node, cordonMark):
		patch.Cordoned = new(false)
	case !hasMark(node, readyMark):
		return nil
	}
	return patch
}
