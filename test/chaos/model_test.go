package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
)

// A model is what a story declares. It writes the Terraform file, and judges
// the cloud by itself, without slipway's help.
type model []*cluster

type cluster struct {
	name, location string
	autopilot      bool
	keepsDefault   bool
	protected      bool
	labels         map[string]string
	pools          []*pool
	// strangers names the pools that another tool has added.
	strangers []string
}

const machineType = "n1-standard-2"

// terraformSuffix is what the provider puts after a name_prefix.
const terraformSuffix = "20240102030405000000000001"

type pool struct {
	name      string
	generated bool
	size      int64
	// most is the autoscaler's limit, or 0 for a fixed size.
	most      int64
	spot, gpu bool
	tier      string
}

func randomModel(d dice) model {
	var m model
	for i := range 1 + d.upTo(6)/5 {
		c := &cluster{name: fmt.Sprintf("c%d", i), location: pick(d, "us-central1-a", "us-central1"), labels: map[string]string{"team": "a"}}
		c.autopilot = c.location == "us-central1" && d.oneIn(5)
		if !c.autopilot {
			c.keepsDefault = d.oneIn(3)
			for j := range d.upTo(4) {
				c.pools = append(c.pools, randomPool(d, fmt.Sprintf("p%d", j), c))
			}
		}
		m = append(m, c)
	}
	return m
}

func randomPool(d dice, name string, c *cluster) *pool {
	p := &pool{name: name, generated: d.oneIn(3), size: int64(1 + d.upTo(2)), spot: d.oneIn(4), gpu: c.location == "us-central1-a" && d.oneIn(6), tier: "a"}
	if d.oneIn(2) {
		p.most = 4
	}
	return p
}

func (c *cluster) address() string { return "google_container_cluster." + c.name }

func (p *pool) address(c *cluster) string {
	return "google_container_node_pool." + c.name + "_" + p.name
}

func (m model) terraform() string {
	var lines []string
	for _, c := range m {
		lines = append(lines, c.terraform()...)
		for _, p := range c.pools {
			lines = append(lines, p.terraform(c)...)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func (c *cluster) terraform() (lines []string) {
	line := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	line(`resource "google_container_cluster" %q {`, c.name)
	line("name = %q\nlocation = %q\ndeletion_protection = %t", c.name, c.location, c.protected)
	line("resource_labels = {")
	for _, key := range slices.Sorted(maps.Keys(c.labels)) {
		line("%s = %q", key, c.labels[key])
	}
	line("}")
	if c.autopilot {
		line("enable_autopilot = true")
	} else {
		line("initial_node_count = 1\nremove_default_node_pool = %t", !c.keepsDefault)
	}
	return append(lines, "}")
}

func (p *pool) terraform(c *cluster) (lines []string) {
	line := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	line(`resource "google_container_node_pool" "%s_%s" {`, c.name, p.name)
	line("cluster = %s.id\nnode_count = %d", c.address(), p.size)
	if p.generated {
		line(`name_prefix = "%s-"`, p.name)
	} else {
		line("name = %q", p.name)
	}
	if p.most > 0 {
		line("autoscaling {\nmin_node_count = 1\nmax_node_count = %d\n}", p.most)
	}
	line("node_config {\nmachine_type = %q\nspot = %t", machineType, p.spot)
	if p.tier != "" {
		line("labels = { tier = %q }", p.tier)
	} else {
		line(`labels = { untiered = "yes" }`)
	}
	if p.gpu {
		line("guest_accelerator {\ntype = \"nvidia-tesla-t4\"\ncount = 1\n}")
	}
	return append(lines, "}", "}")
}

// isTemporary reports whether a pool is one that slipway builds only to delete
// it: a default pool that is to be removed, or a bridge. No story names a pool so.
func (m model) isTemporary(clusterName, poolName string) bool {
	if strings.Contains(poolName, "bridge") {
		return true
	}
	return poolName == "default-pool" && slices.ContainsFunc(m, func(c *cluster) bool { return c.name == clusterName && !c.keepsDefault })
}

// amiss says how the cloud differs from the model, or "".
func (m model) amiss(cloud *sim.Cloud) string {
	found := 0
	for _, have := range cloud.Clusters() {
		i := slices.IndexFunc(m, func(c *cluster) bool { return c.name == have.Name })
		switch {
		case have.Name == bystander && have.Status == "RUNNING" && len(have.ResourceLabels) == 0:
			continue
		case i < 0:
			return have.Name + " is an orphan, or is someone else's and was touched"
		}
		if amiss := m[i].amiss(cloud, have); amiss != "" {
			return have.Name + ": " + amiss
		}
		found++
	}
	if found != len(m) {
		return fmt.Sprintf("%d of the %d declared clusters exist", found, len(m))
	}
	return ""
}

func (c *cluster) amiss(cloud *sim.Cloud, have *container.Cluster) string {
	labels := maps.Clone(have.ResourceLabels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasPrefix(key, "slipway-") || strings.HasPrefix(key, "goog-") })
	switch {
	case have.Status != "RUNNING":
		return "it is " + have.Status
	case !maps.Equal(labels, c.labels):
		return fmt.Sprintf("its labels are %v", labels)
	case strings.Contains(fmt.Sprint(have.ResourceLabels), "bridge"):
		return fmt.Sprintf("a roll is still on record in %v", have.ResourceLabels)
	case c.autopilot:
		return ""
	}
	left := slices.DeleteFunc(slices.Clone(have.NodePools), func(p *container.NodePool) bool { return slices.Contains(c.strangers, p.Name) })
	pools := c.pools
	if c.keepsDefault {
		pools = append([]*pool{{name: "default-pool", size: 1}}, pools...)
	}
	for _, p := range pools {
		i := slices.IndexFunc(left, func(have *container.NodePool) bool { return p.is(have.Name) })
		if i < 0 {
			return "pool " + p.name + " is missing"
		}
		if amiss := p.amiss(left[i], cloud.Sizes(c.name, left[i].Name)); amiss != "" {
			return "pool " + p.name + ": " + amiss
		}
		left = slices.Delete(left, i, i+1)
	}
	if len(left) > 0 {
		return "pool " + left[0].Name + " is an orphan or a duplicate"
	}
	return ""
}

func (p *pool) is(name string) bool {
	if p.generated {
		return strings.HasPrefix(name, p.name+"-") && !strings.HasSuffix(name, terraformSuffix)
	}
	return name == p.name
}

// liveName returns the name that the pool has in the cloud, where it must exist.
func (p *pool) liveName(cloud *sim.Cloud, c *cluster) string {
	pools := cloud.Cluster(c.name).NodePools
	return pools[slices.IndexFunc(pools, func(have *container.NodePool) bool { return p.is(have.Name) })].Name
}

func (p *pool) amiss(have *container.NodePool, sizes map[string]int64) string {
	var most int64
	if have.Autoscaling != nil && have.Autoscaling.Enabled {
		most = have.Autoscaling.MaxNodeCount
	}
	switch {
	case have.Status != "RUNNING":
		return "it is " + have.Status
	case most != p.most:
		return fmt.Sprintf("it scales to %d", most)
	case have.Config.Labels["tier"] != p.tier || have.Config.Spot != p.spot:
		return fmt.Sprintf("its labels are %v and spot is %t", have.Config.Labels, have.Config.Spot)
	}
	for zone, size := range sizes {
		if p.most == 0 && size != p.size {
			return fmt.Sprintf("it has %d nodes in %s", size, zone)
		}
	}
	return ""
}
