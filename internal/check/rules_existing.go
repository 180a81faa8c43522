package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file holds the rules about which clusters and pools exist, or must.

func checkNamesFree(c *cluster) {
	if c.createsByPlan() && c.canCheckFact(c.live, cause.AlreadyExists) {
		c.reportTaken(c.id, c.live.Value.Status)
	}
	for _, p := range c.pools {
		if p.want.Kind != spec.Separate || p.want.Generated || !p.creating {
			continue
		}
		if live := gcp.PoolOf(c.liveIfKept(), p.api.Name); live != nil && p.createsByPlan() {
			p.reportTaken(c.id.WithPool(live.Name), live.Status)
		}
		if p.api.Name == spec.DefaultPoolName && c.comesWithDefaultPool() {
			p.fail(cause.AlreadyExists, "name", "The cluster comes with a pool named default-pool already.",
				"Use another name, or set this on the cluster:"+p.set("remove_default_node_pool", cty.True))
		}
	}
}

// createsByPlan reports whether a Terraform plan creates the subject. Files alone do not
// tell, since Terraform's state may hold it. slipway apply refuses a taken name when it plans.
func (s *subject) createsByPlan() bool { return s.creating && s.fromPlan() && !s.Planned.Importing }

// comesWithDefaultPool reports whether Terraform creates the cluster with a default pool that stays.
func (c *cluster) comesWithDefaultPool() bool {
	if !c.createdByProvider() || c.whyUnknown("remove_default_node_pool") != "" {
		return false
	}
	return slices.ContainsFunc(c.pools, func(p *pool) bool { return p.want.Kind == spec.Default && !p.byAutopilot && !p.temporary })
}

// reportTaken is for a plan that creates what exists now, with that status.
func (s *subject) reportTaken(id spec.ID, status string) {
	replacesItself := s.Planned.Action == model.Replace && s.pass.toBeDeleted[id]
	if replacesItself && s.Lifecycle.CreateBeforeDestroy {
		s.fail(cause.AlreadyExists, "name",
			fmt.Sprintf("create_before_destroy would create %s while the old one still has the name.", id.Name()),
			"Give the new one another name, or remove create_before_destroy.")
		return
	}
	if s.pass.toBeDeleted[id] {
		return
	}
	importID, doubt := id.Path(), ""
	if id.Pool != "" {
		importID = strings.Join([]string{id.Project, id.Location, id.Cluster, id.Pool}, "/")
	}
	if status == "STOPPING" {
		doubt = "It is being deleted, and may be gone in time."
	}
	s.failUnless(doubt, cause.AlreadyExists, "name",
		fmt.Sprintf("The plan creates %s, which exists already in %s.", id.Name(), id.Location),
		"Use another name. Or, if it is yours, bring it into the state and plan again:"+command("terraform", "import", s.Address, importID))
}

// checkPoolsFindCluster is for a pool that refers to its cluster, but names another project or location.
func checkPoolsFindCluster(c *cluster) {
	for _, p := range c.pools {
		there := p.want.Elsewhere
		if there == (spec.ID{}) || !p.creating {
			continue
		}
		argument, right := "location", c.id.Location
		if there.Location == c.id.Location {
			argument, right = "project", c.id.Project
		}
		p.fail(cause.ClusterNotFound, argument,
			fmt.Sprintf("The pool would look for its cluster under %s, and the cluster is under %s.", there.Parent(), c.id.Parent()),
			"Give the pool its cluster's "+argument+"; node_locations is what chooses its zones:"+p.setText(argument, right))
	}
}

// checkClusterDeclaredElsewhere is for a cluster that only pools refer to.
func checkClusterDeclaredElsewhere(c *cluster) {
	name := c.id.Cluster
	if !c.want.DeclaredElsewhere || name == "" {
		return
	}
	if strings.Contains(name, "/") {
		c.fail(cause.ClusterNotFound, "cluster", fmt.Sprintf("%q is neither a cluster's name nor its id.", name),
			"Give the name alone, or projects/PROJECT/locations/LOCATION/clusters/NAME.")
		return
	}
	c.noteFailure(c.live, cause.ClusterNotFound)
	listing := c.cloud.Clusters(c.id.Project)
	if !c.live.Absent || !listing.Known || !c.canCheck(c.pass.mayCreateCluster(), cause.ClusterNotFound) {
		return
	}
	message := fmt.Sprintf("Project %s has no cluster %q in %s.", c.id.Project, name, c.id.Location)
	var names []string
	for _, id := range sortedIDs(listing.Value) {
		if id.Cluster == name && id.Location != c.id.Location {
			c.fail(cause.ClusterNotFound, "location", message+" It has one of that name in "+id.Location+".",
				"Give the pool its cluster's location:"+c.setText("location", id.Location))
			return
		}
		names = append(names, id.Cluster)
	}
	c.fail(cause.ClusterNotFound, "cluster", message+text.DidYouMean(name, names),
		"Name a cluster that this lists:"+gcloud("container clusters list", "--project="+c.id.Project))
}

// mayCreateCluster says why the run may create a cluster of any name, or returns "".
func (p *pass) mayCreateCluster() string {
	if i := slices.IndexFunc(p.clusters, func(c *cluster) bool { return c.creating && c.id.Cluster == "" }); i >= 0 {
		return "the name of " + p.clusters[i].Address + " is not known"
	}
	return p.declared.whyIncomplete
}

func checkBusy(c *cluster) {
	if c.liveIfKept() == nil {
		return
	}
	history := c.cloud.Operations(c.id.Project)
	if !c.canCheckFact(history, cause.OperationInProgress) {
		return
	}
	for _, op := range history.Value.Of(c.id) {
		if op.Status == "" || gcp.Done(op) {
			continue
		}
		c.warn(cause.OperationInProgress, "",
			fmt.Sprintf("GKE is working on cluster %s (%s), and will take no other change until that ends.",
				c.id.Cluster, cmp.Or(op.OperationType, op.Name)),
			"slipway apply waits by itself. To wait beforehand:"+
				gcloud("container operations wait", op.Name, "--project="+c.id.Project, "--location="+c.id.Location))
		return
	}
}

func checkHasPools(c *cluster) {
	if !c.creating || len(c.want.Pools) > 0 || !c.removesDefaultPool() || c.mayHaveOtherPools() {
		return
	}
	c.warn(cause.NoNodePool, "remove_default_node_pool",
		"The default pool is removed and no other is declared here, so the cluster could run nothing.",
		"Add a google_container_node_pool, or keep the default pool:"+c.set("remove_default_node_pool", cty.False))
}
