package check

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/api/resource"

	"slipway/internal/base/lazy"
	"slipway/internal/cause"
)

// This file holds the rules about the form and range of single values, as the API's definition gives them.

const kubeletPrefix = "node_config.kubelet_config."

// A fullName is the whole name that an argument takes, where a short one is an easy mistake.
type fullName struct {
	argument string
	pattern  func() *regexp.Regexp
	// form describes the name, and attribute is the resource's attribute that has it.
	form, attribute string
}

const keyForm, keyAttribute = "projects/PROJECT/locations/LOCATION/keyRings/RING/cryptoKeys/KEY", "the id of a google_kms_crypto_key"

var (
	keyName      = lazy.Regexp(`projects/[^/]+/locations/[^/]+/keyRings/[^/]+/cryptoKeys/[^/]+`)
	accountEmail = lazy.Regexp(`^(?:default|[^/:@\s]+@[^/@\s]+)$`)

	clusterFullNames = []fullName{
		{"database_encryption.key_name", keyName, keyForm, keyAttribute},
		{"notification_config.pubsub.topic", lazy.Regexp(`projects/[^/]+/topics/[^/]+$`),
			"projects/PROJECT/topics/TOPIC", "the id of a google_pubsub_topic"},
		{"resource_usage_export_config.bigquery_destination.dataset_id", lazy.Regexp(`^\w+$`),
			"a dataset's own ID, of letters, digits and underscores", "the dataset_id of a google_bigquery_dataset"},
	}
	poolFullNames = []fullName{
		{bootKeyArg, keyName, keyForm, keyAttribute},
		{accountArg, accountEmail, "an e-mail address", "the email of a google_service_account"},
	}
)

func checkClusterFullNames(c *cluster) { c.checkFullNames(clusterFullNames) }

func checkPoolFullNames(p *pool) { p.checkFullNames(poolFullNames) }

// checkFullNames only warns, since the refusals are not on record.
func (s *subject) checkFullNames(forms []fullName) {
	for _, f := range forms {
		if name := s.text(f.argument); name != "" && s.sends(f.argument) && !f.pattern().MatchString(name) {
			s.warn(cause.FieldInvalid, f.argument,
				fmt.Sprintf("GKE documents %s as %s, and %q is not that.", s.nameOf(f.argument), f.form, name), "Give "+f.attribute+".")
		}
	}
}

func checkResourceManagerTags(p *pool) {
	const argument = "node_config.resource_manager_tags"
	if p.config.ResourceManagerTags == nil || !p.sends(argument) {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(p.config.ResourceManagerTags.Tags)) {
		if !strings.Contains(key, "/") {
			p.fail(cause.FieldInvalid, argument, fmt.Sprintf("The key %q of a Resource Manager tag does not say whose it is.", key),
				"Write tagKeys/ID = tagValues/ID, or PROJECT/KEY = VALUE. For a plain label, use resource_labels.")
		}
	}
}

// kubeletDurations are the kubelet's durations that have bounds.
var kubeletDurations = []struct {
	name        string
	least, most time.Duration
}{
	{"cpu_cfs_quota_period", time.Millisecond, time.Second},
	{"image_minimum_gc_age", 0, 2 * time.Minute},
}

func checkKubeletDurations(p *pool) {
	for _, limit := range kubeletDurations {
		argument := kubeletPrefix + limit.name
		if p.text(argument) == "" || !p.sends(argument) {
			continue
		}
		if length, err := time.ParseDuration(p.text(argument)); err != nil || length < limit.least || length > limit.most {
			// A refusal of a duration outside the bounds is not on record.
			p.report(errorIf(err != nil), cause.FieldInvalid, argument,
				fmt.Sprintf("GKE documents a duration from %s to %s for %s, not %q.", limit.least, limit.most, limit.name, p.text(argument)),
				"Give one with its unit, such as:"+p.setText(argument, limit.most.String()))
		}
	}
}

func checkLogSize(p *pool) {
	const argument, least, most = kubeletPrefix + "container_log_max_size", 10 << 20, 500 << 20
	written := p.text(argument)
	if written == "" || !p.sends(argument) {
		return
	}
	if size, err := resource.ParseQuantity(written); err != nil || size.Value() < least || size.Value() > most {
		p.fail(cause.FieldInvalid, argument, fmt.Sprintf("GKE takes 10Mi to 500Mi for container_log_max_size, not %q.", written),
			"Give a size in Ki, Mi or Gi, such as:"+p.setText(argument, "50Mi"))
	}
}

func checkImageCollection(p *pool) {
	const lowArg, highArg = kubeletPrefix + "image_gc_low_threshold_percent", kubeletPrefix + "image_gc_high_threshold_percent"
	const usualLow, usualHigh = 80, 85
	if !p.sends(lowArg, highArg) || p.whyUnknown(lowArg, highArg) != "" {
		return
	}
	low, _ := p.arg(lowArg).Int() // Zero is not sent.
	high, _ := p.arg(highArg).Int()
	bothSet := low > 0 && high > 0
	argument := lowArg
	if low == 0 {
		argument = highArg
	}
	if low, high = cmp.Or(low, usualLow), cmp.Or(high, usualHigh); low >= high {
		p.report(errorIf(bothSet), cause.FieldInvalid, argument,
			fmt.Sprintf("The low threshold for removing images, %d%%, must be below the high one, %d%%.", low, high),
			fmt.Sprintf("Set both, with the low one lower. Unset, they are %d and %d.", usualLow, usualHigh))
	}
}

func checkFastSocket(p *pool) {
	const argument, needs = "node_config.fast_socket.enabled", "node_config.gvnic.enabled"
	if p.isTrue(argument) && p.sends(argument) && !p.isTrue(needs) && p.whyUnknown(needs) == "" {
		p.warn(cause.FieldInvalid, argument, "NCCL Fast Socket needs gVNIC, which the pool does not turn on.", "Add it:"+p.set(needs, cty.True))
	}
}
