package owner

// Protection is how strongly a cluster or pool is kept from deletion. A greater
// value is stronger.
type Protection int

// The kinds of protection.
const (
	Unprotected Protection = iota
	// DeletionProtection is a cluster's deletion_protection. It does not cover a failed create.
	DeletionProtection
	// PreventDestroy is lifecycle.prevent_destroy, or a deletion_policy that keeps the resource.
	PreventDestroy
)

// ProtectionOf returns the protection that a resource's settings amount to.
func ProtectionOf(deletionProtection, preventDestroy bool) Protection {
	switch {
	case preventDestroy:
		return PreventDestroy
	case deletionProtection:
		return DeletionProtection
	}
	return Unprotected
}
