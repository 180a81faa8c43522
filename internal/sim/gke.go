package sim

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"
)

func checkLocation(location string) error {
	if !isZone(location) && !isRegion(location) {
		return invalid("Location %q does not exist.", location)
	}
	return nil
}

// checkScope accepts a location, or "-" for all of them.
func (c *call) checkScope() error {
	if c.vars["location"] == "-" {
		return nil
	}
	return checkLocation(c.vars["location"])
}

// target returns the cluster in the call's path, having checked that the pool there exists.
func (c *call) target() (*cluster, error) {
	if err := c.checkScope(); err != nil {
		return nil, err
	}
	id := clusterID{c.project.ID, c.vars["location"], c.vars["cluster"]}
	record := c.project.clusters[id.key()]
	if record == nil {
		return nil, notFound("Not found: %s.", id.path())
	}
	if pool, ok := c.vars["pool"]; ok && record.pool(pool) == nil {
		return nil, poolNotFound(pool)
	}
	return record, nil
}

func poolNotFound(name string) error { return notFound("Not found: node pool %q not found.", name) }

func (c *Cloud) getServerConfig(call *call) (any, error) {
	if err := checkLocation(call.vars["location"]); err != nil {
		return nil, err
	}
	return call.project.Versions, nil
}

func (c *Cloud) getCluster(call *call) (any, error) {
	record, err := call.target()
	return deferred(func() any { return c.render(record) }), err
}

func (p *project) clustersIn(location string) (found []*cluster) {
	for _, key := range slices.Sorted(maps.Keys(p.clusters)) {
		if record := p.clusters[key]; location == "-" || record.Location == location {
			found = append(found, record)
		}
	}
	return found
}

func (c *Cloud) listClusters(call *call) (any, error) {
	if err := call.checkScope(); err != nil {
		return nil, err
	}
	records := call.project.clustersIn(call.vars["location"])
	return deferred(func() any {
		reply := newListing("clusters", call)
		for _, record := range records {
			reply.add(record.Location, c.render(record))
		}
		return reply.encode()
	}), nil
}

func (c *Cloud) getPool(call *call) (any, error) {
	record, err := call.target()
	return deferred(func() any { return record.completePool(clone(record.pool(call.vars["pool"]))) }), err
}

func (c *Cloud) listPools(call *call) (any, error) {
	record, err := call.target()
	return deferred(func() any {
		pools := clone(record.Resource.NodePools)
		for _, pool := range pools {
			record.completePool(pool)
		}
		return &container.ListNodePoolsResponse{NodePools: pools}
	}), err
}

func (c *call) operation() (*operation, error) {
	if err := c.checkScope(); err != nil {
		return nil, err
	}
	op := c.project.operations[c.vars["operation"]]
	if op == nil || op.Expired || op.Location != c.vars["location"] {
		return nil, notFound("Not found: projects/%s/locations/%s/operations/%s.", c.project.ID, c.vars["location"], c.vars["operation"])
	}
	return op, nil
}

// report is the reply that shows op.
func (c *call) report(op *operation) deferred {
	number := c.project.Number
	return func() any { return op.render(number, c.now) }
}

func (c *Cloud) getOperation(call *call) (any, error) {
	op, err := call.operation()
	if err != nil {
		return nil, err
	}
	return call.report(op), nil
}

func (c *Cloud) listOperations(call *call) (any, error) {
	if err := call.checkScope(); err != nil {
		return nil, err
	}
	ops, number := slices.Collect(maps.Values(call.project.operations)), call.project.Number
	return deferred(func() any {
		slices.SortFunc(ops, func(a, b *operation) int { return strings.Compare(a.ID, b.ID) })
		reply := newListing("operations", call)
		for _, op := range ops {
			if location := call.vars["location"]; !op.Expired && (location == "-" || location == op.Location) {
				reply.add(op.Location, op.render(number, call.now))
			}
		}
		return reply.encode()
	}), nil
}

func (c *Cloud) cancelOperation(call *call) (any, error) {
	op, err := call.operation()
	if err != nil {
		return nil, err
	}
	if op.Done || op.Type != upgradeNodesOp {
		return nil, precondition("Operation %s cannot be cancelled: only a running node upgrade can.", op.ID)
	}
	op = clone(op)
	op.Outcome = Outcome{Message: "Operation was aborted: " + op.ID + "."}
	c.step(op, call.now)
	return &container.Empty{}, nil
}

func (c *Cloud) deleteResource(call *call) (any, error) {
	record, err := call.target()
	if err != nil {
		return nil, err
	}
	op, takes := &operation{Type: deleteClusterOp}, deleteClusterTime
	if pool := call.vars["pool"]; pool != "" {
		op, takes = &operation{Type: deletePoolOp, Pool: pool}, deletePoolTime
		err = call.project.checkWritable(record, pool)
	} else {
		err = call.project.checkIdle(record, "")
	}
	if err != nil {
		return nil, err
	}
	op.Outcome = c.outcomeOf(call, nil)
	return call.report(c.start(op, clone(record), takes, call.now)), nil
}

// checkWritable refuses a change to a pool, or with pool "" to the cluster, that cannot be made now.
func (p *project) checkWritable(record *cluster, pool string) error {
	if pool != "" && record.autopilot() {
		return invalid("Autopilot node pools cannot be accessed or modified.")
	}
	if err := p.checkIdle(record, pool); err != nil {
		return err
	}
	if record.Resource.Status == failed {
		return invalid("Cluster %s is in state ERROR and can only be deleted.", record.Name)
	}
	return nil
}
