package sim

import (
	"fmt"
	"time"

	"google.golang.org/api/container/v1"
)

// How long versions are supported, as the simulator models it. Its versions
// never change, so the dates count from today: the oldest that a project is
// offered has a month left.
const (
	monthsLeftOfOldest   = 1
	monthsBetweenMinors  = 4
	monthsOfExtraSupport = 10
)

// fetchUpgradeInfo says when support for a cluster's minor version ends, and what it will be upgraded to.
func (c *Cloud) fetchUpgradeInfo(call *call) (any, error) {
	record, err := call.target()
	if err != nil {
		return nil, err
	}
	current, offered := record.Resource.CurrentMasterVersion, call.project.Versions.ValidMasterVersions
	minor := minorOf(current)
	oldest := minor
	if len(offered) > 0 {
		oldest = minorOf(offered[len(offered)-1])
	}
	ends := time.Now().UTC().AddDate(0, monthsLeftOfOldest+monthsBetweenMinors*(minor-oldest), 0)
	return &container.ClusterUpgradeInfo{
		AutoUpgradeStatus:             []string{"ACTIVE"},
		EndOfStandardSupportTimestamp: ends.Format(time.DateOnly),
		EndOfExtendedSupportTimestamp: ends.AddDate(0, monthsOfExtraSupport, 0).Format(time.DateOnly),
		MinorTargetVersion:            resolveVersion(fmt.Sprintf("1.%d", minor+1), offered),
		PatchTargetVersion:            resolveVersion(fmt.Sprintf("1.%d", minor), offered),
	}, nil
}
