package leftover

import (
	"context"
	"fmt"
	"path"
	"slices"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
)

// Item is one resource. Its text is safe to print.
type Item struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Location is a zone, a region or "global".
	Location string `json:"location"`
	// Cluster is the name of its cluster, or "" if no resource gives that.
	Cluster string `json:"cluster"`
	// Command removes it. Only a leftover has one.
	Command string `json:"command,omitempty"`
	SizeGB  int64  `json:"size_gb,omitempty"`
	// Blocks is the network or subnet that cannot be deleted before it.
	Blocks string `json:"blocks_network,omitempty"`
	// MadeFor is the Service, Ingress or claim that it was made for.
	MadeFor string `json:"made_for,omitempty"`
	// Doubt says why it is not listed as a leftover.
	Doubt string `json:"doubt,omitempty"`

	key key
}

// Report is what deleted clusters left in one project.
type Report struct {
	Project string `json:"project"`
	// Leftovers are in an order in which their commands work.
	Leftovers []Item `json:"leftovers"`
	// Doubtful are the resources that may be leftovers, but are not proven to be.
	Doubtful []Item   `json:"doubtful"`
	Unread   []Unread `json:"unread"`
	// Unasked names the live clusters that could not confirm that they use none of the leftover disks.
	Unasked []string `json:"unasked,omitempty"`
}

// Find lists what deleted clusters left in a project. If the project's clusters
// cannot all be listed, it returns an error and an empty report.
func Find(ctx context.Context, client *gcp.Client, project string) (Report, error) {
	s, err := takeSurvey(ctx, client, project, nil)
	if err != nil {
		return emptyReport(project), err
	}
	return s.report(), nil
}

func emptyReport(project string) Report {
	return Report{Project: project, Leftovers: []Item{}, Doubtful: []Item{}, Unread: []Unread{}}
}

// survey is everything that a report is decided from.
type survey struct {
	project string
	inventory
	live []*liveCluster
	// guestsErr is set if clusters in other projects may use this one's networks unseen.
	guestsErr error
	gone      []deletedCluster
}

// takeSurvey reads the resources first and the clusters after them. The other way
// round, the resources of a cluster that is created in between would seem to be left over.
func takeSurvey(ctx context.Context, client *gcp.Client, project string, gone []deletedCluster) (*survey, error) {
	s := &survey{project: project, inventory: readInventory(ctx, client, project), gone: gone}
	own, err := listClusters(ctx, client, project)
	if err != nil {
		return nil, err
	}
	guests, guestsErr := listGuests(ctx, client, project)
	s.live, s.guestsErr = slices.Concat(own, guests), guestsErr
	if first := s.report(); len(first.Leftovers)+len(first.Doubtful) > 0 {
		readContents(ctx, client, own)
	}
	return s, context.Cause(ctx)
}

// members sorts the resources into families, with what is known of clusters' marks.
func (s *survey) members() []*member {
	var known [][]mark
	for _, c := range s.live {
		known = append(known, c.marks())
	}
	for _, c := range s.gone {
		known = append(known, c.marks)
	}
	return sortIntoFamilies(s.inventory, known)
}

// report goes through the resources in the order of their deletion, so that each
// one's users have been judged before it.
func (s *survey) report() Report {
	report := emptyReport(s.project)
	report.Unread = append(report.Unread, s.unread...)
	judge := newJudge(s.live, s.gone)
	claimed := s.claimedDisks()
	use := usage{keptUsers: map[key]string{}, leftOver: map[key]bool{}}
	for _, m := range s.members() {
		owner := judge.ownerOf(m.family)
		inService := owner.fate == alive || (m.is(Disk) && (len(m.Users) > 0 || claimed[m.Name]))
		unrelated := owner.fate == untied && !m.madeByCluster
		item := m.item(owner.name)
		if !inService && !unrelated {
			item.Doubt = s.doubt(m, owner, use)
			if item.Doubt == "" {
				item.Command = m.deleteCommand()
				use.leftOver[m.key()] = true
				report.Leftovers = append(report.Leftovers, item)
				continue
			}
			report.Doubtful = append(report.Doubtful, item)
		}
		for _, used := range m.uses() {
			use.keptUsers[used] = fmt.Sprintf("%s %s", item.Kind, item.Name)
		}
	}
	report.Unasked = s.unasked(report.Leftovers)
	return report
}

