package owner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Record is what a cluster's labels say. The zero Record is nobody's.
type Record struct {
	// Stack is "" for a cluster that slipway does not manage.
	Stack string
	// Address is the owning resource's address, as AddressValue gives it.
	Address string
	// Protection is the cluster's, as it was last applied.
	Protection Protection

	labels                        map[string]string
	keys, protectedPools, adopted map[string]bool
	// protectedPoolCount is how many digests protectedPools had when it was written.
	protectedPoolCount int
}

// The values of the slipway-protected label. Where pools are protected, their number
// follows after countSeparator, so that a reply which leaves out their list can be told.
const (
	unprotectedValue        = "false"
	deletionProtectionValue = "true"
	preventDestroyValue     = "prevent-destroy"
	countSeparator          = "_"
)

// Read decodes a cluster's labels.
func Read(labels map[string]string) Record {
	_, count, _ := strings.Cut(labels[protectedLabel], countSeparator)
	protectedPoolCount, _ := strconv.Atoi(count) // It is left out when it is 0.
	return Record{
		Stack:          labels[stackLabel],
		Address:        labels[addressLabel],
		Protection:     readProtection(labels),
		labels:         labels,
		keys:           keyList.read(labels),
		protectedPools: protectedPoolList.read(labels),
		adopted:        adoptedList.read(labels),

		protectedPoolCount: protectedPoolCount,
	}
}

func readProtection(labels map[string]string) Protection {
	switch value, _, _ := strings.Cut(labels[protectedLabel], countSeparator); value {
	case unprotectedValue:
		return Unprotected
	case deletionProtectionValue:
		return DeletionProtection
	case "":
		// Today's format always has this label, so its absence does not show that there is no protection.
		if labels[stackLabel] == "" || labels[formatLabel] == firstFormat {
			return Unprotected
		}
	}
	return PreventDestroy
}

// Readable returns an error if a later release wrote the labels.
func (r Record) Readable() error {
	if format := r.labels[formatLabel]; !slices.Contains([]string{"", firstFormat, currentFormat}, format) {
		return fmt.Errorf("its labels are in format %q, from a newer slipway; upgrade slipway", format)
	}
	return nil
}

// FirstFormat reports whether release 0.1.0 wrote the labels. It recorded
// neither the protection of pools nor which pools were adopted.
func (r Record) FirstFormat() bool { return r.labels[formatLabel] == firstFormat }

// Shared reports whether release 0.1.0 labelled the cluster for a folder that
// named no stack. Any such folder may be its owner.
func (r Record) Shared() bool { return r.FirstFormat() && r.Stack == SharedStack }

// NamesStack reports whether the cluster's owner is a stack that a user named.
func (r Record) NamesStack() bool {
	return r.Stack != "" && !r.Shared() && !strings.HasPrefix(r.Stack, folderPrefix)
}

// Relation is how a cluster's labels stand to a run.
type Relation int

// The relations. Only Ours lets a run change the cluster.
const (
	Unmanaged Relation = iota
	NewerFormat
	OtherStack
	// OtherRepository is a folder at the same path in another repository.
	OtherRepository
	// OtherAddress is another resource of the same stack.
	OtherAddress
	Ours
)

// RelationTo returns how the cluster stands to a run that declares it by name,
// at one of the addresses. A run that declares only pools of it gives no address.
func (r Record) RelationTo(owner Owner, addresses ...string) Relation {
	inherited := r.Shared() && !owner.Named
	repository := r.labels[repositoryLabel]
	switch {
	case r.Readable() != nil:
		return NewerFormat
	case r.Stack == "":
		return Unmanaged
	case r.Stack != owner.Stack && !inherited:
		return OtherStack
	case repository != "" && owner.Repository != "" && repository != owner.Repository:
		return OtherRepository
	case len(addresses) > 0 && !r.At(addresses...):
		return OtherAddress
	}
	return Ours
}

// At reports whether the cluster was declared at one of the addresses.
func (r Record) At(addresses ...string) bool {
	return slices.ContainsFunc(addresses, func(address string) bool { return AddressValue(address) == r.Address })
}

// OnlyOf reports whether the cluster is owner's and can be nobody else's. Only
// such a cluster may be listed as undeclared, or pruned.
func (r Record) OnlyOf(owner Owner) bool {
	repository := r.labels[repositoryLabel]
	sameRepository := repository == "" || repository == owner.Repository
	return r.RelationTo(owner) == Ours && !r.Shared() && sameRepository
}

// Explain says why a relation is not Ours, as a clause about the cluster.
func (r Record) Explain(relation Relation, owner Owner) string {
	switch relation {
	case Unmanaged:
		return "slipway did not create it"
	case NewerFormat:
		return r.Readable().Error()
	case OtherRepository:
		return "it belongs to a folder at the same path in another git repository; if this one was renamed, that costs one `slipway adopt`"
	case OtherAddress:
		return fmt.Sprintf("it belongs to another resource of stack %q (%s); if you renamed that one, add a moved block", r.Stack, r.Address)
	case OtherStack:
		return r.explainOtherStack(owner)
	default:
		return ""
	}
}

func (r Record) explainOtherStack(owner Owner) string {
	if !owner.Named && strings.HasPrefix(r.Stack, folderPrefix) {
		return fmt.Sprintf("it belongs to another folder or workspace (stack %q), and this one is %q; "+
			"if you moved or renamed this folder, that costs one `slipway adopt`", r.Stack, owner.Stack)
	}
	return fmt.Sprintf("it belongs to stack %q, and this run is stack %q (see --stack)", r.Stack, owner.Stack)
}

// Was returns whether a key of a pool, or with "" of the cluster, was declared
// at the last apply.
func (r Record) Was(pool string) func(name string) bool {
	return func(name string) bool { return len(r.keys) > 0 && r.keys[keyList.digest(pool, name)] }
}

// ClusterDeclared reports whether a key of the cluster itself was declared at the last apply.
func (r Record) ClusterDeclared(name string) bool { return r.Was("")(name) }

// PoolProtection returns the protection of the pool of that name, as it was last applied.
// While part of the list of protected pools is missing, any pool but a bridge may be on it.
func (r Record) PoolProtection(pool string) Protection {
	mayBeListed := r.lacksProtectedPools() && !r.IsBridge(pool)
	return ProtectionOf(false, mayBeListed || r.protectedPools[protectedPoolList.digest(pool)])
}

func (r Record) lacksProtectedPools() bool { return len(r.protectedPools) < r.protectedPoolCount }

// Recovered reports whether slipway has seen the cluster RUNNING although its create failed.
func (r Record) Recovered() bool { return r.labels[recoveredLabel] != "" }

// Adopted reports whether the pool of that name, which Terraform made up, was
// adopted for one of the addresses.
func (r Record) Adopted(pool string, addresses ...string) bool {
	return slices.ContainsFunc(addresses, func(address string) bool { return r.adopted[adoptedList.digest(address, pool)] })
}

// randomPrefixOf starts the keys of the numbered labels that hold one random value.
func randomPrefixOf(address string) string { return randomPrefix + Digest(longDigest, address) + "-" }

// Random returns the adopted value of the random_* resource at address.
func (r Record) Random(address string) (string, bool) {
	var parts []string
	for {
		part, found := r.labels[randomPrefixOf(address)+strconv.Itoa(len(parts))]
		if !found {
			break
		}
		parts = append(parts, part)
	}
	value, err := encoding().DecodeString(strings.Join(parts, ""))
	return string(value), len(parts) > 0 && err == nil
}
