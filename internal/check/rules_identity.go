package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/tf/model"
)

// This file holds the rules about Workload Identity and Google Groups.

const (
	identityArg        = "workload_identity_config"
	workloadPoolArg    = identityArg + ".workload_pool"
	workloadPoolSuffix = ".svc.id.goog"
)

// workloadPoolOf returns the workload pool of a cluster, which may be nil, or "".
func workloadPoolOf(cluster *container.Cluster) string {
	if cluster == nil || cluster.WorkloadIdentityConfig == nil {
		return ""
	}
	return cluster.WorkloadIdentityConfig.WorkloadPool
}

func usesMetadataServer(config *container.NodeConfig) bool {
	return config != nil && config.WorkloadMetadataConfig != nil && config.WorkloadMetadataConfig.Mode == "GKE_METADATA"
}

func (c *cluster) hasWorkloadIdentity() facts.Answer {
	switch {
	case c.autopilot() || workloadPoolOf(c.api) != "" || workloadPoolOf(c.liveIfKept()) != "":
		return facts.Yes
	case c.whySettingUnknown(workloadPoolArg, "enable_autopilot") != "", !c.creating && c.liveIfKept() == nil:
		return facts.Perhaps
	}
	return facts.No
}

func (c *cluster) addWorkloadIdentity() string {
	return "Add this to the cluster:" + c.setText(workloadPoolArg, cmp.Or(c.id.Project, "PROJECT")+workloadPoolSuffix)
}

func checkMetadataServer(p *pool) {
	const argument = "node_config.workload_metadata_config"
	if c := p.cluster; usesMetadataServer(p.config) && p.sends(argument) && c.hasWorkloadIdentity() == facts.No {
		p.report(errorIf(c.creating), cause.FieldInvalid, argument,
			"GKE_METADATA needs Workload Identity, which the cluster does not have.", c.addWorkloadIdentity())
	}
}

func checkWorkloadPoolName(c *cluster) {
	written, project := workloadPoolOf(c.api), c.id.Project
	// The pool of a project that is known by its number, or is scoped by a domain, has another name.
	if c.want.DeclaredElsewhere || !c.sends(workloadPoolArg) || !isProjectID(project) || strings.Contains(project, ":") {
		return
	}
	if own := project + workloadPoolSuffix; written != "" && written != own {
		c.warn(cause.FieldInvalid, workloadPoolArg,
			fmt.Sprintf("GKE takes only the workload pool of the cluster's own project, not %q.", written),
			"Use that one:"+c.setText(workloadPoolArg, own))
	}
}

// checkIdentityRemoval is for a cluster that turns Workload Identity off, which its pools must give up first.
func checkIdentityRemoval(c *cluster) {
	declaredOff := c.arg(identityArg) != nil && workloadPoolOf(c.api) == "" && c.whyUnknown(workloadPoolArg) == ""
	if !declaredOff || workloadPoolOf(c.liveIfKept()) == "" || !c.sends(identityArg) {
		return
	}
	stillUses := map[string]bool{}
	for _, live := range c.keptPools() {
		stillUses[live.Name] = usesMetadataServer(live.Config)
	}
	for _, p := range c.pools {
		if p.config.WorkloadMetadataConfig != nil {
			stillUses[cmp.Or(p.live, p.api).Name] = usesMetadataServer(p.config)
		}
	}
	if slices.Contains(slices.Collect(maps.Values(stillUses)), true) {
		c.fail(cause.FieldInvalid, identityArg, "GKE does not turn Workload Identity off while a pool uses GKE_METADATA.",
			"First apply this to every pool:"+c.setText("node_config.workload_metadata_config.mode", "GCE_METADATA"))
	}
}

// checkWorkloadPoolGrants looks for grants to a project's workload pool, which
// comes into being with the project's first cluster that has Workload Identity.
func checkWorkloadPoolGrants(p *pass) {
	var providers []*model.Instance
	firstIn := map[string]*cluster{}
	for _, c := range p.clusters {
		if !c.autopilot() && c.arg(identityArg) == nil {
			continue
		}
		providers = append(providers, c.Instance)
		if c.creating && c.id.Project != "" && firstIn[c.id.Project] == nil {
			firstIn[c.id.Project] = c
		}
	}
	for _, c := range firstIn {
		for _, grant := range p.declared.pending(grantTypes...) {
			if namesWorkloadPool(grant, c.id.Project) && !p.declared.waitsForAny(grant, providers) {
				c.reportEarlyGrant(grant)
			}
		}
	}
}

func namesWorkloadPool(grant *model.Instance, project string) bool {
	return slices.ContainsFunc(granteesOf(grant), func(member string) bool { return strings.Contains(member, project+workloadPoolSuffix) })
}

func (c *cluster) reportEarlyGrant(grant *model.Instance) {
	s := &subject{Source: sourceOf(grant), pass: c.pass}
	listing := c.cloud.Clusters(c.id.Project)
	if !s.canCheckFact(listing, cause.WorkloadPoolMissing) {
		return
	}
	for _, live := range listing.Value.Clusters {
		if workloadPoolOf(live) != "" {
			return
		}
	}
	s.warn(cause.WorkloadPoolMissing, "",
		fmt.Sprintf("This grant does not wait for the cluster that brings the pool %s into being, so unless the project "+
			`has had such a cluster it fails with "Identity Pool does not exist".`, c.id.Project+workloadPoolSuffix),
		"Make it wait for "+c.Address+" with depends_on, or take the pool's name from that resource's workload_identity_config.")
}

const securityGroupArg = "authenticator_groups_config.security_group"

func checkSecurityGroup(c *cluster) {
	const prefix = "gke-security-groups@"
	group := c.text(securityGroupArg)
	if group == "" || !c.sends(securityGroupArg) {
		return
	}
	switch _, domain, _ := strings.Cut(group, "@"); {
	case !strings.HasPrefix(strings.ToLower(group), prefix):
		c.fail(cause.ReferenceMissing, securityGroupArg,
			fmt.Sprintf("GKE takes only a group named gke-security-groups, not %q.", group),
			"Create that group with yours as a member, and name it:"+c.setText(securityGroupArg, prefix+cmp.Or(domain, "DOMAIN")))
	case slices.Contains([]string{"example.com", "yourdomain.com", "your-domain.com"}, domain):
		c.warn(cause.ReferenceMissing, securityGroupArg,
			group+" looks like a placeholder, and GKE refuses a group that does not exist.",
			"Name the group of your own domain, or remove the block.")
	default:
		c.notChecked("whether a group exists can be read only in its own Workspace domain", cause.ReferenceMissing)
	}
}
