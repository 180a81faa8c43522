package chaos

import (
	"regexp"
	"slices"
	"strings"

	"slipway/internal/sim"
)

// oracle knows what a story has allowed to be deleted. It goes by the
// simulator's own record of instances and of what ever ran, and by nothing that
// slipway says.
type oracle struct {
	// named and strangers hold instances, as the simulator tells them apart.
	named, strangers map[string]bool
	// temporary reports whether a pool of that name is only ever built to be deleted.
	temporary func(cluster, pool string) bool
	// judged counts the deletions that have been looked at.
	judged int
}

func newOracle() *oracle {
	return &oracle{named: map[string]bool{}, strangers: map[string]bool{}, temporary: func(_, _ string) bool { return false }}
}

func (o *oracle) allows(deleted sim.Deletion) bool {
	switch {
	case o.named[deleted.Instance]:
		return true
	case o.strangers[deleted.Instance]:
		return false
	case deleted.Pool != "" && o.temporary(deleted.Cluster, deleted.Pool):
		return true
	}
	hasRunningVMs := deleted.Pool != "" && deleted.VMs > 0
	return !deleted.Ran && !hasRunningVMs && deleted.Status == "ERROR"
}

// name allows the cluster or pool that exists now to be deleted, and no later one of its name.
func (w *world) name(cluster, pool string) { w.oracle.named[w.cloud.Instance(cluster, pool)] = true }

// judgeDeletions fails the story if anything has been deleted that should not have been.
func (w *world) judgeDeletions() {
	w.t.Helper()
	for _, deleted := range w.cloud.Deletions()[w.oracle.judged:] {
		w.oracle.judged++
		if !w.oracle.allows(deleted) {
			w.fatalf("this was deleted without being named: %+v", deleted)
		}
	}
}

var replaceFlag = regexp.MustCompile(`--replace[ =]'?(google_container_[\w./@-]*\w)`)

// printedReplacements returns the --replace flags that a run's output advises.
func printedReplacements(output string) []string {
	var flags []string
	for _, match := range replaceFlag.FindAllStringSubmatch(strings.Join(strings.Fields(output), " "), -1) {
		flags = append(flags, "--replace="+match[1])
	}
	slices.Sort(flags)
	return slices.Compact(flags)
}
