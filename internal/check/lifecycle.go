package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file holds the rules about what exists already, or is to be deleted.

// checkNameFree is for plans. Of a folder it is not known what Terraform's
// state holds, and slipway apply has its own word on what is not its own.
func checkNameFree(c *cluster) {
	taken := func(s *subject, id spec.ID, exists bool) {
		if s.Planned == nil || !s.creating || s.Planned.Importing || !read(s, c.live, cause.AlreadyExists) || !exists || c.pass.going[id] {
			return
		}
		if s.Planned.Action == model.Replace {
			s.fail(cause.AlreadyExists, "name", fmt.Sprintf("create_before_destroy would create %s while the old one still has the name.", id.Name()),
				"Give the new one another name, or remove create_before_destroy.")
			return
		}
		importID := id.Path()
		if id.Pool != "" {
			importID = strings.Join([]string{id.Project, id.Location, id.Cluster, id.Pool}, "/")
		}
		s.fail(cause.AlreadyExists, "name", fmt.Sprintf("The plan creates %s, which exists already in %s.", id.Name(), id.Location),
			"Use another name. Or, if it is yours, bring it into the state and plan again:\n  "+text.Command("terraform", "import", s.Address, importID))
	}
	taken(&c.subject, c.id, c.live.Known)
	for _, p := range c.pools {
		switch {
		case p.want.Kind != spec.Separate:
		case p.live != nil && !p.want.Generated:
			taken(&p.subject, c.id.WithPool(p.live.Name), true)
		case p.creating && p.api.Name == spec.DefaultPoolName && c.creating && c.want.Throwaway == nil && c.pass.stack.Terraform && c.whyUnknown("remove_default_node_pool") == "" &&
			slices.ContainsFunc(c.pools, func(other *pool) bool { return other.want.Kind == spec.Default && !other.managed }):
			p.fail(cause.AlreadyExists, "name", "The cluster comes with a pool named default-pool already.", "Use another name, or set this on the cluster:"+p.set("remove_default_node_pool", cty.True))
		}
	}
}

func checkClusterFound(c *cluster) {
	for _, p := range c.pools {
		if there := p.want.Elsewhere; there != (spec.ID{}) && p.creating {
			argument, own := "location", c.id.Location
			if there.Location == own {
				argument, own = "project", c.id.Project
			}
			p.fail(cause.ClusterNotFound, argument,
				fmt.Sprintf("The pool would look for its cluster under %s, and the cluster is under %s.", there.Parent(), c.id.Parent()),
				"Give the pool its cluster's "+argument+"; node_locations is what chooses its zones:"+p.setText(argument, own))
		}
	}
	if !c.want.External || c.id.Cluster == "" {
		return
	}
	if strings.Contains(c.id.Cluster, "/") {
		c.fail(cause.ClusterNotFound, "cluster", fmt.Sprintf("%q is neither a cluster's name nor its id.", c.id.Cluster),
			"Give the name alone, or projects/PROJECT/locations/LOCATION/clusters/NAME.")
		return
	}
	if read(&c.subject, c.live, cause.ClusterNotFound); !c.live.Absent || !c.unless(c.pass.mayCreateCluster(), cause.ClusterNotFound) {
		return
	}
	message := fmt.Sprintf("Project %s has no cluster %q in %s.", c.id.Project, c.id.Cluster, c.id.Location)
	fix := "Name a cluster that this lists:" + gcloud("container", "clusters", "list", "--project="+c.id.Project)
	var names []string
	for _, id := range sortedIDs(c.cloud.Clusters(c.id.Project).Value) {
		if names = append(names, id.Cluster); id.Cluster == c.id.Cluster {
			c.fail(cause.ClusterNotFound, "location", message+" It has one of that name in "+id.Location+".", "Give the pool its cluster's location:"+c.setText("location", id.Location))
			return
		}
	}
	c.fail(cause.ClusterNotFound, "cluster", message+text.DidYouMean(c.id.Cluster, names), fix)
}

