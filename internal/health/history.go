package health

import (
	"slices"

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
	var ofCluster, ofPool *container.Operation
	for _, op := range ops {
		switch {
		case op.OperationType == gcp.CreateCluster:
			ofCluster = op
		case op.OperationType == gcp.CreatePool && pool != "" && gcp.Target(op) == pool:
			ofPool = op
		}
	}
	if ofPool != nil && (ofCluster == nil || follows(ofPool, ofCluster)) {
		return ofPool
	}
	return ofCluster
}

// follows reports whether op began after create. Where their times are too coarse
// to tell, work on a pool comes after the create of its cluster.
func follows(op, create *container.Operation) bool {
	began, createBegan := gcp.Time(op.StartTime), gcp.Time(create.StartTime)
	if began.Equal(createBegan) {
		return create.OperationType == gcp.CreateCluster && gcp.Target(op) != ""
	}
	return began.After(createBegan)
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
