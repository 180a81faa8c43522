package recognize

import "slipway/internal/cause"

// terraformRules are about what Terraform and its other providers make of a
// change. They come first because they list addresses, which may hold any word.
func terraformRules() []*rule {
	return []*rule{
		// slipway's own output has named the cause already, and its advice mentions others.
		specific("", "cause: |error:  … ]").
			naming(`(?:Cause|Error): [A-Z][\w ',-]{8,70} \[([a-z-]{8,32})\]`, catalogued).evenInProse().within(anything),
		specific(cause.DependencyCycle,
			"cycle: & google container cluster|google container node pool & !lifecycle: ",
		).within(anything),
		specific(cause.KubeProviderUnconfigured,
			"//localhost/|//localhost:80/|//localhost:8080/|//127.0.0.1/ … api|version|openapi & "+
				"dial tcp|refused|connect|eof|could not find",
			"dial tcp [::1]:80:|dial tcp 127.0.0.1:80: & !http://|https://",
			"no configuration has been provided|no client config|cannot load kubernetes client config",
			"default cluster has no server defined|failed to construct rest client",
		).within(anything).evenInProse(),
		specific(cause.ProviderInconsistent,
			`inconsistent final plan|diffs didn"t match|provider produced invalid plan|produced an invalid new value`,
			"block count changed|planned value for & apply|plan & !helm|kubernetes manifest",
			"produced an unexpected new value & was cty.|was null|block count changed|element & !but now absent|but now not",
		).within(gkeOnly).evenInProse(),
	}
}

// catalogued returns the cause with an id, or "" if there is none.
func catalogued(id string) cause.ID {
	entry, _ := cause.Lookup(cause.ID(id))
	return entry.ID
}

// changeRules know why a change to something that exists is refused. They come
// before the rules for the setting that such a refusal names.
func changeRules() []*rule {
	return []*rule{
		specific(cause.LabelFingerprintStale,
			"labels could not be set",
			"label fingerprint|labels fingerprint|labelfingerprint … invalid|mismatch|not match|stale|changed",
			"fingerprint mismatch|incorrect fingerprint & label",
		).within(gkeOnly),
		specific(cause.UpdateOutOfOrder,
			"network policy addon|network policy add-on|networkpolicy addon … must be enabled|cannot be removed|cannot be disabled",
			"require recreation|requires recreation|pending recreation|need to be recreated before|must be recreated before & pool|nodes",
		).within(gkeOnly),
		specific(cause.ImmutableField,
			"changes to immutable field|changes on immutable field|deny-immutable-field|desired mutation for the following field",
			"no method found to update|no method to update field",
			"change not allowed|change is not allowed|changes not allowed|would require re-creation|requires replacing it",
		).within(gkeOnly),
	}
}

// looseChangeRules know the ordinary words for the same refusals. Other causes use them too, and so come first.
func looseChangeRules() []*rule {
	return []*rule{
		broad(cause.UpdateOutOfOrder,
			"must be enabled|must be disabled|must be upgraded|must be updated|must be removed|must be deleted … before| first",
			"must first|please first|before enabling|before disabling|before you can & "+refused,
			"cannot … until & "+refused,
		).within(gkeOnly),
		broad(cause.ImmutableField,
			`is immutable|cannot be changed|cannot be modified|can"t be changed|not updatable`,
			"immutable|cannot be updated|cannot change|cannot modify|cannot be unset & "+refused,
			"updates for|updates to|update of … not supported|not allowed & "+refused,
			"only be set|only be enabled|only be specified|only supported|only allowed … creation|create time|new cluster|new node pool",
			"cannot be disabled|cannot be enabled|cannot disable|cannot enable|not supported … once|after|existing cluster|existing node",
			"updating|changing|disabling … is not supported|is not allowed & !error updating|waiting for updating",
		).within(gkeOnly),
	}
}
