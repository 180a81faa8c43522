package handover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/tf/state"
	"slipway/internal/track/event"
)

// Adoption is what adopt is about to do, and what it leaves to the user.
type Adoption struct {
	Owner owner.Owner
	// Clusters are those whose labels are to be written.
	Clusters []*Cluster
	// Differences is what an apply would do afterwards.
	Differences *plan.Plan
	// Randoms are the addresses of the values that are taken from the state.
	Randoms []string
	// Held lists the addresses to remove from Terraform's state.
	Held []string
	// Unseen is true if the state is in a backend and was not given, so that
	// Held is what it is likely to hold.
	Unseen bool
	// Foreign is true if the state that was given is not this folder's.
	Foreign bool
	// Leftovers are the blocks that apply refuses, being about Terraform's state.
	Leftovers []Leftover
}

// Leftover is a block to remove once Terraform has let go.
type Leftover struct {
	Kind  string
	Range hcl.Range
}

// PlanAdoption works out the adoption of a stack's clusters. It writes nothing.
func PlanAdoption(loaded *load.Loaded, world plan.World) (*Adoption, error) {
	a := &Adoption{Owner: loaded.Owner, Unseen: loaded.LocalState == "" && loaded.State == nil}
	if _, err := os.Stat(loaded.LocalState); err != nil {
		a.Foreign = loaded.Backend == nil
	}
	for _, r := range loaded.Randoms {
		switch external := slices.ContainsFunc(r.Users, func(address string) bool { return !isCluster(address) }); {
		case r.Origin == load.Derived && a.Unseen:
			return nil, fmt.Errorf("the value of %s is in the %s backend: save the state outside the repository with "+
				"`terraform state pull > FILE`, and add --state FILE", r.Address, loaded.Backend.Type)
		case r.Origin == load.FromState && external:
			return nil, fmt.Errorf("the value of %s can be kept only in the labels of a cluster that these files declare: "+
				"declare the cluster here, or write the value in place of the reference", r.Address)
		case r.Origin == load.FromState:
			a.Randoms = append(a.Randoms, r.Address)
		}
	}
	clusters, err := existing(loaded.Stack, world)
	if err != nil {
		return nil, err
	}
	if len(clusters) == 0 {
		return nil, errors.New("there is nothing to adopt: " + absent(loaded))
	}
	for _, c := range clusters {
		switch {
		case c.Want.External && c.Owner.RelationTo(a.Owner) != owner.Ours:
			return nil, fmt.Errorf("%s is a pool of cluster %s, which these files do not declare; pools carry no labels, "+
				"so they are adopted only with their cluster", c.Want.Address, c.Want.ID.Cluster)
		case !c.Want.External && !maps.Equal(claimed(a.Owner, c.Want, c.Have), c.Have.ResourceLabels):
			a.Clusters = append(a.Clusters, c)
		}
	}
	a.Differences, a.Held = differences(loaded.Stack, world, clusters), held(loaded, clusters, a.Unseen)
	a.Leftovers = leftovers(loaded)
	return a, nil
}

func leftovers(loaded *load.Loaded) []Leftover {
	var blocks []Leftover
	if b := loaded.Backend; b != nil {
		blocks = append(blocks, Leftover{Kind: "the " + b.Type + " backend", Range: b.Range})
	}
	written := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(loaded.Files)) {
		if written[name] = (File{before: loaded.Files[name].Bytes}).ours(); written[name] {
			blocks = append(blocks, Leftover{Kind: "the file from an earlier export", Range: hcl.Range{Filename: name}})
		}
	}
	for _, extra := range loaded.Extras {
		if (extra.Kind == "import" || extra.Kind == "removed") && !written[extra.Range.Filename] {
			blocks = append(blocks, Leftover{Kind: "the " + extra.Kind + " block", Range: extra.Range})
		}
	}
	return blocks
}

func isCluster(address string) bool { return blockAt(address).kind == spec.ClusterType }

// held returns the addresses under which Terraform knows what is adopted. A
// state from another folder may have other addresses, and other resources.
func held(loaded *load.Loaded, clusters []*Cluster, unseen bool) []string {
	var addresses []string
	adopted := map[spec.ID]bool{}
	for _, c := range clusters {
		if !c.Want.External {
			adopted[c.Want.ID], addresses = true, append(addresses, c.Want.Address)
		}
		for _, pool := range c.Want.Pools {
			if have := c.Pools[pool]; have != nil && pool.Kind == spec.Separate {
				adopted[c.Want.ID.WithPool(have.Name)], addresses = true, append(addresses, pool.Address)
			}
		}
	}
	if unseen {
		return addresses
	}
	addresses = nil
	for _, instance := range loaded.State {
		// A pool that is no longer declared would be destroyed by the next apply there.
		if id, ok := identify(instance); ok && (adopted[id] || adopted[id.WithPool("")]) {
			addresses = append(addresses, instance.Address)
		}
	}
	index := state.NewIndex(loaded.State)
	for _, r := range loaded.Randoms {
		if instance, ok := index.Find(r.Instance); ok {
			addresses = append(addresses, instance.Address)
		}
	}
	return addresses
}

// identify returns the cluster or pool that an entry in a state stands for.
func identify(instance state.Instance) (spec.ID, bool) {
	if !spec.IsGKE(instance.Type) {
		return spec.ID{}, false
	}
	attributes := instance.Attributes()
	return spec.StoredID(instance.Type, func(name string) string {
		value, _ := attributes.Get(name).Text()
		return value
	}), true
}

// Run writes the labels. It can be repeated after any failure.
func (a *Adoption) Run(ctx context.Context, connector *gcp.Connector, sink event.Sink) error {
	return relabel(ctx, connector, sink, a.Clusters, "adopted", func(c *Cluster, fresh *container.Cluster) map[string]string {
		return claimed(a.Owner, c.Want, fresh)
	})
}
