package leftover

import (
	"path"
	"slices"
	"strings"
)

// family is the resources that are known to be of one cluster, because they share
// a mark or use one another.
type family struct {
	members []*member
	marks   []mark
	// parent is the family that this one was merged into, or nil.
	parent *family
}

// member is a resource with its clues.
type member struct {
	*resource
	clues
	family *family
}

// root returns the family that stands for all that were merged with f.
func (f *family) root() *family {
	for f.parent != nil {
		f = f.parent
	}
	return f
}

// merge joins two families. The smaller goes into the larger, which keeps the work linear.
func merge(a, b *family) {
	a, b = a.root(), b.root()
	if a == b {
		return
	}
	if len(a.members)+len(a.marks) < len(b.members)+len(b.marks) {
		a, b = b, a
	}
	a.members, a.marks = append(a.members, b.members...), append(a.marks, b.marks...)
	b.members, b.marks, b.parent = nil, nil, a
}

// families sorts resources into families.
type families struct {
	byMark map[mark]*family
	byKey  map[key]*member
}

// tie records that the marks are all of one cluster, and returns their family.
func (fs families) tie(marks []mark) *family {
	tied := &family{}
	for _, m := range marks {
		if fs.byMark[m] == nil {
			fs.byMark[m] = &family{marks: []mark{m}}
		}
		merge(tied, fs.byMark[m])
	}
	return tied.root()
}

// add puts a resource in its family. What a person made ties nothing together,
// since a person's firewall rule may well cover several clusters.
func (fs families) add(r *resource) *member {
	m := &member{resource: r, clues: cluesOf(r), family: &family{}}
	if m.madeByCluster {
		m.family = fs.tie(m.marks)
	}
	m.family.members = append(m.family.members, m)
	return m
}

// sortIntoFamilies returns the inventory's resources, in order, each with its family.
// known holds sets of marks that are each known to be of one cluster.
func sortIntoFamilies(found inventory, known [][]mark) []*member {
	fs := families{byMark: map[mark]*family{}, byKey: map[key]*member{}}
	for _, marks := range known {
		fs.tie(marks)
	}
	for _, rule := range found.hostRules {
		fs.add(rule)
	}
	members := make([]*member, len(found.resources))
	for i, r := range found.resources {
		members[i] = fs.add(r)
		fs.byKey[r.key()] = members[i]
	}
	for _, m := range members {
		for _, used := range m.uses() {
			if other := fs.byKey[used]; other != nil && m.madeByCluster && other.madeByCluster {
				merge(m.family, other.family)
			}
		}
	}
	for _, m := range members {
		m.family = m.family.root()
	}
	return members
}

// clusterRefs returns the different ways in which the members name their cluster.
func (f *family) clusterRefs() []clusterRef {
	var refs []clusterRef
	for _, m := range f.members {
		for _, ref := range m.clusters {
			if !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// nodeNames returns the GKE nodes that the family's target pools send traffic to.
func (f *family) nodeNames() []string {
	var names []string
	for _, m := range f.members {
		for _, link := range m.Instances {
			if name := path.Base(link); strings.HasPrefix(name, "gke-") || strings.HasPrefix(name, "gk3-") {
				names = append(names, name)
			}
		}
	}
	return names
}
