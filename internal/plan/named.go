package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/text"
	"slipway/internal/health"
)

// Named is what the user has consented to on the command line.
type Named struct {
	// Replace holds addresses, each with or without @ID.
	Replace []string
	// Instances holds the ADDRESS@ID of broken things that a destroy may delete
	// although they were protected at the last apply.
	Instances []string
	// Prune holds the names of clusters and pools that are no longer declared, each with or without @ID.
	Prune []string
	// NoRoll accepts an outage: pools are deleted with their pods still on them.
	NoRoll bool
	// Command spells the commands that refusals suggest. It may be nil.
	Command Command
}

// Command returns the user's command line with another verb, and with extra
// flags in place of those that name things.
type Command func(verb string, extra ...string) string

// command returns a command for the user to paste.
func (p *Plan) command(verb string, extra ...string) string {
	if p.named.Command == nil {
		return text.Command(append([]string{"slipway", verb}, extra...)...)
	}
	return p.named.Command(verb, extra...)
}

// WithoutRoll returns the command that does what this run does, at the cost of an outage.
func (p *Plan) WithoutRoll() string {
	if p.Terraform {
		return p.command("apply")
	}
	return p.Again("--no-roll")
}

// Again returns the command that repeats this run, with extra flags.
func (p *Plan) Again(extra ...string) string {
	var flags []string
	add := func(flag string, values []string) {
		for _, value := range values {
			flags = append(flags, flag, value)
		}
	}
	// An address that extra names anew, with its instance, is not named twice.
	renamed := func(value string) bool {
		address, _ := splitInstance(value)
		return slices.ContainsFunc(extra, func(word string) bool { return strings.HasPrefix(word, address+"@") })
	}
	add("--replace", slices.DeleteFunc(slices.Clone(p.named.Replace), renamed))
	add("--instance", slices.DeleteFunc(slices.Clone(p.named.Instances), renamed))
	add("--prune", slices.DeleteFunc(slices.Clone(p.named.Prune), renamed))
	if p.named.NoRoll {
		flags = append(flags, "--no-roll")
	}
	verb := "apply"
	if p.Destroy {
		verb = "destroy"
	}
	return p.command(verb, append(flags, extra...)...)
}

// splitInstance splits ADDRESS@ID. An @ inside a key, as in ["a@b"], is part of the address.
func splitInstance(value string) (address, id string) {
	at := strings.LastIndex(value, "@")
	if at < 0 || strings.ContainsAny(value[at:], `"]`) {
		return value, ""
	}
	return value[:at], value[at+1:]
}

// A consent is what --replace or --instance says of one address.
type consent struct {
	// toAddress is true if the address is named without an ID.
	toAddress bool
	instances []health.Instance
}

func (c consent) given() bool { return c.toAddress || len(c.instances) > 0 }

// readConsents reads the values of a flag, and refuses those that name nothing declared.
func (p *planner) readConsents(flag string, values, declared []string) {
	p.consents = map[string]consent{}
	for _, value := range values {
		address, id := splitInstance(value)
		if !slices.Contains(declared, address) {
			p.refuse(hcl.Range{}, fmt.Sprintf("%s %s names no declared cluster or pool", flag, value),
				"It takes an address such as google_container_node_pool.main[0]."+text.DidYouMean(address, declared))
			continue
		}
		consent := p.consents[address]
		if address == value && !p.Destroy {
			consent.toAddress = true
		} else if instance, err := health.ParseInstance(id); err == nil {
			consent.instances = append(consent.instances, instance)
		} else {
			p.refuse(hcl.Range{}, fmt.Sprintf("%s %s names no instance", flag, value),
				text.Sentence(err.Error())+" `slipway status --json` shows each instance.")
		}
		p.consents[address] = consent
	}
}

// namedInstance returns the ID that the user gave for a live instance at address, or "".
func (p *planner) namedInstance(address string, t target) health.Instance {
	given := p.consents[address].instances
	if len(given) == 0 {
		return ""
	}
	live := examine(p.World.reading(t.cluster.Seen), t.pool)
	for _, named := range given {
		if named.Same(live.Instance) && !mayHaveReplaced(live, named) {
			return named
		}
	}
	return ""
}

// mayHaveReplaced reports whether a healthy pool may be the replacement of the one
// that was named. GKE does not promise a new pool new names for its instance groups,
// but it has a create on record, which the named one did not.
func mayHaveReplaced(live health.Evidence, named health.Instance) bool {
	return live.Origin == health.AddedLater && !live.Troubled() && !named.Dated()
}
