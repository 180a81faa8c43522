package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"
)

// The methods in this file let a test look at the world and change it behind
// the client's back. They make no request, and panic on a test's mistake, such
// as editing a cluster that does not exist. A cluster is given as NAME, or as
// PROJECT/LOCATION/NAME when the name alone is ambiguous. Edit functions run
// under the Cloud's lock and must not call it.

// Deletion is a delete that a client asked for and GKE accepted.
type Deletion struct {
	Project  string `json:"project"`
	Location string `json:"location"`
	Cluster  string `json:"cluster"`
	// Pool is empty when the whole cluster was deleted.
	Pool string `json:"pool,omitempty"`
	// Status is the resource's at that moment, and VMs how many it had running.
	Status string    `json:"status"`
	VMs    int64     `json:"vms"`
	Time   time.Time `json:"time"`
	// Ran is whether it had ever been RUNNING.
	Ran bool `json:"ran,omitempty"`
	// Instance differs between two clusters, or two pools, of one name.
	Instance string `json:"instance,omitempty"`
}

func (c *cluster) deletion(pool string, now time.Time) Deletion {
	d := Deletion{Project: c.Project, Location: c.Location, Cluster: c.Name, Pool: pool, Status: *c.statusOf(pool), Time: now}
	d.Ran, d.Instance = c.Ran, c.instance(pool)
	if pool != "" {
		d.Ran = c.Nodes[pool].Ran
	}
	for name, n := range c.Nodes {
		if (pool == "" || pool == name) && n.runningAt(now) {
			d.VMs += n.total()
		}
	}
	return d
}

// instance identifies a pool, or with pool "" the cluster, among all that ever had its name.
func (c *cluster) instance(pool string) string {
	if pool == "" {
		return c.Resource.Id
	}
	return fmt.Sprint(c.Resource.Id, "/", pool, "/", c.Nodes[pool].Seed)
}

// Instance returns what a Deletion of the cluster or pool would have as its
// Instance, or "" if there is no such cluster or pool.
func (c *Cloud) Instance(ref, pool string) (instance string) {
	c.inspect(func(time.Time) {
		if record := c.world.find(ref); record != nil && (pool == "" || record.pool(pool) != nil) {
			instance = record.instance(pool)
		}
	})
	return instance
}

// inspect runs fn alone on an up-to-date world.
func (c *Cloud) inspect(fn func(now time.Time)) {
	err := c.transact(func(now time.Time) error {
		fn(now)
		return nil
	})
	if err != nil {
		panic(fmt.Sprintf("sim: %v", err))
	}
}

// find returns the cluster that ref names, or nil.
func (w *world) find(ref string) (found *cluster) {
	if id, key, ok := strings.Cut(ref, "/"); ok {
		return w.project(id).clusters[key]
	}
	for _, p := range w.allProjects() {
		for _, record := range p.clusters {
			if record.Name != ref {
				continue
			}
			if found != nil {
				panic(fmt.Sprintf("sim: several clusters are named %q", ref))
			}
			found = record
		}
	}
	return found
}

// editable returns a private copy of a cluster that must exist, as must the pool unless it is "".
func (w *world) editable(ref, pool string) *cluster {
	record := w.find(ref)
	if record == nil || (pool != "" && record.pool(pool) == nil) {
		panic(fmt.Sprintf("sim: no such cluster or pool: %s %s", ref, pool))
	}
	return clone(record)
}

// Cluster returns a cluster as the API would, or nil.
func (c *Cloud) Cluster(ref string) *container.Cluster {
	var record *cluster
	c.inspect(func(time.Time) { record = c.world.find(ref) })
	if record == nil {
		return nil
	}
	return convert[*container.Cluster](c.render(record))
}

// Pool returns a pool as the API would, or nil.
func (c *Cloud) Pool(ref, name string) *container.NodePool {
	return (&cluster{Resource: orZero(c.Cluster(ref))}).pool(name)
}

// Clusters returns every cluster, by project, location and name.
func (c *Cloud) Clusters() []*container.Cluster {
	var records []*cluster
	c.inspect(func(time.Time) {
		for _, p := range c.world.allProjects() {
			records = append(records, p.clustersIn("-")...)
		}
	})
	var all []*container.Cluster
	for _, record := range records {
		all = append(all, convert[*container.Cluster](c.render(record)))
	}
	return all
}

// Sizes returns the target size of a pool in each of its zones, or nil.
func (c *Cloud) Sizes(ref, pool string) (sizes map[string]int64) {
	c.inspect(func(time.Time) { sizes = maps.Clone(orZero(orZero(c.world.find(ref)).Nodes[pool]).Sizes) })
	return sizes
}

// Operations returns every operation, expired ones included, oldest first within each project.
func (c *Cloud) Operations() (all []*container.Operation) {
	c.inspect(func(now time.Time) {
		for _, p := range c.world.allProjects() {
			for _, id := range slices.Sorted(maps.Keys(p.operations)) {
				all = append(all, p.operations[id].view(p.Number, now))
			}
		}
	})
	return all
}

