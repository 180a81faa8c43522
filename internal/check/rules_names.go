package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"slipway/internal/base/lazy"
	"slipway/internal/cause"
	"slipway/internal/spec"
)

// This file holds the rules about the form of names, labels, taints and tags.

const (
	longestName = 40
	// The provider adds 26 characters to name_prefix. From version 8 it adds 9 to a longer prefix.
	longestPrefix           = 14
	longestPrefixInVersion8 = 31
	longestTag, mostTags    = 63, 64
	mostResourceLabels      = 64
)

var (
	nameForm   = lazy.Regexp(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)
	notInName  = lazy.Regexp(`[^a-z0-9]+`)
	labelKey   = lazy.Regexp(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$`)
	labelValue = lazy.Regexp(`^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$`)
)

// nameProblem says how a name breaks the form that Google's names have, or returns "".
func nameProblem(name string, longest int) string {
	switch {
	case !nameForm().MatchString(name):
		return "must have only lower-case letters, digits and hyphens, start with a letter and not end with a hyphen"
	case len(name) > longest:
		return fmt.Sprintf("has %d characters, and the most is %d", len(name), longest)
	}
	return ""
}

// validName returns a name that is close to one that is not valid.
func validName(name string, longest int) string {
	valid := strings.Trim(notInName().ReplaceAllString(strings.ToLower(name), "-"), "-")
	if !nameForm().MatchString(valid) {
		valid = "gke-" + valid
	}
	return strings.TrimRight(valid[:min(len(valid), longest)], "-")
}

func (s *subject) checkName(name string, longest int) {
	if !s.creating || !s.canCheckArguments(cause.NameInvalid, "name") || name == "" {
		return
	}
	if problem := nameProblem(name, longest); problem != "" {
		valid := validName(name, longest)
		s.fail(cause.NameInvalid, "name", fmt.Sprintf("The name %q %s.", name, problem), "Use a name such as "+valid+"."+s.setText("name", valid))
	}
}

func checkClusterName(c *cluster) { c.checkName(c.id.Cluster, longestName) }

func checkPoolName(p *pool) {
	if !p.want.Generated && p.want.Kind != spec.Default {
		p.checkName(p.api.Name, longestName)
	}
}

func checkNamePrefix(p *pool) {
	const argument = "name_prefix"
	prefix := p.want.NamePrefix
	if !p.creating || prefix == "" {
		return
	}
	shorten := func(longest int) string {
		return "Use a prefix such as:" + p.setText(argument, validName(prefix, longest-1)+"-")
	}
	tooLong := func(longest int) string {
		return fmt.Sprintf("The prefix %q has %d characters. With the provider's suffix and GKE's limit of %d, it may have %d.",
			prefix, len(prefix), longestName, longest)
	}
	switch {
	case !nameForm().MatchString(prefix + "0"):
		p.fail(cause.NameInvalid, argument,
			fmt.Sprintf("The prefix %q must have only lower-case letters, digits and hyphens, and start with a letter.", prefix),
			shorten(longestPrefix))
	case !p.underTerraform() || len(prefix) <= longestPrefix:
	case len(prefix) > longestPrefixInVersion8:
		p.fail(cause.NameInvalid, argument, tooLong(longestPrefixInVersion8), shorten(longestPrefix))
	default:
		older, newer := p.providerMayBe(8)
		if !older {
			return
		}
		doubt := ""
		if newer {
			doubt = "That does not matter from version 8 of the provider, which may be in use."
		}
		p.failUnless(doubt, cause.NameInvalid, argument, tooLong(longestPrefix), shorten(longestPrefix))
	}
}

func checkClusterLabels(c *cluster) {
	if !c.want.DeclaredElsewhere {
		c.checkResourceLabels("resource_labels", c.api.ResourceLabels)
	}
}

// checkResourceLabels checks Google Cloud's labels, which are stricter than those of Kubernetes.
func (s *subject) checkResourceLabels(argument string, labels map[string]string) {
	if !s.sends(argument) {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !labelKey().MatchString(key) || !labelValue().MatchString(labels[key]) {
			s.fail(cause.FieldInvalid, argument,
				fmt.Sprintf("Google refuses the label %s = %q.", key, labels[key]),
				"Use up to 63 lower-case letters, digits, hyphens and underscores in its key and its value, and start the key with a letter.")
		}
	}
	if len(labels) > mostResourceLabels {
		s.fail(cause.FieldInvalid, argument,
			fmt.Sprintf("Google takes %d labels on a resource, and this has %d.", mostResourceLabels, len(labels)), "Remove some.")
	}
}

const kubernetesLabelForm = "Use up to 63 letters, digits, dots, hyphens and underscores, with a letter or digit at each end. " +
	"Only the key may have a prefix, such as example.com/."

func isKubernetesLabel(key, value string) bool {
	return len(content.IsLabelKey(key)) == 0 && len(content.IsLabelValue(value)) == 0
}

func checkNodeLabels(p *pool) {
	const argument = "node_config.labels"
	p.checkResourceLabels("node_config.resource_labels", p.config.ResourceLabels)
	if !p.sends(argument) {
		return
	}
	p.canCheckArguments(cause.ReservedLabelOrTaint, argument) // Those that are known are checked all the same.
	for _, key := range slices.Sorted(maps.Keys(p.config.Labels)) {
		value := p.config.Labels[key]
		domain, name, _ := strings.Cut(key, "/")
		switch {
		case !isKubernetesLabel(key, value):
			p.fail(cause.FieldInvalid, argument, fmt.Sprintf("Kubernetes refuses the node label %s = %q.", key, value), kubernetesLabelForm)
		case name != "" && isReservedDomain(domain):
			p.report(errorIf(slices.Contains(refusedDomains, domain)), cause.ReservedLabelOrTaint, argument,
				fmt.Sprintf("The label %s is under a prefix that Kubernetes keeps for itself, which GKE refuses on a pool.", key),
				"Use a key of your own, here and in the selectors that match it:"+
					p.set(argument, cty.MapVal(map[string]cty.Value{name: cty.StringVal(value)})))
		case domain == "cloud.google.com" && slices.Contains(labelsThatGKESets, name):
			p.warn(cause.ReservedLabelOrTaint, argument,
				fmt.Sprintf("GKE sets the label %s itself, and has refused pools that set such labels too.", key), "Remove it.")
		}
	}
}

var (
	// refusedDomains are the reserved ones that GKE is known to refuse. A kubelet
	// may set a few labels in the others, and so perhaps may GKE.
	refusedDomains = []string{"kubernetes.io", "k8s.io", "node-role.kubernetes.io", "app.kubernetes.io"}
	// labelsThatGKESets follow from a pool's other settings. They are under cloud.google.com.
	labelsThatGKESets = []string{
		"gke-nodepool", "gke-os-distribution", "gke-container-runtime", "gke-boot-disk", "gke-accelerator",
		"gke-preemptible", "gke-spot", "gke-provisioning", "machine-family",
	}
)

// isReservedDomain reports whether Kubernetes keeps a label's prefix for itself.
func isReservedDomain(domain string) bool {
	within := func(parent string) bool { return strings.HasSuffix("."+domain, "."+parent) }
	if within("node.kubernetes.io") || within("kubelet.kubernetes.io") {
		return false
	}
	return within("kubernetes.io") || within("k8s.io")
}

func checkTaints(p *pool) {
	const argument = "node_config.taint"
	if !p.sends(argument) {
		return
	}
	seen := map[string]bool{}
	for _, block := range p.arg(argument).List() {
		taint := p.at(block)
		key, value, effect := taint.text("key"), taint.text("value"), strings.ToUpper(taint.text("effect"))
		switch {
		case key == "" || effect == "":
		case !isKubernetesLabel(key, value):
			taint.fail(cause.FieldInvalid, "key", fmt.Sprintf("Kubernetes refuses the taint %s = %q.", key, value), kubernetesLabelForm)
		case seen[key+":"+effect]:
			taint.fail(cause.ReservedLabelOrTaint, "key",
				fmt.Sprintf("The pool has two taints with key %s and effect %s, which GKE refuses.", key, effect), "Remove one.")
		case key == "nvidia.com/gpu" && effect == "NO_SCHEDULE" && len(p.node.GPUs) > 0 && p.creating:
			message := "GKE adds the taint nvidia.com/gpu to a GPU pool itself, and has refused pools that bring it too."
			if !p.underTerraform() {
				message += " slipway apply sends it only if GKE has not added it."
			}
			taint.warn(cause.ReservedLabelOrTaint, "key", message, "Remove the taint.")
		}
		seen[key+":"+effect] = true
	}
}

func checkNodeTags(p *pool) { p.checkNetworkTags("node_config.tags") }

const autoConfigTagsArg = "node_pool_auto_config.network_tags.tags"

func checkAutoConfigTags(c *cluster) { c.checkNetworkTags(autoConfigTagsArg) }

func (s *subject) checkNetworkTags(argument string) {
	if !s.sends(argument) {
		return
	}
	tags := s.texts(argument)
	for _, tag := range tags {
		// The provider leaves out an empty string.
		if problem := nameProblem(tag, longestTag); problem != "" && tag != "" {
			s.fail(cause.FieldInvalid, argument,
				fmt.Sprintf("The network tag %q %s.", tag, problem),
				"Use a tag such as "+validName(tag, longestTag)+", here and in the firewall rules and routes that name it.")
		}
	}
	// GKE adds one of its own.
	if count := len(slices.Compact(slices.Sorted(slices.Values(tags)))); count >= mostTags {
		s.report(errorIf(count > mostTags), cause.FieldInvalid, argument,
			fmt.Sprintf("A VM takes %d network tags, one of them GKE's, and this has %d more.", mostTags, count), "Remove some.")
	}
}
