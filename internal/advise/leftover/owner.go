package leftover

import (
	"slices"
)

// fate is what became of the cluster that a family belongs to.
type fate int

const (
	// untied means that nothing says which cluster it was.
	untied fate = iota
	// alive means that the cluster exists, or may.
	alive
	// deleted means that a complete list of clusters lacks it.
	deleted
)

// owner is the cluster of a family.
type owner struct {
	fate fate
	// name is the deleted cluster's name, or "" if no resource gives it.
	name string
}

// deletedCluster is a cluster that was seen before its deletion.
type deletedCluster struct {
	name  string
	marks []mark
}

// judge decides whose each family is. It is pure.
type judge struct {
	live      []*liveCluster
	liveMarks map[mark]bool
	// seenBefore gives the names of clusters that were seen before their deletion.
	seenBefore map[mark]string
	owners     map[*family]owner
}

func newJudge(live []*liveCluster, gone []deletedCluster) *judge {
	j := &judge{live: live, liveMarks: map[mark]bool{}, seenBefore: map[mark]string{}, owners: map[*family]owner{}}
	for _, c := range live {
		for _, m := range c.marks() {
			j.liveMarks[m] = true
		}
	}
	for _, c := range gone {
		for _, m := range c.marks {
			j.seenBefore[m] = c.name
		}
	}
	return j
}

// ownerOf returns the family's owner, which it works out once.
func (j *judge) ownerOf(f *family) owner {
	found, known := j.owners[f]
	if !known {
		found = j.decide(f)
		j.owners[f] = found
	}
	return found
}

// decide applies the rules. Any sign of life outweighs every sign of deletion.
func (j *judge) decide(f *family) owner {
	refs := f.clusterRefs()
	switch {
	case slices.ContainsFunc(f.marks, func(m mark) bool { return j.liveMarks[m] }):
		return owner{fate: alive}
	case slices.ContainsFunc(refs, j.mayBeLive):
		return owner{fate: alive}
	case len(refs) > 0:
		return owner{fate: deleted, name: j.nameOf(f, refs)}
	case slices.ContainsFunc(f.members, func(m *member) bool { return m.hasMembers() }):
		return owner{fate: alive}
	case j.nameOf(f, nil) != "":
		return owner{fate: deleted, name: j.nameOf(f, nil)}
	case j.servesOnlyDeletedNodes(f), j.namesNoLiveNamespace(f):
		return owner{fate: deleted}
	}
	return owner{fate: untied}
}

func (j *judge) mayBeLive(ref clusterRef) bool {
	return slices.ContainsFunc(j.live, func(c *liveCluster) bool { return c.mayBe(ref) })
}

// nameOf returns the name of a deleted cluster. A network tag may cut it short, so the longest counts.
func (j *judge) nameOf(f *family, refs []clusterRef) string {
	for _, m := range f.marks {
		if name := j.seenBefore[m]; name != "" {
			return name
		}
	}
	longest := ""
	for _, ref := range refs {
		if len(ref.name) > len(longest) {
			longest = ref.name
		}
	}
	return longest
}

// servesOnlyDeletedNodes reports whether the family's target pools list GKE nodes
// whose names no live cluster could have given.
func (j *judge) servesOnlyDeletedNodes(f *family) bool {
	nodes := f.nodeNames()
	mayBeLive := func(node string) bool {
		return slices.ContainsFunc(j.live, func(c *liveCluster) bool { return c.mayHaveNode(node) })
	}
	return len(nodes) > 0 && !slices.ContainsFunc(nodes, mayBeLive)
}

// namesNoLiveNamespace reports whether the family names its cluster's kube-system
// namespace, and every live cluster on its network has told us of a different one.
func (j *judge) namesNoLiveNamespace(f *family) bool {
	i := slices.IndexFunc(f.members, func(m *member) bool { return m.hasNamespaceUID })
	if i < 0 {
		return false
	}
	network := f.members[i].Network
	return !slices.ContainsFunc(j.live, func(c *liveCluster) bool { return c.contents == nil && c.mayBeOn(network) })
}
