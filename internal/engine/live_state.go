package engine

import (
	"sync"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/track"
)

// liveState is what a job has last read. It is safe for concurrent use.
type liveState struct {
	mu   sync.Mutex
	last *container.Cluster
	// pools holds the pools that have been read since last was.
	pools map[string]*container.NodePool
	// create is the operation that created the cluster in this run, or nil.
	create *container.Operation
	// created is the cluster as that left it, if GKE acknowledged this run's request.
	created *container.Cluster
	// settled holds the cluster and pools that have had their time to recover.
	settled map[spec.ID]bool
}

func newLiveState(cluster *container.Cluster) *liveState {
	return &liveState{last: cluster, pools: map[string]*container.NodePool{}, settled: map[spec.ID]bool{}}
}

// cluster returns the cluster as last read, or nil if it was absent.
func (l *liveState) cluster() *container.Cluster {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last
}

func (l *liveState) setCluster(cluster *container.Cluster) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = cluster
	clear(l.pools)
}

// pool returns a pool as last read, or nil if it was absent.
func (l *liveState) pool(name string) *container.NodePool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if pool, read := l.pools[name]; read {
		return pool
	}
	return gcp.PoolOf(l.last, name)
}

func (l *liveState) setPool(name string, pool *container.NodePool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pools[name] = pool
}

// set keeps what following the work on id has read.
func (l *liveState) set(id spec.ID, result track.Result) {
	if id.Pool == "" {
		l.setCluster(result.Cluster)
	} else {
		l.setPool(id.Pool, result.Pool)
	}
}

func (l *liveState) createOperation() *container.Operation {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.create
}

func (l *liveState) ownCreate() *container.Cluster {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.created
}

// setCreate keeps how the cluster's create ended. acknowledged is true if GKE answered this run's
// request with an operation. A reply that was lost may have said that the cluster exists.
func (l *liveState) setCreate(result track.Result, acknowledged bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.create = result.Op
	if acknowledged {
		l.created = result.Cluster
	}
}

func (l *liveState) hasSettled(id spec.ID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.settled[id]
}

func (l *liveState) setSettled(id spec.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settled[id] = true
}
