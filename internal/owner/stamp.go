package owner

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// maxKeyLabels leaves room on the VMs, which inherit a cluster's labels.
const maxKeyLabels = 40

// Claim is what to record on a cluster.
type Claim struct {
	Owner      Owner
	Address    string
	Protection Protection
	// Keys are the declared arguments whose removal would change something.
	Keys []Key
	// Unfinished keeps the keys already recorded, since not all of their
	// removals have been carried out.
	Unfinished bool
	// Pools are the declared pools. What is on record for any other pool stays.
	Pools []Pool
	// Randoms are values to adopt, by address. Those already kept stay.
	Randoms map[string]string
}

// Key names an argument or map key that was declared: of the cluster, or with
// Pool set, of that pool.
type Key struct{ Pool, Name string }

// NoDefaultPool is a key on record for a cluster that was created with only declared
// pools, or that declares one called default-pool. None of its pools is the one
// that remove_default_node_pool names.
const NoDefaultPool = "remove_default_node_pool"

// Pool is what to record of a declared pool.
type Pool struct {
	// Name is the name that it has in GKE, or is about to be given.
	Name      string
	Protected bool
	// AdoptedAt is its address if Terraform made up its name, and otherwise "".
	AdoptedAt string
}

// Stamp returns labels with the claim written into them. It returns an error
// with them if they do not fit on a cluster; nothing is ever left out.
func Stamp(labels map[string]string, claim Claim) (map[string]string, error) {
	stamped, before := copyOf(labels), Read(labels)
	stamped[formatLabel] = currentFormat
	stamped[addressLabel] = AddressValue(claim.Address)
	// The owner is written only when it changes. One checkout may have a Git remote and
	// another none, and their runs would otherwise keep rewriting the repository label.
	if before.Shared() || before.RelationTo(claim.Owner) != Ours {
		stamped[stackLabel] = claim.Owner.Stack
		setOrDelete(stamped, repositoryLabel, claim.Owner.Repository)
	}
	writeProtection(stamped, claim.Protection)
	for address, value := range claim.Randoms {
		writeRandom(stamped, address, value)
	}
	writePools(stamped, claim.Pools)

	keys := map[string]bool{}
	if claim.Unfinished {
		keys = before.keys
	}
	for _, key := range claim.Keys {
		keys[keyList.digest(key.Pool, key.Name)] = true
	}
	keyList.write(stamped, keys)
	if limit := maxKeyLabels * keyList.perLabel(); len(keys) > limit {
		return stamped, fmt.Errorf("it and its pools declare %d optional arguments and map keys, and its labels can record %d", len(keys), limit)
	}
	return stamped, checkFit(stamped)
}

// StampPools is Stamp for a folder that declares only pools of the cluster.
func StampPools(labels map[string]string, pools []Pool) (map[string]string, error) {
	stamped := copyOf(labels)
	writePools(stamped, pools)
	return stamped, checkFit(stamped)
}

func setOrDelete(labels map[string]string, key, value string) {
	if value == "" {
		delete(labels, key)
		return
	}
	labels[key] = value
}

func writeProtection(labels map[string]string, protection Protection) {
	labels[protectedLabel] = map[Protection]string{
		Unprotected: unprotectedValue, DeletionProtection: deletionProtectionValue, PreventDestroy: preventDestroyValue,
	}[protection]
}

func writePools(labels map[string]string, pools []Pool) {
	protected, adopted := protectedPoolList.read(labels), adoptedList.read(labels)
	for _, pool := range pools {
		if pool.Protected {
			protected[protectedPoolList.digest(pool.Name)] = true
		} else {
			delete(protected, protectedPoolList.digest(pool.Name))
		}
		if pool.AdoptedAt != "" {
			adopted[adoptedList.digest(pool.AdoptedAt, pool.Name)] = true
		}
	}
	writeProtectedPools(labels, protected)
	adoptedList.write(labels, adopted)
}

// writeProtectedPools replaces the list of protected pools, and the record of its length.
func writeProtectedPools(labels map[string]string, digests map[string]bool) {
	protectedPoolList.write(labels, digests)
	value, _, _ := strings.Cut(labels[protectedLabel], countSeparator)
	if value == "" || labels[formatLabel] != currentFormat {
		return
	}
	if len(digests) > 0 {
		value += countSeparator + strconv.Itoa(len(digests))
	}
	labels[protectedLabel] = value
}

// MarkRecovered returns labels that say that the cluster has been RUNNING although
// its create failed. It returns them unchanged if there is no room for that.
func MarkRecovered(labels map[string]string) map[string]string {
	marked := copyOf(labels)
	if len(marked) < MaxLabels {
		marked[recoveredLabel] = "true"
	}
	return marked
}

// writeRandom spreads a value over as many labels as it needs, and at least one.
func writeRandom(labels map[string]string, address, value string) {
	prefix := randomPrefixOf(address)
	deletePrefix(labels, prefix)
	rest := encoding().EncodeToString([]byte(value))
	for part := 0; part == 0 || rest != ""; part++ {
		size := min(len(rest), maxLength)
		labels[prefix+strconv.Itoa(part)] = rest[:size]
		rest = rest[size:]
	}
}

func checkFit(labels map[string]string) error {
	if len(labels) <= MaxLabels {
		return nil
	}
	others := len(Release(labels))
	return fmt.Errorf("it would have %d labels and slipway's record needs %d more, but GKE allows %d in all: remove %d",
		others, len(labels)-others, MaxLabels, len(labels)-MaxLabels)
}

// Room returns how many more resource_labels can be declared on a cluster with
// these labels. Each also takes a place in the record of keys.
func Room(labels map[string]string) int {
	withoutKeys := copyOf(labels)
	deletePrefix(withoutKeys, keysPrefix)
	keys, perLabel := len(keyList.read(labels)), keyList.perLabel()
	for more := MaxLabels - len(withoutKeys); more > 0; more-- {
		keyLabels := (keys + more + perLabel - 1) / perLabel
		if len(withoutKeys)+more+keyLabels <= MaxLabels {
			return more
		}
	}
	return 0
}

// OnlyChangesFormat reports whether the labels in next only restate those in have, which are in
// the first format or do not count their protected pools. A plan does not count such a rewrite as a change.
func OnlyChangesFormat(have, next map[string]string) bool {
	counted := copyOf(have)
	writeProtectedPools(counted, protectedPoolList.read(have))
	before, after := Read(have), Read(next)
	if before.protectedPoolCount < len(before.protectedPools) && maps.Equal(counted, next) {
		return true
	}
	sameProtection := (before.Protection == Unprotected) == (after.Protection == Unprotected)
	if !before.FirstFormat() || !sameProtection {
		return false
	}
	delete(after.keys, keyList.digest("", NoDefaultPool)) // The first format did not have it.
	// The first format left out the keys that it had no room for.
	const firstFormatKeys = 288
	wasFull := len(before.keys) == firstFormatKeys || len(have) == MaxLabels
	for key := range before.keys {
		if !after.keys[key] {
			return false
		}
	}
	noKeyIsNew := wasFull || len(before.keys) == len(after.keys)
	return noKeyIsNew && maps.Equal(commonToFormats(have), commonToFormats(next))
}

// commonToFormats returns the labels that an upgrade leaves as they are.
func commonToFormats(labels map[string]string) map[string]string {
	common := copyOf(labels)
	for _, prefix := range []string{formatLabel, stackLabel, repositoryLabel, protectedLabel, keysPrefix, adoptedPrefix} {
		deletePrefix(common, prefix)
	}
	return common
}