// Deletions returns what clients have deleted, oldest first.
func (c *Cloud) Deletions() (all []Deletion) {
	c.inspect(func(time.Time) { all = slices.Clone(c.world.deletions) })
	return all
}

// Seed makes a cluster that is running at once, without an operation. The
// request is checked and given defaults like any other, but quota, roles and
// policies do not stop it. With neither pools nor a count it gets one node.
func (c *Cloud) Seed(project, location string, request *container.Cluster) error {
	body := document{"cluster": convert[document](request)}
	if len(request.NodePools) == 0 && request.InitialNodeCount == 0 {
		body.set("cluster.initialNodeCount", 1)
	}
	body, err := checkBody(encode(body), "CreateClusterRequest", false)
	if err != nil {
		return err
	}
	return c.transact(func(now time.Time) error {
		record, err := c.world.buildCluster(c.world.project(project), location, body.object("cluster"), now)
		if err != nil {
			return err
		}
		record.Resource.Status = running
		serial := c.world.nextSerial()
		for _, pool := range record.Resource.NodePools {
			n := record.Nodes[pool.Name]
			pool.Status, n.Seed, n.Created, n.Up = running, serial, now, now
		}
		c.world.commit(change{Cluster: record})
		return nil
	})
}

// EditCluster changes a cluster and its pools at once, unchecked. Links, tags
// and the older fields that mirror newer ones are derived, and cannot be edited.
func (c *Cloud) EditCluster(ref string, edit func(*container.Cluster)) {
	c.inspect(func(time.Time) {
		record := c.world.editable(ref, "")
		edit(record.Resource)
		record.syncNodes()
		c.world.commit(change{Cluster: clone(record)})
	})
}

// EditPool is EditCluster for one pool.
func (c *Cloud) EditPool(ref, pool string, edit func(*container.NodePool)) {
	c.EditCluster(ref, func(resource *container.Cluster) { edit((&cluster{Resource: resource}).pool(pool)) })
}

func (c *Cloud) editNodes(ref, pool string, edit func(*nodes)) {
	c.inspect(func(time.Time) {
		record := c.world.editable(ref, pool)
		edit(record.Nodes[pool])
		c.world.commit(change{Cluster: record})
	})
}

// Resize sets a pool's size in each zone, as the autoscaler would.
func (c *Cloud) Resize(ref, pool string, perZone int64) {
	c.editNodes(ref, pool, func(n *nodes) { n.resize(perZone) })
}

// BreakVMs takes a pool's VMs down with an error, or with nil brings them up. Its status stays.
func (c *Cloud) BreakVMs(ref, pool string, cause *VMError) {
	c.editNodes(ref, pool, func(n *nodes) { n.Down, n.Error, n.ErrorFrom = cause != nil, cause, time.Now() })
}

// Remove makes a pool vanish, or with pool "" the whole cluster.
func (c *Cloud) Remove(ref, pool string) {
	c.inspect(func(time.Time) {
		record := c.world.editable(ref, pool)
		if pool == "" {
			c.world.commit(change{Removed: &record.clusterID})
			return
		}
		record.removePool(pool)
		c.world.commit(change{Cluster: record})
	})
}

// Occupy has GKE start an upgrade of its own on a pool, or with pool "" on the
// cluster, which changes nothing and takes a modelled duration.
func (c *Cloud) Occupy(ref, pool string, takes time.Duration) {
	c.inspect(func(now time.Time) {
		op := &operation{Type: upgradeMasterOp}
		if pool != "" {
			op = &operation{Type: upgradeNodesOp, Pool: pool}
		}
		c.start(op, c.world.editable(ref, pool), takes, now)
	})
}

// Finish ends every running operation now, and lets what is settling settle.
func (c *Cloud) Finish() {
	c.inspect(func(now time.Time) {
		for len(c.world.agenda) > 0 {
			if op, isCurrent := c.world.popAgenda(); isCurrent {
				c.step(op, now)
			}
		}
	})
}

// ExpireOperations makes the API forget every finished operation.
func (c *Cloud) ExpireOperations() {
	c.inspect(func(time.Time) {
		for _, p := range c.world.allProjects() {
			for _, op := range p.operations {
				if op.Done && !op.Expired {
					op = clone(op)
					op.Expired = true
					c.world.commit(change{Operation: op})
				}
			}
		}
	})
}

// Project returns a copy of a project's settings.
func (c *Cloud) Project(id string) (settings *Project) {
	c.inspect(func(time.Time) { settings = c.world.project(id).editable() })
	return settings
}

// EditProject changes a project's settings. With both a Dir and a scenario,
// edit is also applied to the settings as they are without the scenario.
func (c *Cloud) EditProject(id string, edit func(*Project)) {
	c.inspect(func(time.Time) { c.world.editProject(c.world.project(id), edit) })
}
