package check

import "slices"

// rules is a choice of rules, each for one kind of subject. They run in order.
type rules struct {
	// cluster and pool rules see only what is created or changed.
	cluster []func(*cluster)
	pool    []func(*pool)
	// whole rules see everything, including what is unchanged or deleted.
	whole []func(*pass)
}

// allRules returns the rules for a folder or a plan. A new rule is added here.
func allRules() rules {
	return rules{
		cluster: slices.Concat(projectRules(), networkRules(), []func(*cluster){
			checkCaller, checkToken,
			checkClusterName, checkClusterLabels, checkAutoConfigTags,
			checkPrerequisites, checkIncompleteBlocks, checkAutoProvisioning, checkComponents, checkDataplane,
			checkWorkloadPoolName, checkIdentityRemoval, checkSecurityGroup, checkSecretsKey, checkClusterFullNames,
			checkPrivateNodes, checkPrivateEndpoint, checkAuthorizedNetworks, checkClusterRanges,
			checkAutopilotConflicts, checkAutopilotSettings,
			checkDailyWindow, checkRecurringWindow, checkExclusions,
			checkMasterVersion, checkChannelMove, checkRemovedFeatures,
			checkProviderCreate, checkServicesBesideConfigs, checkNetworkPolicyAddon, checkDefaultPoolUpdate, checkProviderCrashes,
			checkNamesFree, checkPoolsFindCluster, checkClusterDeclaredElsewhere, checkBusy, checkHasPools,
		}),
		pool: append(vmRules(),
			checkActAs, checkBootKey,
			checkPoolName, checkNamePrefix, checkNodeLabels, checkTaints, checkNodeTags, checkMetadata,
			checkAutoscaling, checkDefaultPoolSize, checkBootDiskSize, checkLocalSSDKinds, checkProvisioningModel,
			checkMaxPods, checkKubeletLimits, checkSurgeSettings, checkMetadataServer, checkScopes,
			checkPoolFullNames, checkResourceManagerTags, checkKubeletDurations, checkLogSize, checkImageCollection, checkFastSocket,
			checkManagement, checkAlphaManagement, checkNodeVersion, checkImage, checkWindows, checkSandbox,
			checkPoolZones, checkMachineFeatures, checkDiskType, checkMachineOffered, checkGPUsOffered, checkReservation,
			checkPoolRange,
		),
		whole: []func(*pass){
			checkQuota, checkFirewallQuota, checkAddressSpace, checkFreeBlocks, checkSubnetsToExtend,
			checkProtection, checkLeftovers, checkWorkloadPoolGrants,
		},
	}
}

// projectRules hold for whatever makes a cluster in a project. The location comes
// first, since rules about a place that does not exist would only repeat it.
func projectRules() []func(*cluster) {
	return []func(*cluster){
		checkLocation, checkProject, checkAPIs, checkAPIOrder, checkBilling, checkServiceAgents, checkLocationPolicy,
	}
}

// networkRules hold for whatever makes a cluster in a network.
func networkRules() []func(*cluster) {
	return []func(*cluster){checkNetwork, checkSharedVPC, checkSecondaryRanges, checkPeeringPolicy}
}

// vmRules are about what the nodes' VMs need of the project and the network.
func vmRules() []func(*pool) {
	return []func(*pool){
		checkNodeAccount, checkExternalIPPolicy, checkShieldedPolicy, checkCMEKPolicy, checkForwardingPolicy,
		checkSerialPolicy, checkImagePolicy, checkRoutes, checkFirewalls, checkGoogleAccess,
	}
}
