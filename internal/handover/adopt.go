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
	// StateUnseen is true if the state is in a backend and was not given, so
	// that Held is what it is likely to hold.
	StateUnseen bool
	// StateElsewhere is true if this folder has no state, so that one that was given is another folder's.
	StateElsewhere bool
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
	a := &Adoption{Owner: loaded.Owner, StateUnseen: loaded.LocalState == "" && loaded.State == nil, Leftovers: leftovers(loaded)}
	if _, err := os.Stat(loaded.LocalState); err != nil {
		a.StateElsewhere = loaded.Backend == nil
	}
	if err := a.takeRandoms(loaded); err != nil {
		return nil, err
	}
	clusters, err := existingClusters(loaded.Stack, world)
	if err != nil {
		return nil, err
	}
	if len(clusters) == 0 {
		return nil, errors.New("there is nothing to adopt: " + whereLookedFor(loaded))
	}
	held := indexState(loaded.State)
	for _, c := range clusters {
		if err := a.takeCluster(c, held); err != nil {
			return nil, err
		}
	}
	a.Differences = differences(loaded.Stack, world, clusters)
	if a.StateUnseen {
		a.Held = declaredAddresses(clusters)
	} else {
		a.Held = addressesInState(loaded, clusters)
	}
	return a, nil
}

// takeRandoms notes the random values that come from the state, and refuses those that would be lost.
func (a *Adoption) takeRandoms(loaded *load.Loaded) error {
	for _, r := range loaded.Randoms {
		// A pool is listed as a user only if its cluster is declared elsewhere.
		usedOutsideDeclaredClusters := slices.ContainsFunc(r.Users, func(address string) bool { return !isCluster(address) })
		switch {
		case r.Origin == load.Derived && a.StateUnseen:
			// slipway computed this value itself, and Terraform's state may hold another.
			return fmt.Errorf("the value of %s is in the %s backend: save the state outside the repository with "+
				"`terraform state pull > FILE`, and add --state FILE", r.Address, loaded.Backend.Type)
		case r.Origin == load.FromState && usedOutsideDeclaredClusters:
			return fmt.Errorf("the value of %s can be kept only in the labels of a cluster that these files declare: "+
				"declare the cluster here, or write the value in place of the reference", r.Address)
		case r.Origin == load.FromState:
			a.Randoms = append(a.Randoms, r.Address)
		}
	}
	return nil
}

// takeCluster adds a cluster to the adoption, unless its labels are right already.
func (a *Adoption) takeCluster(c *Cluster, held terraformState) error {
	if c.Want.DeclaredElsewhere && c.Record.RelationTo(a.Owner) != owner.Ours {
		return fmt.Errorf("%s is a pool of cluster %s, which these files do not declare; pools carry no labels, "+
			"so they are adopted only with their cluster. If another folder has that cluster, give both the same --stack",
			c.Want.Address, c.Want.ID.Cluster)
	}
	if err := c.findAdoptedPools(held); err != nil {
		return err
	}
	c.protectionInState = held.protection(c.Want.ID)
	labels, err := c.ownedLabels(a.Owner, c.Have)
	if err != nil {
		return fmt.Errorf("the labels of cluster %s do not fit: %w", c.Want.ID.Cluster, err)
	}
	c.matchPools(withLabels(c.Have, labels))
	if !maps.Equal(labels, c.Have.ResourceLabels) {
		a.Clusters = append(a.Clusters, c)
	}
	return nil
}

func leftovers(loaded *load.Loaded) []Leftover {
	var blocks []Leftover
	if b := loaded.Backend; b != nil {
		blocks = append(blocks, Leftover{Kind: "the " + b.Type + " backend", Range: b.Range})
	}
	exported := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(loaded.Files)) {
		if isExported(loaded.Files[name].Bytes) {
			exported[name] = true
			blocks = append(blocks, Leftover{Kind: "the file from an earlier export", Range: hcl.Range{Filename: name}})
		}
	}
	for _, extra := range loaded.Extras {
		aboutState := extra.Kind == "import" || extra.Kind == "removed"
		if aboutState && !exported[extra.Range.Filename] {
			blocks = append(blocks, Leftover{Kind: "the " + extra.Kind + " block", Range: extra.Range})
		}
	}
	return blocks
}

func isCluster(address string) bool { return blockAt(address).kind == spec.ClusterType }

// declaredAddresses returns the addresses under which a state of these files would hold what is adopted.
func declaredAddresses(clusters []*Cluster) []string {
	var addresses []string
	for _, c := range clusters {
		if !c.Want.DeclaredElsewhere {
			addresses = append(addresses, c.Want.Address)
		}
		for _, pool := range c.Want.Pools {
			if c.Pools[pool] != nil && pool.Kind == spec.Separate {
				addresses = append(addresses, pool.Address)
			}
		}
	}
	return addresses
}

// addressesInState returns the addresses under which the state holds what is
// adopted. A state from another folder may have other addresses, and other resources.
func addressesInState(loaded *load.Loaded, clusters []*Cluster) []string {
	adopted := map[spec.ID]bool{}
	for _, c := range clusters {
		adopted[c.Want.ID] = !c.Want.DeclaredElsewhere
		for _, live := range c.Pools {
			adopted[c.Want.ID.WithPool(live.Name)] = true
		}
	}
	var addresses []string
	for _, instance := range loaded.State {
		// Every pool of an adopted cluster is included, or Terraform's next apply would destroy the undeclared ones.
		if id, ok := identify(instance); ok && (adopted[id] || adopted[id.ClusterID()]) {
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

// Run writes the labels. It can be repeated after any failure.
func (a *Adoption) Run(ctx context.Context, connector *gcp.Connector, emit event.Sink) error {
	labels := func(c *Cluster, fresh *container.Cluster) (map[string]string, error) {
		return c.ownedLabels(a.Owner, fresh)
	}
	return relabelling{connector: connector, emit: emit, outcome: "adopted", labels: labels}.run(ctx, a.Clusters)
}
