package sim

import (
	"fmt"

	"google.golang.org/api/container/v1"
)

// A minor upgrade can have two steps. After the first, the control plane runs
// the new version but emulates the old one. The simulator takes the first step
// for a cluster that has a soak duration, and the second when an update sets
// desiredEmulatedVersion. It does not end a soak by itself.

func (c *cluster) emulates() bool {
	emulated := c.Resource.CurrentEmulatedVersion
	return emulated != "" && minorOf(emulated) < minorOf(c.Resource.CurrentMasterVersion)
}

// beginMinorUpgrade is called before the control plane moves to the version next.
func (c *cluster) beginMinorUpgrade(next string) error {
	r := c.Resource
	if c.emulates() {
		return precondition("Master cannot be upgraded to %q: the upgrade from emulated version %q is not complete.",
			next, r.CurrentEmulatedVersion)
	}
	r.CurrentEmulatedVersion = ""
	if orZero(r.RollbackSafeUpgrade).ControlPlaneSoakDuration != "" {
		r.CurrentEmulatedVersion = fmt.Sprintf("1.%d", minorOf(r.CurrentMasterVersion))
	}
	return nil
}

// poolVersion resolves the version of a pool, which may not pass the emulated version.
func (c *cluster) poolVersion(offer *container.ServerConfig, alias string) (string, error) {
	r := c.Resource
	if !c.emulates() {
		return nodeVersion(offer, r.CurrentMasterVersion, alias)
	}
	if alias == "" || alias == "-" || alias == "latest" {
		alias = r.CurrentEmulatedVersion
	}
	version, err := nodeVersion(offer, r.CurrentMasterVersion, alias)
	if err == nil && minorOf(version) > minorOf(r.CurrentEmulatedVersion) {
		return "", invalid("Desired node version %q cannot be greater than current emulated version %q.", version, r.CurrentEmulatedVersion)
	}
	return version, err
}
