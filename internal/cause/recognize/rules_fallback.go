package recognize

import "slipway/internal/cause"

// refused is the ways in which clients say that Google turned a request down.
const refused = "error 400|error 404|error 412|code=400|code=404|invalid argument|invalidargument|badrequest|" +
	"failed precondition|failedprecondition|invalid value|invalid field|error waiting for"

// fragmentRules know the few words that someone picks out of a message when
// that is all they give. Within a longer text they would prove nothing.
func fragmentRules() []*rule {
	return []*rule{
		broad("", "cpus|gpus|ssd total|in use addresses").
			naming(`\b([A-Z0-9_]*(?:CPUS|GPUS|SSD_TOTAL|IN_USE_ADDRESSES)[A-Z_]*)`, cause.OfQuota).alone(),
		broad(cause.SharedVPCPermission, "compute.subnetworks.|compute.networks.get").alone(),
		broad(cause.ServiceAgentRoleMissing, `permissions error|required "compute.`).alone(),
		broad(cause.DefaultSAMissing, "compute@ … "+missing).alone(),
		broad(cause.VersionUnsupported, `must be one of "stable|must be one of "regular|must be one of "rapid`).alone(),
		broad(cause.HardwareNotInZone, "does not exist in zone").alone(),
		broad(cause.AutopilotIncompatible, "must be regional").alone(),
		broad(cause.BadUpdateRequest, "at least one of [").alone(),
		broad(cause.NameInvalid, "than 40 characters").alone(),
		broad(cause.MaintenanceInvalid, "format hh:mm|32d without").alone(),
	}
}

// topicRules catch new wordings by their subject: a refusal that speaks of
// maintenance is most likely about the maintenance policy.
func topicRules() []*rule {
	topic := func(id cause.ID, subjects string) *rule {
		return broad(id, subjects+" & "+refused+" & !timeout while|deadline exceeded|brought up|internal error").within(gkeOnly)
	}
	return []*rule{
		topic(cause.AutopilotIncompatible, " autopilot "),
		topic(cause.SharedVPCPermission, "shared vpc|shared-vpc|host project"),
		topic(cause.PrivateConfigInvalid,
			"private endpoint|private cluster|private nodes|privateclusterconfig|authorized network|master ipv4 cidr|masteripv4cidr"),
		topic(cause.SecondaryRangeInvalid, "secondary range|secondary ip range"),
		topic(cause.MaintenanceInvalid, " maintenance policy| maintenance window| maintenance exclusion"),
		topic(cause.KMSPermission, " kms |cryptokey"),
		topic(cause.ReferenceMissing, "specific reservation|/reservations/"),
		topic(cause.MachineIncompatible, "machine type|machine family|machine series| accelerator| gpus"),
		topic(cause.VersionUnsupported, "master version|node version|cluster version|kubernetes version|gke version"),
	}
}

// fallbackRules take what is left: wrappers, and kinds of error with no more said.
func fallbackRules() []*rule {
	return []*rule{
		// When no node at all registers, the network is a common reason, but the message does not say so.
		vague(cause.NodesUnregisteredOther,
			"only 0 |: 0 nodes|that 0 nodes … registered",
		).orPerhaps(cause.NodesNoEgress, cause.NodesMissingScope),
		vague(cause.NodesUnregisteredOther,
			"nodes out of|node out of|node(s) out of … registered|unhealthy|not ready",
			"only … have registered|has registered",
			"nodes failing to start|nodes have not registered|failed to register|node not registered",
			"nodes … out of … unhealthy",
			"registration checker",
		).orPerhaps(cause.NodesNoEgress),
		vague(cause.GoogleInternal,
			`component " … unhealthy`,
			"kube-apiserver|control plane|master … unhealthy|not healthy|failed to start|did not become",
			"all cluster resources were brought up|timed out waiting for cluster initialization|cluster api may not be available|"+
				"timed out waiting for google compute engine",
		),
		vague(cause.ClientTimeout,
			"timeout while waiting|timed out waiting|context deadline exceeded|client.timeout exceeded|not finished in|"+
				"deadlineexceeded|may still be underway|tls handshake timeout|timed out after|operation timed out|i/o timeout|"+
				"stopped waiting",
			"operation … is still running|timed out|did not complete",
			"error waiting for … : timeout|: context canceled",
			`has state "provisioning"|has state "reconciling"|has state "stopping"`,
		).within(gkeOnly),
		// GKE retries VMs for 35 minutes only when it is waiting for stock, and may then list no error.
		vague(cause.Stockout,
			"running in igm after 35m & !creation failed",
		).within(gkeOnly),
		broad(cause.FieldInvalid,
			`conflicting configuration arguments|conflictswith|": conflicts with|invalid combination of arguments|at most one of --`,
			"can only be specified if|can only be specified when|cannot be specified when|must be specified when|must be set when",
			"expected … to be one of|to be in the range|to be at least",
		).within(gkeOnly),
		broad(cause.FieldInvalid,
			`error 400|code=400|invalid argument|invalidargument|badrequest & `+
				`must |cannot |can"t |invalid value|invalid field|not allowed|not supported|is required|are required|requires |`+
				`conflict|at least|at most|out of range|not compatible|incompatible|only be|not permitted|invalid kubernetes|`+
				`invalid to |not a valid|more than once|should |can only|only supported|unsupported|is invalid|not valid|`+
				`unknown name|can be set`,
			"invalid value for field|invalid value at|invalid field value|invalid json payload",
		).within(gkeOnly),
		broad(cause.CallerPermissionMissing,
			"permission denied|permissiondenied|forbidden|does not have permission|insufficient permission|not authorized & "+
				"googleapi|gcloud.|responseerror|rpc error|error 403:",
		),
		vague(cause.GoogleInternal, "internal error").within(gkeOnly).alone(),
		vague(cause.AlreadyExists, "already exists").within(gkeOnly).alone(),
		vague(cause.AlreadyExists,
			"googleapi: error 409|code=409 & already",
		).within(gkeOnly),
		vague(cause.GoogleInternal,
			`failed to create cluster|failed to create node pool|failed to create nodepool & `+
				`!failed to create cluster:|failed to create node pool:|failed to create nodepool:|failed to create cluster "|`+
				`clusterrole`,
		).within(gkeOnly).orPerhaps(cause.ServiceAgentRoleMissing),
		// GKE has answered a version that it no longer serves in this way.
		vague(cause.GoogleInternal,
			"code=500, message=internal error",
		).within(gkeOnly).orPerhaps(cause.VersionUnsupported),
		vague(cause.GoogleInternal,
			"internal error|internalerror|backenderror|backend error|code = internal|internal: |service is currently unavailable|"+
				"error code 13 & google|gke|gcloud|cluster|pool|rpc error|responseerror|operation|encountered|error 50",
			"googleapi: error 50|responseerror: code=50|googleapi: got http response code 50|(server error)!!1",
			"failed to delete cluster|failed to update cluster|failed to upgrade cluster & error waiting",
			"error waiting for … : unknown error",
		).within(gkeOnly),
		// Google's troubleshooting pages trace this one to the service agent.
		vague(cause.GoogleInternal,
			"deploypatch|deploy patch failed|: patch failed",
		).within(gkeOnly).orPerhaps(cause.ServiceAgentRoleMissing),
	}
}
