package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"slipway/internal/gcp"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// recordsKey is a project, as one provider reaches it.
type recordsKey struct {
	access  *spec.Access
	project string
}

// records is what the labels of a stack's clusters in one project say.
type records struct {
	// all is read from the labels of all those clusters together, so it holds all their random values.
	all owner.Record
	// addresses holds the clusters' addresses, as their labels spell them.
	addresses map[string]bool
	// err is set if some cluster may be missing.
	err error

	client       *gcp.Client
	mergedLabels map[string]string
	// unlabelled are the clusters that were listed without any label, and have not been read by name.
	unlabelled []spec.ID
}

// has reports whether the stack has a cluster at c's address.
func (r *records) has(c *spec.Cluster) bool {
	return slices.ContainsFunc(c.Addresses(), func(address string) bool { return r.addresses[owner.AddressValue(address)] })
}

// add takes in the labels of those clusters that are the stack's.
func (r *records) add(stack owner.Owner, clusters []map[string]string) {
	for _, labels := range clusters {
		if record := owner.Read(labels); record.RelationTo(stack) == owner.Ours {
			r.addresses[record.Address] = true
			maps.Copy(r.mergedLabels, labels)
		}
	}
	r.all = owner.Read(r.mergedLabels)
}

// recordsOf returns the records in c's project. Offline there are none.
func (l *loader) recordsOf(c *spec.Cluster) *records {
	key := recordsKey{c.Access, c.ID.Project}
	r := l.records[key]
	if r == nil {
		r = &records{addresses: map[string]bool{}, mergedLabels: map[string]string{}}
		l.records[key] = r
		if l.options.Connector != nil && key.project != "" {
			r.err = l.listRecords(r, key)
		}
	}
	// The listing may have left c's labels out. A value would then be derived in
	// place of the one that they keep, and a second cluster would be built.
	if len(r.unlabelled) > 0 && l.strict() && !r.has(c) {
		r.err = cmp.Or(r.err, l.readUnlabelled(r))
	}
	return r
}

// listRecords fills r from the listing of a project's clusters.
func (l *loader) listRecords(r *records, key recordsKey) error {
	client, err := l.client(key.access)
	if err != nil {
		return err
	}
	r.client = client
	listing, err := client.Clusters(l.ctx, key.project)
	if err != nil {
		return err
	}
	var labelled []map[string]string
	for _, id := range slices.SortedFunc(maps.Keys(listing.Clusters), func(a, b spec.ID) int { return cmp.Compare(a.Path(), b.Path()) }) {
		if labels := listing.Clusters[id].ResourceLabels; len(labels) > 0 {
			labelled = append(labelled, labels)
		} else {
			r.unlabelled = append(r.unlabelled, id)
		}
	}
	r.add(l.owner, labelled)
	if !listing.Complete {
		return fmt.Errorf("GKE could not list all the clusters of project %s, and one of them may keep this value in its labels; "+
			"try again later", key.project)
	}
	return nil
}

// readUnlabelled asks by name for the clusters that were listed without labels.
func (l *loader) readUnlabelled(r *records) error {
	labels := make([]map[string]string, len(r.unlabelled))
	var reads errgroup.Group
	for i, id := range r.unlabelled {
		reads.Go(func() error {
			cluster, err := r.client.Cluster(l.ctx, id)
			if cluster != nil {
				labels[i] = cluster.ResourceLabels
			}
			return err
		})
	}
	err := reads.Wait()
	r.add(l.owner, labels)
	r.unlabelled = nil
	return err
}
