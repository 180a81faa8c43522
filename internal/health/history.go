package health

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
)

// The functions here take the operations on one cluster and its pools, oldest
// first, as gcp.History.Of gives them, and a pool's name or "" for the cluster.

// Unfinished returns the operation still running on exactly that resource, or nil.
func Unfinished(ops []*container.Operation, pool string) *container.Operation {
	for _, op := range slices.Backward(ops) {
		if op.Status != "" && !gcp.Done(op) && gcp.Target(op) == pool {
			return op
		}
	}
	return nil
}

// LatestCreate returns the latest operation that created a resource of this
// name, or nil. For a pool that came with its cluster, that is the cluster's.
func LatestCreate(ops []*container.Operation, pool string) *container.Operation {
	for _, op := range slices.Backward(ops) {
		createsPool := op.OperationType == gcp.CreatePool && pool != "" && gcp.Target(op) == pool
		if createsPool || op.OperationType == gcp.CreateCluster {
			return op
		}
	}
	return nil
}

// Birth is LatestCreate.
func Birth(ops []*container.Operation, pool string) *container.Operation {
	return LatestCreate(ops, pool)
}

// Latest returns the last operation that bears on how the resource looks, or nil.
func Latest(ops []*container.Operation, pool string) *container.Operation {
	for _, op := range slices.Backward(ops) {
		if op.OperationType == gcp.CreateCluster || gcp.Target(op) == pool {
			return op
		}
	}
	return nil
}

// creationWords match what GKE leaves on a resource when its create fails. They
// are the evidence once the operation has expired.
var creationWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)failed to create (the )?(cluster|node ?pool)|(cluster|node ?pool) creation failed|all cluster resources were brought up|not all instances running in IGM`)
})

// FailedCreate returns why the resource's create failed, or "" unless that is
// demonstrated and nothing shows that it has worked since. This is the only
// ground on which slipway deletes something that the user has not named; the
// caller must still let it settle, and for a pool see that no VM runs.
func FailedCreate(ops []*container.Operation, pool string, resource Health) string {
	if resource.Status != Error {
		return ""
	}
	ops = sinceDeletion(ops, pool)
	birth := Birth(ops, pool)
	for _, op := range ops[slices.Index(ops, birth)+1:] {
		if op.OperationType == gcp.DeleteCluster || op.OperationType == gcp.DeletePool || pool != "" && gcp.Target(op) != pool {
			continue
		}
		// Even work that failed shows that a cluster ran, for one that never
		// came up takes none. Without the create on record, it is also the
		// likelier source of the resource's own words.
		if gcp.Complaint(op) == "" || op.OperationType != "" && (pool == "" || birth == nil) {
			return ""
		}
	}
	switch {
	case MaySettle(gcp.Complaint(birth)) && otherTrouble(resource.Message):
		// Such creates mostly turn out well, and this one ails of something else.
		return ""
	case birth != nil:
		return gcp.Complaint(birth)
	case creationWords().MatchString(resource.Message):
		return resource.Message
	case resource.Blank:
		return cmp.Or(resource.Message, "it never got an endpoint or a node")
	}
	return ""
}

// sinceDeletion drops the operations of an earlier resource of the same name.
func sinceDeletion(ops []*container.Operation, pool string) []*container.Operation {
	for i, op := range slices.Backward(ops) {
		deletes := op.OperationType == gcp.DeleteCluster || op.OperationType == gcp.DeletePool && pool != "" && gcp.Target(op) == pool
		if deletes && gcp.Done(op) && gcp.Complaint(op) == "" {
			return ops[i+1:]
		}
	}
	return ops
}

// otherTrouble reports whether a resource's message is about something other
// than its health or its create.
func otherTrouble(message string) bool {
	return message != "" && !strings.Contains(strings.ToLower(message), "unhealthy") && !creationWords().MatchString(message)
}
