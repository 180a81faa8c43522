package owner

import "maps"

// temporaryLabel is on a pool's node config, not on its cluster. It goes when
// the pool goes, so a later pool of the same name cannot inherit it.
const temporaryLabel = "slipway-temporary"

// MarkTemporaryPool returns a node config's resource labels with the mark of the
// default pool that a cluster's create makes only for it to be removed.
func MarkTemporaryPool(resourceLabels map[string]string) map[string]string {
	marked := map[string]string{temporaryLabel: "true"}
	maps.Copy(marked, resourceLabels)
	return marked
}

// MarksTemporaryPool reports whether a node config's resource labels have that mark.
func MarksTemporaryPool(resourceLabels map[string]string) bool {
	return resourceLabels[temporaryLabel] != ""
}
