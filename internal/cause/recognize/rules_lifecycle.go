package recognize

import "slipway/internal/cause"

// clientRules are about the client, not Google. They come first because a stack trace may hold any word.
func clientRules() []*rule {
	return []*rule{
		specific(cause.StoredOperationStuck,
			"resuming gke|resuming cluster|resuming node pool",
		).besideOthers(),
		specific(cause.ProviderCrash,
			"plugin did not respond|plugin crashed|plugin encountered an error|terraform crash|plugin exited|"+
				"plugin process exited & !exited: path",
			"panic: & !helm",
			"interface conversion|nil pointer dereference|runtime error: index out of range|sigsegv",
			"transport is closing|connection is shut down|error reading from server: eof",
			"grpcprovider … request was cancelled",
			"* google container … : unexpected eof",
		).within(anything),
		// What is left of these is a resource that the provider made and then lost track of.
		specific(cause.ProviderCrash,
			"provider produced inconsistent result|provider produced an unexpected|provider produced null object|bug in the provider",
		).within(gkeOnly),
		specific(cause.StateLocked,
			`.tflock" failed|.tflock failed|.tflock: & error 412|precondition|pre-condition|conditionnotmet`,
			"lock info: id:|state is already locked|failed to lock state|failed to lock the state|workspace already locked",
			"acquiring the state lock|error locking state|stack is currently locked|another update is currently in progress",
		).within(anything),
		specific(cause.DeletionProtection,
			"cannot|unable to|failed to … deletion protection|deletionprotection & !unsupported argument|not expected here",
			"deletion protection|deletionprotection … is set to true|is enabled|is true|cannot & !unsupported argument|not expected here",
			"prevent destroy set|instance cannot be destroyed",
			"deletion policy … prevent & cannot",
		).within(gkeOnly),
	}
}

// lifecycleRules are about what else was there or under way.
func lifecycleRules() []*rule {
	return []*rule{
		specific(cause.OperationInProgress,
			"incompatible operation|cluster already has operation|currently being created, deleted",
			"operation … is currently|already in progress|is in progress|still running on",
			"please wait and try again once",
			"cluster is currently upgrading|cluster is currently being|node pool is currently being|operation already in progress",
			"cluster|node pool|nodepool … is being created|is being updated|is being deleted|is not in running state|is not ready for",
			"another operation … in progress|running|pending|ongoing|underway",
			"currently operating on|is currently upgrading|is currently repairing|is being upgraded|is being repaired|"+
				"cluster is being deleted",
			"is currently creating|is currently deleting|is currently updating … cluster|node pool",
		),
		specific(cause.AlreadyExists,
			"already exists|alreadyexists & cluster|nodepool|node pool|node-pool",
		).within(gkeOnly),
		specific(cause.PoolNotFound,
			`node pool "|nodepool "|node pool [|/nodepools/ … `+missing+` & !creating node|no cluster named|operation "`,
			"not found: … /nodepools/ & !no cluster named|creating node",
			"no node pool found|no node pool named|node pool not found|nodepool not found|could not find node pool",
			`deleting|reading|updating|resizing … node pool|nodepool … error 404 & !operation "|/instancegroup|no cluster named`,
		).within(gkeOnly),
		specific(cause.ClusterNotFound,
			`deleting|reading|updating … cluster … error 404 & !operation "|/instancegroup|pool`,
			`creating nodepool|creating node pool|node-pools.create … 404|not found|notfound & !operation "`,
			"response code 404 & nodepool|node pool|container",
			"not found: … /clusters/",
			"no cluster named|cluster not found|could not find cluster",
			`cluster "|cluster [|/clusters/ … `+missing+` & !node pool "`,
		).within(gkeOnly),
		specific(cause.DrainBlocked,
			"pod pdb|node pdb|failed to drain & !pdb delay seconds",
			"drain did not complete|cannot evict pod|unable to drain node|pod not enough pdb|cannot evict pods",
			"disruption budget|poddisruptionbudget & evict|drain|block|violat",
		).within(anything),
		specific(cause.EndpointUnreachable,
			"kubernetes cluster unreachable|unable to connect to the server",
			"/api/v1/|/apis/|/version … i/o timeout|connection refused|no such host|no route to host & !googleapis.com",
		).within(anything),
		specific(cause.GoogleUnreachable,
			"googleapis.com … no such host|network is unreachable|connection refused|proxyconnect|"+
				"cannot assign requested address|unknown authority|connection reset|no route to host",
			"lost contact with google",
		).within(anyGoogle),
	}
}
