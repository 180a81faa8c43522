package owner

import "maps"

// TakeOver returns a cluster's labels as an adoption begins from them. The keys
// go unless they are already the owner's, since they tell of other files. The
// random values go too, so that only those still in use are written back.
func TakeOver(labels map[string]string, owner Owner, address string) map[string]string {
	before, kept := Read(labels), copyOf(labels)
	deletePrefix(kept, randomPrefix)
	// Whether the labels fit is known only once the files' keys are among them.
	taken, _ := Stamp(kept, Claim{Owner: owner, Address: address, Unfinished: before.RelationTo(owner) == Ours})
	return taken
}

// KeepProtection returns labels with all the protection that earlier ones
// record, and with at least the cluster's given protection. Only an apply lifts it.
func KeepProtection(labels, earlier map[string]string, atLeast Protection) (map[string]string, error) {
	kept, now, before := copyOf(labels), Read(labels), Read(earlier)
	if strongest := max(before.Protection, atLeast); strongest > now.Protection {
		writeProtection(kept, strongest)
	}
	maps.Copy(now.protectedPools, before.protectedPools)
	writeProtectedPools(kept, now.protectedPools)
	return kept, checkFit(kept)
}
