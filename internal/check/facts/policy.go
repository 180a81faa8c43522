package facts

import (
	"slices"
	"strings"

	"slipway/internal/spec"
)

// Policy is the effect of an organisation policy constraint on a project. The
// zero Policy forbids nothing. Dry-run rules are never part of it.
type Policy struct {
	// Enforced is for a boolean constraint, and the next three for a list.
	Enforced        bool
	DenyAll         bool
	Allowed, Denied []string
	// WhyTagsUnread is set if the policy was read without its conditions, one of
	// which may exempt the project by a tag.
	WhyTagsUnread string
}

func (p Policy) restricts() bool { return p.Enforced || p.DenyAll || len(p.Allowed)+len(p.Denied) > 0 }

// Policy reads a constraint, such as "compute.requireShieldedVm". Resource
// Manager answers in most projects but knows nothing of tags. So whatever it
// says is restricted is read again from the Organization Policy API.
func (c Cloud) Policy(project, constraint string) Fact[Policy] {
	untagged := c.untaggedPolicy(project, constraint)
	unrestricted := untagged.Known && !untagged.Value.restricts()
	if untagged.Pending || unrestricted {
		return untagged
	}
	evaluated := c.evaluatedPolicy(project, constraint)
	switch {
	case evaluated.Withheld():
		untagged.Value.WhyTagsUnread = evaluated.Why
		return untagged
	case evaluated.Failed():
		return untagged
	case !evaluated.Known:
		return withoutValue[Policy](evaluated)
	case evaluated.Value == nil:
		return Fact[Policy]{Why: "the policy " + constraint + " depends on tags"}
	}
	return known(*evaluated.Value)
}

type policyValues struct{ AllowedValues, DeniedValues []string }

// untaggedPolicy reads a constraint from Resource Manager.
func (c Cloud) untaggedPolicy(project, constraint string) Fact[Policy] {
	type reply struct {
		BooleanPolicy struct{ Enforced bool }
		ListPolicy    struct {
			policyValues
			AllValues string
		}
	}
	r := request{
		service: resourceManager, permission: "orgpolicy.policy.get",
		path: pathOf("v1/projects", project) + ":getEffectiveOrgPolicy", body: jsonBody("constraint", "constraints/"+constraint),
	}
	return get(c, r, func(p reply) (Policy, bool) {
		list := p.ListPolicy
		if list.AllValues == "ALLOW" {
			return Policy{}, true
		}
		return Policy{
			Enforced: p.BooleanPolicy.Enforced, DenyAll: list.AllValues == "DENY", Allowed: list.AllowedValues, Denied: list.DeniedValues,
		}, true
	})
}

// evaluatedPolicy reads a constraint from the Organization Policy API. Its
// value is nil if a rule still has a condition.
func (c Cloud) evaluatedPolicy(project, constraint string) Fact[*Policy] {
	type reply struct {
		Spec struct {
			Rules []struct {
				Enforce, AllowAll, DenyAll bool
				Values                     policyValues
				Condition                  *struct{}
			}
		}
	}
	r := request{
		service: "orgpolicy", permission: "orgpolicy.policy.get",
		path: pathOf("v2/projects", project, "policies", constraint) + ":getEffectivePolicy",
	}
	return get(c, r, func(p reply) (*Policy, bool) {
		var policy Policy
		allowAll := false
		for _, rule := range p.Spec.Rules {
			if rule.Condition != nil {
				return nil, true
			}
			policy.Enforced = policy.Enforced || rule.Enforce
			policy.DenyAll = policy.DenyAll || rule.DenyAll
			allowAll = allowAll || rule.AllowAll
			policy.Allowed = append(policy.Allowed, rule.Values.AllowedValues...)
			policy.Denied = append(policy.Denied, rule.Values.DeniedValues...)
		}
		if allowAll {
			policy.Allowed = nil
		}
		return &policy, len(p.Spec.Rules) > 0
	})
}

// Permits reports whether a list policy allows something. covers says whether
// one of the policy's values stands for that thing.
func (p Policy) Permits(covers func(value string) Answer) Answer {
	coveredBy := func(values []string) Answer {
		covered := No
		for _, value := range values {
			covered = covered.Or(covers(strings.TrimPrefix(value, "is:")))
		}
		return covered
	}
	switch {
	case p.DenyAll:
		return No
	case len(p.Allowed) == 0:
		return coveredBy(p.Denied).Not()
	}
	return coveredBy(p.Allowed).And(coveredBy(p.Denied).Not())
}

// PermitsLocation reports whether the policy gcp.resourceLocations lets anything be put in a region or zone.
func (p Policy) PermitsLocation(location string) Answer {
	return p.Permits(func(value string) Answer {
		name, isGroup := strings.CutPrefix(value, "in:")
		name = strings.TrimSuffix(name, "-locations")
		switch {
		case name == location || name == spec.Region(location):
			return Yes
		case spec.IsZone(name) && spec.Region(name) == location:
			// Allowing one zone opens its region, but denying one does not close it.
			return AnswerOf(!slices.Contains(p.Denied, value))
		case !isGroup || namesOnePlace(name):
			return No
		}
		return groupHolds(name, spec.Region(location))
	})
}

// namesOnePlace reports whether a group of locations is one region or zone. Only their names have a number.
func namesOnePlace(group string) bool { return strings.ContainsAny(group, "0123456789") }

// groupHolds reports whether one of Google's groups of locations holds a region.
func groupHolds(group, region string) Answer {
	area, _, _ := strings.Cut(region, "-")
	switch group {
	case "us", "europe", "australia", "southamerica", "africa", "me":
		return AnswerOf(area == group)
	case "northamerica":
		return AnswerOf(area == "northamerica" || area == "us")
	case "canada":
		return AnswerOf(strings.HasPrefix(region, "northamerica-northeast"))
	case "asia":
		if area == "me" {
			return Perhaps // Google counts some of the Middle East as Asia.
		}
		return AnswerOf(area == "asia")
	case "eu":
		// London and Zurich are outside the European Union.
		return AnswerOf(area == "europe" && region != "europe-west2" && region != "europe-west6")
	}
	return Perhaps
}
