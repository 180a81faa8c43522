package repair

import (
	"time"

	"slipway/internal/owner"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/tf/state"
)

// Stored is a cluster or pool as the state holds it.
type Stored struct {
	ID      spec.ID
	Tainted bool
	// Operation is the create that an interrupted run left for the next to resume.
	Operation string
	// Protection comes from deletion_protection and deletion_policy.
	Protection owner.Protection
	// RemovesDefaultPool is remove_default_node_pool.
	RemovesDefaultPool bool
	// NeverRead is true if the provider gave up before it first read the resource.
	NeverRead bool
	// CreateTimeout is timeouts.create, or zero.
	CreateTimeout time.Duration
	Attributes    *model.Value
}

// StoredIn returns the clusters and pools in a state, by address.
func StoredIn(current *state.State) map[string]*Stored {
	stored := map[string]*Stored{}
	for _, instance := range current.Instances {
		if spec.IsGKE(instance.Type) {
			stored[instance.Address] = ReadStored(instance.Type, instance.Attributes())
			stored[instance.Address].Tainted = instance.Tainted
		}
	}
	return stored
}

// ReadStored reads the attributes of a cluster or pool.
func ReadStored(resourceType string, attributes *model.Value) *Stored {
	textAt := func(path string) string {
		text, _ := attributes.At(path).Text()
		return text
	}
	stored := &Stored{
		ID:         spec.StoredID(resourceType, textAt),
		Operation:  textAt("operation"),
		Protection: ProtectionIn(attributes),
		Attributes: attributes,
	}
	stored.RemovesDefaultPool, _ = attributes.Get("remove_default_node_pool").Bool()
	stored.CreateTimeout, _ = time.ParseDuration(textAt("timeouts.create"))
	// Every read sets these, if only to nothing.
	if resourceType == spec.ClusterType {
		stored.NeverRead = attributes.Get("endpoint").Absent() && attributes.Get("master_version").Absent()
	} else {
		stored.NeverRead = attributes.Get("instance_group_urls").Absent() && attributes.Get("version").Absent()
	}
	return stored
}

// ProtectionIn returns the protection that a resource's attributes give it. What
// is not known yet protects.
func ProtectionIn(attributes *model.Value) owner.Protection {
	protected, _ := attributes.Get("deletion_protection").Bool()
	policy, _ := attributes.Get("deletion_policy").Text()
	return owner.ProtectionOf(protected || attributes.Get("deletion_protection").Unknown(), policy == "PREVENT")
}

// Faulty reports whether it is tainted or holds an operation.
func (s *Stored) Faulty() bool { return s.Tainted || s.Operation != "" }

// Abandoned reports whether deleting it only drops it from the state.
func (s *Stored) Abandoned() bool {
	policy, _ := s.Attributes.Get("deletion_policy").Text()
	return policy == "ABANDON"
}
