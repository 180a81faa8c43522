package recognize

import (
	"strings"

	"slipway/internal/cause"
)

// missing is the ways to say that something is not there.
const missing = `not found|does not exist|doesn"t exist|could not be found|cannot be found`

// settingRules pick particular causes out of what GKE calls a bad request.
func settingRules() []*rule {
	return []*rule{
		specific(cause.BadUpdateRequest,
			"node pool id must be|nodepoolid must be|must specify a field to update|must specify a node pool|"+
				"must provide an update|contains no update|no fields to update",
			"at least one of [ … must be specified",
			`at least one of ["node version"|at least one of ["nodeversion"`,
			"exactly one|only one … field … updat",
			"only one update|one update at a time|update is empty|nothing to update|no update specified|no updates specified",
			"default-pool was not found",
			`node pool "default-pool" not found & !deleting|reading|.delete|.describe`,
		),
		specific(cause.ChannelNeedsAutoUpgrade,
			`auto upgrade|auto repair|autoupgrade|autorepair|auto-upgrade|auto-repair … cannot be|must be|required|can"t be & channel`,
			"auto upgrade cannot be false|auto repair cannot be false|auto upgrade and auto repair cannot be false",
			"disable|turn off … auto upgrade|auto repair|auto-upgrade|auto-repair & channel & cannot|not allowed",
		),
		specific(cause.RemovedFeature,
			"dockershim|docker container runtime|docker-based|docker runtime",
			"basic auth|basic-auth|client certificate|podsecuritypolic|pod security polic|legacy logging|legacy monitoring|"+
				"legacy stackdriver|cloud logging and monitoring|kubernetes dashboard|istio|cgroupv1|cgroup v1|cloud run|kalm … "+
				"removed|not supported|no longer|deprecated|unsupported|cannot be enabled & !will be removed",
			"image type|imagetype|node image … not supported|no longer|unsupported|deprecated & !machine|sandbox|gvisor",
			`is no longer supported|has been removed|was removed in|is deprecated and & error|gke|cluster|node|googleapi|code= & `+
				`!version "|master version|node version|attribute|argument|provider|will be removed`,
		).within(gkeOnly),
		specific(cause.AutopilotIncompatible,
			`autopilot cluster|gke autopilot|enable autopilot|enableautopilot|autopilot mode|in autopilot|for autopilot|`+
				`with autopilot|on autopilot & must|should be|not allowed|not supported|cannot|can"t|conflicts|required to|`+
				`unsupported|does not support|can only|not be & !version "|.autopilot cluster|"autopilot cluster"`,
			"autopilot node pools cannot|autopilot does not",
		),
		specific(cause.VersionSkew,
			"greater minor version|greater version than|greater patch version|"+
				"greater than current master|greater than master|greater than the master|newer than master|"+
				"newer than the master|newer than the control|version skew|minor versions behind|minor versions older|"+
				"minor version behind|one minor version|minor versions of|minor versions earlier|skip minor|version compatibility",
			"node version|node pool version|nodes … incompatible with|not compatible with|too old|too far|cannot be greater|"+
				"cannot exceed|must not exceed … master|control plane|cluster",
			"cannot be downgraded|cannot downgrade|downgrade is not|downgrades are not|emulated version",
			"master cannot be upgraded to|older than the current version|not newer than the current version",
			"node version … min master version & must",
		),
		specific(cause.VersionUnsupported,
			"no valid versions|channel supported versions|releasechannel version|release channel version",
			`master version|node version|cluster version|kubernetes version|gke version|clusterversion|masterversion|version "1.|`+
				`version "v1.|version 1. … unsupported|not supported|is invalid|not valid|not available|must be one of|no longer|`+
				`not a valid|not found|not offered|not in the|not served & !requires|or later|or higher|or above|and above|and later`,
			"unsupported|invalid … master version|node version|cluster version|kubernetes version|gke version",
			`: version is invalid|=version is invalid|: version is unsupported|unable to parse version|version "latest`,
			"version … end of support|end of standard support|end of life",
		).within(gkeOnly),
		specific(cause.HardwareNotInZone,
			"machine type|machinetype|accelerator|gpu|disk type|disktype|cpu platform|tpu … "+
				"does not exist in|not available in|not supported in zone|not supported in the zone|not found in|not offered in|"+
				"unavailable in|not supported in location|not supported in region",
			"machine type|accelerator|gpu … not supported in "+strings.Join(continents(), "-|not supported in ")+"-",
			"invalid machine type|invalid accelerator|unknown machine type … in zone",
			"/zones/ … /machinetypes/|/acceleratortypes/|/disktypes/ … "+missing,
		),
		specific(cause.MachineTypeUnknown,
			`machine type "|machine type with name … `+missing,
			"unknown machine type|unrecognized machine type|invalid machine type & !support|compatible",
		).orPerhaps(cause.HardwareNotInZone),
		specific(cause.MachineIncompatible,
			`machine type|machine family|machine families|machine series|machinetype|machines|instance type & `+
				`not support|unsupported|not compatible|incompatible|cannot be used|cannot use|only supported|only available|`+
				`requires|required|must be|must use|must have|not allowed|only be used|can only|doesn"t support|does not match & `+
				`!at least one of`,
			"features are not compatible|due to insufficient memory|local ssds for an instance of type",
			"cpu platform|f1-micro & not |must|require|invalid|unsupported|incompatible|cannot",
			"-standard-|-highmem-|-highcpu-|-highgpu-|e2-micro|e2-small|e2-medium|g1-small|shared-core| e2 instances|on e2|"+
				"for e2 & not support|not compatible|incompatible|only supported|requires  & !quota",
			"hugepage|huge page|confidential node|confidential vm|confidential instance|confidential compute|hyperdisk … "+
				"support|require|only|cannot|must|exceed",
		),
		specific(cause.ReservedLabelOrTaint,
			"kubernetes label is not allowed|more than one taint|duplicate taint",
			"label|taint … reserved|is not allowed|are not allowed|managed by gke|restricted|disallowed|not be manually|"+
				"cannot be specified",
			"reserved|disallowed|restricted … label|taint",
			"label|taint … kubernetes.io|k8s.io|cloud.google.com/|nvidia.com/gpu & invalid|cannot|must not|not allowed & "+
				"!untolerated|tolerate|unschedulable",
		).within(gkeOnly),
		specific(cause.MaintenanceInvalid,
			"maintenance policy|maintenance window|maintenance exclusion|maintenancepolicy|maintenancewindow|"+
				"maintenance availability|maintenanceexclusion & must|invalid|error validating|cannot|exceed|not valid|would go|"+
				"longer than|at least|should|not allowed & !panic|fingerprint|resource version",
			"32d without|32-day|32 day|48h|48 hours & maintenance",
		),
		specific(cause.NameInvalid,
			`name|cluster id|nodepool id … 40 characters|{0,38}|too long|must be a match of regex|must match|`+
				`doesn"t match regexp|must start with|must end with|must begin with|can only contain|lowercase|lower-case|`+
				`cannot be longer|must be less than|no longer than & !label|tags|metadata|networks/|field "network|security group`,
			"invalid cluster name|invalid node pool name|invalid nodepool name",
			`cluster.name"|node pool.name"|nodepool.name" & invalid`,
			"cluster.name must|node pool.name must",
		).within(gkeOnly),
		specific(cause.ReferenceMissing,
			"gaia email lookup",
			"gke-security-groups & must|invalid|error|"+missing,
			"security group|topic|dataset|resource policy|placement policy|node group|membership|tag key|tag value|secret|"+
				"ca pool|storage pool|firewall policy|fleet … does not contain|"+missing+" & googleapi|responseerror|gke|cluster|pool",
		).within(gkeOnly),
		specific(cause.NodesMissingScope,
			"scope … required|missing|must include & logging.write|auth/monitoring|monitoring.write",
			"missing|requires|required … scope & logging.write|auth/monitoring|monitoring.write",
		),
		specific(cause.FieldInvalid,
			"advanced datapath|cannot be both set|cannot set both|cannot specify both|mutually exclusive",
			"initial node count|max node count|min node count|maxnodecount|minnodecount|initialnodecount|max surge|"+
				"max unavailable|max pods|disk size|local ssd … must|cannot|should|greater|less than|smaller|too small|too large|"+
				"exceeds|invalid",
			"cannot be set with 0 node count",
			"cidr block size must|image families require",
		).within(gkeOnly),
	}
}
