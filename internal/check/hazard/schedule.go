package hazard

import (
	"cmp"
	"slices"

	"slipway/internal/kube/workload"
)

// This file finds a node for each pod that has to move, as the scheduler and
// the autoscaler would at best. What does not fit here does not fit there.

// A lack is what keeps a pod from running anywhere.
type lack int

const (
	// noAllowedNode means that no node has the labels and taints that the pod needs.
	noAllowedNode lack = iota
	// noNodeByDisk means that such nodes exist, but none can attach the pod's disk.
	noNodeByDisk
	// noRoom means that all the nodes that would do are full, or that none is left.
	noRoom
)

// A misfit is a pod that a layout has no place for.
type misfit struct {
	pod  *workload.Pod
	lack lack
}

// demand is all that decides which groups a pod may run in.
type demand struct {
	placement, disk *workload.Placement
}

// choices is the groups that meet a demand.
type choices struct {
	groups []*group
	// allowed is true if some group would do but for the disk.
	allowed bool
}

// A scheduler places pods in one layout.
type scheduler struct {
	*layout
	known map[demand]choices
	// full counts the first hosts of a group that have turned a kind of pod away.
	// Hosts only fill up, so none of them need be tried for that kind again.
	full map[attempt]int
}

type attempt struct {
	group    *group
	requests workload.Resources
	// namespace and owner are set if exclusions bind the pod. The pods of one owner have one template.
	namespace string
	owner     workload.Owner
}

// misfits returns the user's pods that the layout has no place for.
func (l *layout) misfits() []misfit {
	s := &scheduler{layout: l, known: map[demand]choices{}, full: map[attempt]int{}}
	var misfits []misfit
	for _, pod := range s.hardestFirst(s.moveToReplacements()) {
		choices := s.choicesFor(pod)
		switch {
		case len(choices.groups) == 0:
			misfits = append(misfits, misfit{pod, s.whyNoChoice(choices)})
		case !s.place(pod, choices.groups):
			misfits = append(misfits, misfit{pod, noRoom})
		}
	}
	// A pod may go on running where labels or taints change, but must have a node to restart on.
	for _, node := range l.relabelled {
		for _, pod := range l.podsOn[node.Name] {
			if s.needsNewNode(pod) && !s.choicesFor(pod).allowed {
				misfits = append(misfits, misfit{pod, noAllowedNode})
			}
		}
	}
	return misfits
}

// needsNewNode reports whether a pod that leaves its node is followed by one
// that the scheduler is free to place.
func (s *scheduler) needsNewNode(pod *workload.Pod) bool {
	pinned := slices.ContainsFunc(s.disksOf(pod), (*workload.Disk).OnNode)
	return pod.Moves() && !pod.Bare() && !pod.System() && !pinned
}

func (s *scheduler) whyNoChoice(choices choices) lack {
	switch {
	case choices.allowed:
		return noNodeByDisk
	case slices.ContainsFunc(s.groups, (*group).exists):
		return noAllowedNode
	}
	return noRoom
}

// moveToReplacements moves the pods of each replaced node to the node that replaces it,
// as far as they fit, and returns the others. Placing them one by one packs less
// tightly, and could find no room in a pool of the same size as before.
func (s *scheduler) moveToReplacements() (unplaced []*workload.Pod) {
	for _, node := range s.gone {
		replacement := s.replacements[node]
		for _, pod := range s.podsOn[node.Name] {
			switch {
			case !s.needsNewNode(pod):
			case replacement != nil && slices.Contains(s.choicesFor(pod).groups, replacement.group) && s.fits(pod, replacement):
				s.take(pod, replacement)
			default:
				unplaced = append(unplaced, pod)
			}
		}
	}
	return unplaced
}

// hardestFirst orders pods so that those with few choices, and then the large ones, pick first.
func (s *scheduler) hardestFirst(pods []*workload.Pod) []*workload.Pod {
	choiceCount := make(map[*workload.Pod]int, len(pods))
	for _, pod := range pods {
		choiceCount[pod] = len(s.choicesFor(pod).groups)
	}
	slices.SortStableFunc(pods, func(a, b *workload.Pod) int {
		return cmp.Or(
			cmp.Compare(choiceCount[a], choiceCount[b]),
			cmp.Compare(b.Requests.GPUs, a.Requests.GPUs),
			cmp.Compare(b.Requests.MilliCPU, a.Requests.MilliCPU),
			cmp.Compare(b.Requests.Memory, a.Requests.Memory))
	})
	return pods
}

func (s *scheduler) choicesFor(pod *workload.Pod) choices {
	wanted := demand{pod.Placement, s.diskPlacement(pod)}
	found, known := s.known[wanted]
	if known {
		return found
	}
	for _, group := range s.groups {
		if !group.exists() || !group.allows(wanted.placement) {
			continue
		}
		found.allowed = true
		if group.selectedBy(wanted.disk) {
			found.groups = append(found.groups, group)
		}
	}
	s.known[wanted] = found
	return found
}

// place puts a pod on the first node that has room, or else on one that the
// autoscaler could add. It reports whether there was any.
func (s *scheduler) place(pod *workload.Pod, groups []*group) bool {
	for _, group := range groups {
		kind := attempt{group: group, requests: pod.Requests}
		if s.isExclusive(pod) {
			kind.namespace, kind.owner = pod.Namespace, pod.Owner
		}
		next := s.full[kind]
		for next < len(group.hosts) && !s.fits(pod, group.hosts[next]) {
			next++
		}
		s.full[kind] = next
		if next < len(group.hosts) {
			s.take(pod, group.hosts[next])
			return true
		}
	}
	for _, group := range groups {
		if *group.spare > 0 && s.fits(pod, &host{group: group, free: group.emptyRoom}) {
			*group.spare--
			s.take(pod, group.addHost(group.emptyRoom))
			return true
		}
	}
	return false
}

// exists reports whether the group has a node, or can get one.
func (g *group) exists() bool { return len(g.hosts) > 0 || *g.spare > 0 }

func (g *group) allows(placement *workload.Placement) bool {
	_, repelled := placement.Untolerated(g.node)
	return !repelled && g.selectedBy(placement)
}

// selectedBy reports whether the group's nodes have the labels that placement asks for.
// If their labels are guessed, a missing label that GKE may add counts as present.
func (g *group) selectedBy(placement *workload.Placement) bool {
	if placement.Selects(g.node) {
		return true
	}
	return g.labelsGuessed && slices.ContainsFunc(placement.LabelKeys(), func(key string) bool {
		_, has := g.node.Labels[key]
		return !has && isAutomaticLabel(key) && !isDerivedLabel(key)
	})
}
