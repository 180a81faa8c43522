package recognize

import "slipway/internal/cause"

// clientRules are about the client, not Google. They come first because a stack trace may hold any word.
func clientRules() []*rule {
	return []*rule{
		// slipway's own output has named the cause already, and its advice mentions others.
		specific("", "cause: |error:  … ]").naming(`(?:Cause|Error): [A-Z][\w ',-]{8,70} \[([a-z-]{8,32})\]`, catalogued).ourOwn().anywhere(),
		specific(cause.StoredOperationStuck,
			"resuming gke|resuming cluster|resuming node pool",
		).besideOthers(),
		specific(cause.ProviderCrash,
			"plugin did not respond|plugin crashed|plugin encountered an error|terraform crash|plugin exited|plugin process exited & !exited: path",
			"panic: & !helm",
			"interface conversion|nil pointer dereference|runtime error: index out of range|sigsegv",
			"provider produced inconsistent|provider produced an unexpected|bug in the provider",
			"transport is closing|connection is shut down|error reading from server: eof",
			"grpcprovider … request was cancelled",
			"* google container … : unexpected eof",
		).anywhere(),
		specific(cause.StateLocked,
			"acquiring the state lock|error locking state|stack is currently locked|another update is currently in progress",
		).anywhere(),
		specific(cause.DeletionProtection,
			"deletion protection|deletionprotection & cannot|set to true|enabled|is true & !unsupported argument|not expected here",
			"prevent destroy set|instance cannot be destroyed",
		).onlyGKE(),
	}
}

// lifecycleRules are about what else was there or under way.
func lifecycleRules() []*rule {
	return []*rule{
		specific(cause.OperationInProgress,
			"incompatible operation|cluster already has operation|currently being created, deleted",
			"operation … is currently|already in progress|is in progress|still running on",
			"please wait and try again once",
			"another operation … in progress|running|pending|ongoing|underway",
			"currently operating on|is currently upgrading|is currently repairing|is being upgraded|is being repaired|cluster is being deleted",
			"is currently creating|is currently deleting|is currently updating … cluster|node pool",
		),
		specific(cause.AlreadyExists,
			"already exists|alreadyexists & cluster|nodepool|node pool|node-pool",
		).onlyGKE(),
		specific(cause.ClusterNotFound,
			`creating nodepool|creating node pool|node-pools.create … 404|not found|notfound & !operation "`,
			"response code 404 & nodepool|node pool|container",
			"not found: … /clusters/",
			"no cluster named|cluster not found|could not find cluster",
			`cluster "|cluster [|/clusters/ … `+missing+` & !node pool "`,
		).onlyGKE(),
		specific(cause.DrainBlocked,
			"pod pdb|node pdb|failed to drain & !pdb delay seconds",
			"disruption budget|poddisruptionbudget & evict|drain|block|violat",
		),
		specific(cause.EndpointUnreachable,
			"kubernetes cluster unreachable|unable to connect to the server",
			"/api/v1/|/apis/|/version … i/o timeout|connection refused|no such host|no route to host & !googleapis.com",
		).anywhere(),
		specific(cause.GoogleUnreachable,
			"googleapis.com … no such host|network is unreachable|connection refused|proxyconnect|cannot assign requested address|unknown authority|connection reset|no route to host",
			"lost contact with google",
		).anyProduct(),
	}
}

// catalogued returns the cause with an id, or "" if there is none.
func catalogued(id string) cause.ID {
	entry, _ := cause.Lookup(cause.ID(id))
	return entry.ID
}
