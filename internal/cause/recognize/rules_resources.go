package recognize

import "slipway/internal/cause"

// capacityRules tell quota, which can be raised, from stock, which cannot.
func capacityRules() []*rule {
	return []*rule{
		// GKE calls this limit a quota.
		specific(cause.OperationInProgress,
			"too many operations|concurrent operations",
		),
		specific(cause.RateLimited,
			"ratelimitexceeded|rate limit exceeded|too many requests & !to satisfy",
			"quota exceeded … per minute|per 100 seconds|per second",
		),
		specific(cause.ReferenceMissing,
			"reservation … "+missing+"|does not have enough|insufficient|does not have available|not match|is incorrect|"+
				"no available|incompatible",
		),
		specific("",
			"quota|is short",
		).naming(metricPattern, cause.OfQuota),
		specific("",
			"quota|exceeded & !deadline exceeded",
		).naming(metricFirstPattern, cause.OfQuota),
		specific(cause.Stockout,
			"stockout|resource pool exhausted|not have enough resources|resource availability",
			"currently unavailable in the … zone",
			"gce out of resources|insufficient capacity|lack of capacity",
			"not have sufficient|not currently have sufficient|not have enough … capacity|resources & !reservation",
			"try a different location, or try again|try a different zone, or try again",
		),
		broad(cause.QuotaGPU,
			`gpu quota|quota for gpu|gpus quota|quota "nvidia|quota "gpus`,
		),
		broad(cause.QuotaCPU,
			`cpu quota|cpus quota|quota "cpus`,
		),
		broad(cause.QuotaSSD,
			`ssd quota|quota "ssd`,
		),
		broad(cause.QuotaExternalIP,
			"address quota|addresses quota|ip quota",
			"in-use ip addresses|in use addresses & quota",
		),
		broad(cause.QuotaOther,
			"quotaexceeded|exceeded quota|exceeds quota & !forbidden: exceeded quota",
			"insufficient … quota",
			"number of clusters|cluster count|number of node pools … exceed|limit",
			"quota … exceeded & !deadline|forbidden: exceeded quota|disk quota exceeded",
		),
	}
}

// networkRules put the named range before the overlap or absence that befell it.
func networkRules() []*rule {
	return []*rule{
		specific(cause.NetworkBusy,
			"peering operation in progress|route operation in progress|operation in progress on the local or peer",
			"networks/|subnetwork … is not ready",
			"resourcenotready|resource not ready",
			"subnetwork … updating status|being updated|concurrent",
			"fingerprint & subnetwork & invalid|not match|error 412",
		),
		specific(cause.LeftoverResources,
			"already being used by|is still being used by|resourceinusebyanotherresource|resource in use by another resource & "+
				"!secondary range|secondaryipranges",
		),
		specific(cause.NoFreePodBlock,
			"available private ip space",
			"to reserve a / … block",
			`couldn"t find free blocks|no free block|unable to find a free`,
			"find|allocate … free|available|unused … cidr block|ip range|ip block",
		),
		specific(cause.SecondaryRangeLimit,
			"exceeded|exceeds|maximum|too many|limit|more than|at most … secondary range|secondary ip range|secondaryipranges & "+
				"!nodes|pods per node|exhausted",
			"secondary ranges per subnet|secondary ip ranges per subnet",
		),
		specific(cause.PodRangeExhausted,
			"ip space exhausted|ip.space.exhausted",
			"ip space … exhausted",
			"insufficient|not enough|no free|run out of|ran out of … ip address|ip space|free ip|pod ip",
			"range|cidr|subnet … is exhausted|too small|can only accommodate|not large enough|not big enough|"+
				"does not have enough|cannot accommodate|is full",
			"nodes … exceed … pod range|pod address range|pod cidr|secondary range|cluster cidr",
			"cidrnotavailable|no remaining cidrs|range exhausted",
		),
		specific(cause.PrivateConfigInvalid,
			"not a reserved network|alias ip addresses are required|required for private|for private endpoint",
			"masteripv4cidr|master ipv4 cidr|master-ipv4-cidr … must be unset|must be set|is required|be specified|can only be|"+
				"cannot be set|must be provided|conflicts with private",
			"master authorized networks|masterauthorizednetworks|master-authorized-networks & "+
				"must|invalid|cannot|is required|are required|requires|error|not enabled|not allowed|too many",
			"private endpoint|privateendpoint|private cluster|private nodes|privatenodes|private-nodes … "+
				"must|requires|required|cannot|can only|not allowed|without & !overlap|conflicts with existing|conflicts with an",
			"must|requires|cannot|can only … private endpoint|private nodes|private cluster|private-nodes & "+
				"!overlap|conflicts with existing|conflicts with an",
		).within(gkeOnly),
		specific(cause.MasterCIDRConflict,
			"masteripv4cidr|master ipv4 cidr|master-ipv4-cidr|master cidr|master ip range|control plane cidr & "+
				"overlap|conflict|/28|in use|invalid|not valid",
			`/28 conflicts|/28 overlaps|/28) overlaps|/28" conflicts|/28" overlaps`,
		).within(gkeOnly).orPerhaps(cause.CIDRConflict),
		specific(cause.CIDRConflict,
			`conflicts with … subnet|reserved ip|peer|route|ip range|cidr & cidr|ip range|0/|subnetwork " & `+
				`!": conflicts with|":conflicts with`,
			"conflicting ip|invalid ipcidrrange|not within allowed ranges",
			"overlap & cidr|range|subnet|route & !maintenance|exclusion",
			"requested cidr",
			"cidr … is not available|already in use|already used|already allocated",
		),
		specific(cause.SecondaryRangeInvalid,
			"secondary range|secondary ip range|secondaryrange|secondaryiprange|pod range|pods range|service range|"+
				"services range … "+missing+"|same as|be the same|already used|in use|used by|is invalid|not valid|must |cannot ",
			"no secondary range|does not have a secondary range|could not find secondary range|cannot delete secondary|"+
				"cannot remove secondary",
		),
		specific(cause.NodesNoEgress,
			"no route to the default internet gateway|no route to default internet",
			"private google access … disabled|not enabled|must be|required",
			"dns reachable … false & !enabled: false",
			"registration checker … cannot reach|cannot resolve",
		),
		specific(cause.NetworkMissing,
			"has no network named|has no subnetwork named|no subnet named|requires specifying a subnet|manual subnet mode|"+
				"custom subnet mode|custom subnetmode|no default subnetwork",
			"is not valid for network|does not belong to network|does not belong to the network|is not part of network|"+
				"is not part of the network",
			`network "|subnet "|network [|/networks/|/subnetworks/|network resource|network default … `+missing,
			"subnet … not in the same region|not in region|must be in the same region|is not in the|does not belong|"+
				"different region|expected region|is in region",
			"could not find|failed to find|unable to find|not found: … network|subnet",
			"the network|the subnet|: network |=network |: subnetwork |=subnetwork |specified network|specified subnet … "+missing,
		),
	}
}
