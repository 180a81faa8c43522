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

type recordsKey struct {
	access  *spec.Access
	project string
}

// records is what the labels of a stack's clusters in one project say.
type records struct {
	// all holds the random values of all of them.
	all       owner.Record
	addresses map[string]bool
	// err is set if some cluster may be missing.
	err error

	client *gcp.Client
	merged map[string]string
	// bare are the clusters that were listed without any label.
	bare []spec.ID
}

// has reports whether the stack has a cluster at c's address.
func (r *records) has(c *spec.Cluster) bool {
	return slices.ContainsFunc(append([]string{c.Address}, c.MovedFrom...), func(address string) bool {
		return r.addresses[owner.AddressValue(address)]
	})
}

func (r *records) add(stack owner.Owner, labels ...map[string]string) {
	for _, labels := range labels {
		if record := owner.Read(labels); record.RelationTo(stack) == owner.Ours {
			r.addresses[record.Address] = true
			maps.Copy(r.merged, labels)
		}
	}
	r.all = owner.Read(r.merged)
}

// recordsOf returns the records in c's project. Offline there are none.
func (l *loader) recordsOf(c *spec.Cluster) *records {
	key := recordsKey{c.Access, c.ID.Project}
	r := l.records[key]
	if r == nil {
		r = &records{addresses: map[string]bool{}, merged: map[string]string{}}
		if l.records[key] = r; l.options.Connector != nil && key.project != "" {
			r.err = l.list(r, key)
		}
	}
	// Were c's labels merely left out of the listing, a value would be derived
	// in place of the one that they keep, and a second cluster built.
	if len(r.bare) > 0 && l.strict() && !r.has(c) {
		r.err = cmp.Or(r.err, l.readBare(r))
	}
	return r
}

func (l *loader) list(r *records, key recordsKey) (err error) {
	if r.client, err = l.client(key.access); err != nil {
		return err
	}
	listing, err := r.client.Clusters(l.ctx, key.project)
	if err != nil {
		return err
	}
	var listed []map[string]string
	for _, id := range slices.SortedFunc(maps.Keys(listing.Clusters), func(a, b spec.ID) int { return cmp.Compare(a.Path(), b.Path()) }) {
		if labels := listing.Clusters[id].ResourceLabels; len(labels) > 0 {
			listed = append(listed, labels)
		} else {
			r.bare = append(r.bare, id)
		}
	}
	r.add(l.owner, listed...)
	if !listing.Complete {
		return fmt.Errorf("GKE could not list all the clusters of project %s, and one of them may keep this value in its labels; try again later", key.project)
	}
	return nil
}

func (l *loader) readBare(r *records) error {
	labels := make([]map[string]string, len(r.bare))
	var reads errgroup.Group
	for i, id := range r.bare {
		reads.Go(func() error {
			cluster, err := r.client.Cluster(l.ctx, id)
			if cluster != nil {
				labels[i] = cluster.ResourceLabels
			}
			return err
		})
	}
	err := reads.Wait()
	r.add(l.owner, labels...)
	r.bare = nil
	return err
}