// usage is what is known of the resources that have been judged so far.
type usage struct {
	// keptUsers gives, for a resource, a user of it that is not left over.
	keptUsers map[key]string
	leftOver  map[key]bool
}

// keptUserOf names a user of the resource that is not left over, or returns "".
func (u usage) keptUserOf(m *member) string {
	for _, user := range m.Users {
		if !u.leftOver[keyOf(user)] {
			return text.Line(path.Base(user))
		}
	}
	return u.keptUsers[m.key()]
}

// claimedDisks returns the names of the disks that live clusters have volumes for.
// A disk can pass from a deleted cluster to a live one with its labels unchanged.
func (s *survey) claimedDisks() map[string]bool {
	claimed := map[string]bool{}
	for _, c := range s.live {
		if c.contents == nil {
			continue
		}
		for _, disk := range c.contents.Disks {
			claimed[path.Base(disk)] = true
		}
	}
	return claimed
}

// doubt says why a resource that is in no live cluster's service is not proven
// to be a leftover, or returns "" if it is.
func (s *survey) doubt(m *member, owner owner, use usage) string {
	unreadUsers := s.unreadAmong(m.collection.usedBy)
	switch {
	case owner.fate != deleted:
		return "nothing ties it to a deleted cluster"
	case !m.madeByCluster:
		return "it applies to a deleted cluster, but that cluster did not make it"
	case m.is(FirewallRule) && s.guestsErr != nil:
		return "its cluster may be in another project that shares the network: " + text.Line(gcp.Message(s.guestsErr))
	case m.is(FirewallRule) && slices.ContainsFunc(m.TargetTags, isPersonsTag):
		return "it also applies to VMs that are not that cluster's nodes"
	case m.is(Disk) && s.possibleHeirOf(m) != "":
		return "it has been attached since cluster " + s.possibleHeirOf(m) + " was made, which could not be asked for its volumes"
	case m.hasMembers():
		return "it still has members"
	case use.keptUserOf(m) != "":
		return "it is used by " + use.keptUserOf(m)
	case unreadUsers != "":
		return fmt.Sprintf("a %s may use it, and those could not be listed", unreadUsers)
	}
	return ""
}

// possibleHeirOf names a live cluster that may have taken a disk over unseen, or returns "".
func (s *survey) possibleHeirOf(disk *member) string {
	var names []string
	for _, c := range s.live {
		if c.mayHaveTakenOver(disk.resource) {
			names = append(names, c.id.Cluster)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return text.Line(slices.Min(names))
}

// unasked names the project's live clusters that did not say which disks they use, if a disk is left over.
func (s *survey) unasked(leftovers []Item) (names []string) {
	if !slices.ContainsFunc(leftovers, func(item Item) bool { return item.Kind == Disk }) {
		return nil
	}
	for _, c := range s.live {
		if c.contents == nil && c.id.Project == s.project {
			names = append(names, text.Line(c.id.Cluster))
		}
	}
	slices.Sort(names)
	return names
}

func isPersonsTag(tag string) bool { return !nodeTagPattern().MatchString(tag) }

// unreadAmong returns one of the kinds that may have resources we did not see, or "".
func (s *survey) unreadAmong(kinds []Kind) Kind {
	for _, unread := range s.unread {
		if unread.MayHide() && slices.Contains(kinds, unread.Kind) {
			return unread.Kind
		}
	}
	return ""
}

func (m *member) item(cluster string) Item {
	size, _ := m.SizeGB.Int64()
	return Item{
		Kind: m.collection.kind, Name: text.Line(m.Name), Location: text.Line(m.location), Cluster: text.Line(cluster),
		SizeGB: size, Blocks: text.Line(m.blocks()), MadeFor: text.Line(m.object), key: m.key(),
	}
}
