package scaffold

import (
	"slices"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/check"
)

// revision answers the findings of some causes by changing a draft.
type revision struct {
	causes []cause.ID
	// local is true if the cause may be absent in another region.
	local bool
	// apply reports whether it had anything left to change.
	apply func(d *draft, because string) bool
}

// revisions are in the order in which they are tried. What policy demands comes
// before sizes, since it changes what a node takes of a quota.
var revisions = []revision{
	{causes: []cause.ID{cause.APIDisabled}, apply: func(d *draft, because string) bool { return d.enableAPIs.raise(because) }},
	{causes: []cause.ID{cause.ServiceAgentRoleMissing}, apply: (*draft).grantAgentRole},
	{causes: []cause.ID{cause.DefaultSAMissing}, apply: func(d *draft, because string) bool { return d.nodeAccount.raise(because) }},
	{causes: []cause.ID{cause.PolicyExternalIP}, apply: func(d *draft, because string) bool { return d.privateNodes.raise(because) }},
	{causes: []cause.ID{cause.PolicyShieldedVM}, apply: func(d *draft, because string) bool { return d.secureBoot.raise(because) }},
	{causes: []cause.ID{cause.PolicyCMEK}, apply: (*draft).addBootDiskKey},
	{causes: []cause.ID{cause.PolicySerialLogging}, apply: (*draft).stopSerialLogging},
	{local: true, apply: (*draft).tryNextNetwork, causes: []cause.ID{
		cause.NetworkMissing, cause.NodesNoEgress, cause.SharedVPCPermission, cause.CIDRConflict, cause.MasterCIDRConflict,
		cause.NoFreePodBlock, cause.PodRangeExhausted, cause.SecondaryRangeInvalid, cause.SecondaryRangeLimit,
	}},
	{local: true, causes: []cause.ID{cause.HardwareNotInZone, cause.MachineTypeUnknown}, apply: (*draft).tryNextMachine},
	{local: true, causes: []cause.ID{cause.QuotaGPU}, apply: func(d *draft, because string) bool { return d.gpuSize.next(because) }},
	{local: true, causes: []cause.ID{cause.QuotaCPU}, apply: (*draft).useFewerCPUs},
	{local: true, causes: []cause.ID{cause.QuotaExternalIP}, apply: (*draft).useFewerAddresses},
	{local: true, causes: []cause.ID{cause.QuotaSSD, cause.QuotaOther}, apply: (*draft).useLessDisk},
}

// revise makes one change that answers one of the findings, and reports whether it could.
// Each change takes a later option of some choice, so revising comes to an end.
func (d *draft) revise(findings []check.Finding) bool {
	for _, r := range revisions {
		i := slices.IndexFunc(findings, func(f check.Finding) bool { return slices.Contains(r.causes, f.Cause) })
		if i >= 0 && r.apply(d, firstSentence(findings[i].Message)) {
			return true
		}
	}
	return false
}

// firstSentence shortens a finding's message for a comment.
func firstSentence(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	sentence, _, _ := strings.Cut(line, ". ")
	return strings.TrimSuffix(sentence, ".") + "."
}

// onlyLocalFindings reports whether another region could do better: some finding
// depends on the region, and every error does.
func onlyLocalFindings(report check.Report) bool {
	isLocal := func(f check.Finding) bool {
		return slices.ContainsFunc(revisions, func(r revision) bool { return r.local && slices.Contains(r.causes, f.Cause) })
	}
	holdsEverywhere := func(f check.Finding) bool { return f.Severity == check.Error && !isLocal(f) }
	return slices.ContainsFunc(report.Findings, isLocal) && !slices.ContainsFunc(report.Findings, holdsEverywhere)
}

func (d *draft) grantAgentRole(because string) bool {
	return d.projectNumber != "" && d.grantServiceAgent.raise(because)
}

func (d *draft) addBootDiskKey(because string) bool {
	return d.projectNumber != "" && d.bootDiskKey.raise(because)
}

func (d *draft) stopSerialLogging(because string) bool {
	return !d.autopilot && d.noSerialLogging.raise(because)
}

func (d *draft) tryNextNetwork(because string) bool {
	if d.network.because != "" {
		// The reader wants to know what was wrong with the usual choice.
		because = d.network.because
	}
	return d.network.next(because)
}

func (d *draft) tryNextMachine(because string) bool {
	if !d.machine.next(because) {
		return false
	}
	d.size.restart()
	return true
}

// useFewerNodes shrinks the main pool, and then the pool of GPUs.
func (d *draft) useFewerNodes(because string) bool {
	return d.size.next(because) || (d.gpu != "" && d.gpuSize.next(because))
}

func (d *draft) useFewerCPUs(because string) bool {
	return d.useFewerNodes(because) || d.tryNextMachine(because)
}

func (d *draft) useFewerAddresses(because string) bool {
	if d.useFewerNodes(because) {
		return true
	}
	if !d.privateNodes.raise(because) {
		return false
	}
	d.size.restart()
	return true
}

func (d *draft) useLessDisk(because string) bool {
	return d.bootDisk.next(because) || d.useFewerNodes(because)
}
