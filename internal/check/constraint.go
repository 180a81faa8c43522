package check

import (
	"slices"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// constraint is an organisation policy constraint, as it holds in a cluster's project.
type constraint struct {
	cluster *cluster
	name    string
	cause   cause.ID
}

func (c *cluster) constraint(name string) constraint {
	return constraint{cluster: c, name: name, cause: cause.OfConstraint(name)}
}

func (k constraint) policy() facts.Fact[facts.Policy] {
	return k.cluster.cloud.Policy(k.cluster.id.Project, k.name)
}

// forbids reports whether the policy will forbid what permits asks about.
// Where that cannot be told, the cause is noted as not checked.
func (k constraint) forbids(permits func(facts.Policy) facts.Answer) bool {
	c, policy := k.cluster, k.policy()
	if !c.canCheckFact(policy, k.cause) {
		return false
	}
	switch permits(policy.Value) {
	case facts.No:
		return c.canCheck(c.pass.declared.mayChangePolicy(k.name), k.cause)
	case facts.Perhaps:
		c.notChecked("the policy "+k.name+" names a group or folder whose members are not known", k.cause)
	}
	return false
}

// enforced is forbids for a boolean constraint.
func (k constraint) enforced() bool {
	return k.forbids(func(policy facts.Policy) facts.Answer { return facts.AnswerOf(!policy.Enforced) })
}

// forbidsValue is forbids for a list constraint. covers says whether one of its values stands for what is wanted.
func (k constraint) forbidsValue(covers func(value string) facts.Answer) bool {
	return k.forbids(func(policy facts.Policy) facts.Answer { return policy.Permits(covers) })
}

// forbidsNodes is for a constraint that lists VMs. Nodes get random names, so
// only a value that covers the whole project can cover them.
func (k constraint) forbidsNodes() bool {
	return k.forbidsValue(func(value string) facts.Answer {
		holder, under := strings.CutPrefix(value, "under:")
		if !under {
			return facts.No
		}
		return k.cluster.isUnder(holder)
	})
}

// isUnder says whether the cluster's project is, or is within, a project, folder or organisation.
func (c *cluster) isUnder(holder string) facts.Answer {
	if project, ok := strings.CutPrefix(holder, "projects/"); ok {
		number := c.cloud.Number(c.id.Project)
		if project != c.id.Project && !isProjectID(project) && !number.Known {
			return facts.Perhaps
		}
		return facts.AnswerOf(project == c.id.Project || project == number.Value)
	}
	if ancestors := c.cloud.Ancestors(c.id.Project); ancestors.Known {
		return facts.AnswerOf(slices.Contains(ancestors.Value, holder))
	}
	return facts.Perhaps
}

// doubt is a sentence on why the policy may not hold as it was read, or "".
func (k constraint) doubt() string {
	if why := k.policy().Value.WhyTagsUnread; why != "" {
		return "A tag may exempt the project, which could not be read: " + why + "."
	}
	return ""
}

const askPolicyAdministrator = "have an organisation policy administrator run this, and allow about five minutes for it to apply:"

// stopEnforcing returns the end of a fix that turns a boolean constraint off.
func (k constraint) stopEnforcing() string {
	return askPolicyAdministrator + gcloud("resource-manager org-policies disable-enforce", k.name, "--project="+k.cluster.id.Project)
}

// allow returns the end of a fix that adds a value to a list constraint.
func (k constraint) allow(value string) string {
	fix := askPolicyAdministrator + gcloud("resource-manager org-policies allow", k.name, value, "--project="+k.cluster.id.Project)
	switch policy := k.policy().Value; {
	case len(policy.Allowed) > 0:
		fix += "\nA list that this starts on the project replaces an inherited one, so add the values that are allowed now."
	case policy.DenyAll || len(policy.Denied) > 0:
		fix += "\nIf the denial is the project's own and not inherited, gcloud refuses that until the policy is reset."
	}
	return fix
}

// reset returns the end of a fix for a list constraint that no single value can open.
func (k constraint) reset() string {
	return askPolicyAdministrator + gcloud("org-policies reset", k.name, "--project="+k.cluster.id.Project)
}