func sortedIDs(listing *gcp.Listing) []spec.ID {
	return slices.SortedFunc(maps.Keys(listing.Clusters), func(a, b spec.ID) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Location, b.Location))
	})
}

// mayCreateCluster says why the run may create a cluster of any name, or returns "".
func (p *pass) mayCreateCluster() string {
	if i := slices.IndexFunc(p.clusters, func(c *cluster) bool { return c.creating && c.id.Cluster == "" }); i >= 0 {
		return "the name of " + p.clusters[i].Address + " is not known"
	}
	return p.declared.unread
}

func checkBusy(c *cluster) {
	if c.kept() == nil {
		return
	}
	history := c.cloud.Operations(c.id.Project)
	if !read(&c.subject, history, cause.OperationInProgress) {
		return
	}
	for _, op := range history.Value.Of(c.id) {
		if op.Status != "" && !gcp.Done(op) {
			c.warn(cause.OperationInProgress, "", fmt.Sprintf("GKE is working on cluster %s (%s), and will take no other change until that ends.", c.id.Cluster, cmp.Or(op.OperationType, op.Name)),
				"slipway apply waits by itself. To wait beforehand:"+gcloud("container", "operations", "wait", op.Name, "--project="+c.id.Project, "--location="+c.id.Location))
			return
		}
	}
}

func checkHasPools(c *cluster) {
	scaling := cmp.Or(c.api.Autoscaling, &container.ClusterAutoscaling{})
	if !c.creating || len(c.want.Pools) > 0 || c.want.Throwaway == nil || c.autopilot() || scaling.EnableNodeAutoprovisioning || c.pass.declared.unread != "" ||
		slices.ContainsFunc(c.pass.clusters, func(other *cluster) bool { return other.want.External && other.id.Cluster == "" }) {
		return
	}
	c.warn(cause.NoNodePool, "remove_default_node_pool", "The default pool is removed and no other is declared here, so the cluster could run nothing.",
		"Add a google_container_node_pool, or keep the default pool:"+c.set("remove_default_node_pool", cty.False))
}

// checkDefaultPoolUpdate knows that the provider sends a change to a cluster's
// own node settings to the pool named default-pool.
func checkDefaultPoolUpdate(c *cluster) {
	live := c.kept()
	if !c.pass.stack.Terraform || c.creating || c.want.External || live != nil && (gcp.PoolOf(live, spec.DefaultPoolName) != nil || len(live.NodePools) == 0) || live == nil && c.want.Throwaway == nil {
		return
	}
	for _, argument := range []string{"node_version", "node_config"} {
		if c.touches(argument) && c.arg(argument) != nil {
			c.report(errorIf(c.Planned != nil && live != nil && argument == "node_version"), cause.BadUpdateRequest, argument,
				fmt.Sprintf("The provider sends a change to the cluster's own %s to default-pool, which this cluster does not have.", argument),
				"Make the change on the pools, and leave the cluster's alone:\n  lifecycle {\n    ignore_changes = ["+argument+"]\n  }")
		}
	}
}

// doomed returns the clusters that a plan deletes or replaces.
func (p *pass) doomed() (instances []*model.Instance) {
	for _, c := range p.clusters {
		if !c.want.External && c.Planned != nil && c.Planned.Action == model.Replace {
			instances = append(instances, c.Instance)
		}
	}
	return append(instances, p.declared.deleted[spec.ClusterType]...)
}

func checkProtection(p *pass) {
	for _, instance := range p.doomed() {
		before := instance.Planned.Before
		if protected, _ := before.Get("deletion_protection").Bool(); !protected || textOf(before.Get("deletion_policy")) == "ABANDON" {
			continue
		}
		s := subject{Source: sourceOf(instance), pass: p}
		verb, fix := "destroys", "If that is meant, first apply this on its own, since it is the state's value that counts:"+s.set("deletion_protection", cty.False)
		if planned := instance.Planned; planned.Action == model.Replace {
			verb = "replaces"
			if len(planned.ForcedBy) > 0 {
				verb = "changes " + some(planned.ForcedBy) + " and so replaces"
			}
			if planned.Reason == "replace_because_tainted" {
				fix = "The cluster is tainted. If it is sound, keep it:\n  " + text.Command("terraform", "untaint", instance.Address) + "\n" + fix
			}
		}
		s.fail(cause.DeletionProtection, "deletion_protection",
			fmt.Sprintf("The plan %s the cluster, whose state has deletion_protection on. The provider will refuse, after destroying what depends on the cluster, its pools included.", verb), fix)
	}
}

// checkLeftovers looks for what Kubernetes made for a cluster's Services and
// Ingresses. It can outlive the cluster, and then blocks deleting the network.
func checkLeftovers(p *pass) {
	for _, c := range p.deleted {
		if c.want.ID.Pool != "" || !read(&c.subject, c.live, cause.LeftoverResources) {
			continue
		}
		v := c.network()
		firewalls := v.cloud.Firewalls(v.project, v.name)
		if !read(&c.subject, firewalls, cause.LeftoverResources) {
			continue
		}
		var left []string
		for _, rule := range firewalls.Value.Firewalls {
			own := slices.ContainsFunc(rule.TargetTags, func(tag string) bool {
				hash, ok := strings.CutPrefix(strings.TrimSuffix(tag, "-node"), "gke-"+c.id.Cluster+"-")
				return ok && !strings.Contains(hash, "-")
			})
			if own && strings.HasPrefix(rule.Name, "k8s") {
				left = append(left, rule.Name)
			}
		}
		if len(left) > 0 {
			c.warn(cause.LeftoverResources, "", fmt.Sprintf("The cluster still has load balancers, whose parts (%s) can outlive it, use up quota and block deleting network %s.", some(left), v.name),
				"Delete its Ingresses and its Services of type LoadBalancer first. This lists them:\n  kubectl get ingress,service --all-namespaces")
		}
	}
}

// checkWorkloadPool looks for grants to a project's workload pool, which comes
// into being with its first cluster that has Workload Identity.
func checkWorkloadPool(p *pass) {
	for _, c := range p.clusters {
		name := c.id.Project + ".svc.id.goog"
		provides := func(c *cluster) bool { return c.autopilot() || c.arg("workload_identity_config") != nil }
		if !c.creating || c.id.Project == "" || !provides(c) || !p.first("workload pool", name) {
			continue
		}
		makers := map[string]bool{}
		for _, other := range p.clusters {
			for _, pool := range other.pools {
				makers[pool.Address] = provides(other)
			}
			makers[other.Address] = provides(other)
		}
		for _, grant := range p.declared.pending(grantTypes()...) {
			names := slices.ContainsFunc(membersOf(grant).List(), func(member *model.Value) bool { return strings.Contains(textOf(member), name) })
			if !names || p.declared.waitsFor(grant, func(address string) bool { return makers[address] }) {
				continue
			}
			s := subject{Source: sourceOf(grant), pass: p}
			listing := c.cloud.Clusters(c.id.Project)
			if !read(&s, listing, cause.WorkloadPoolMissing) || slices.ContainsFunc(slices.Collect(maps.Values(listing.Value.Clusters)), hasWorkloadPool) {
				break
			}
			s.warn(cause.WorkloadPoolMissing, "", fmt.Sprintf("This grant does not wait for the cluster that brings the pool %s into being, so unless the project has had such a cluster it fails with \"Identity Pool does not exist\".", name),
				"Make it wait for "+c.Address+" with depends_on, or take the pool's name from that resource's workload_identity_config.")
		}
	}
}

func hasWorkloadPool(live *container.Cluster) bool {
	return live.WorkloadIdentityConfig != nil && live.WorkloadIdentityConfig.WorkloadPool != ""
}
