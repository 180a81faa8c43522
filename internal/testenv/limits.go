package testenv

import (
	"math/rand/v2"

	"slipway/internal/sim"
)

// RandomLimits returns an edit that gives a project a mix of tight quotas and
// organisation policies, decided by seed. Some small cluster always fits.
func RandomLimits(seed uint64) func(*sim.Project) {
	return func(p *sim.Project) {
		dice := rand.New(rand.NewPCG(seed, 0))
		sometimes := func() bool { return dice.IntN(2) == 0 }
		for _, quota := range []struct {
			metric      string
			least, most int
		}{
			{"CPUS", 0, 24}, {"CPUS_ALL_REGIONS", 4, 32}, {"SSD_TOTAL_GB", 0, 600},
			{"DISKS_TOTAL_GB", 100, 2048}, {"IN_USE_ADDRESSES", 0, 8}, {"INSTANCES", 2, 12},
		} {
			if sometimes() {
				used := dice.IntN(4)
				free := quota.least + dice.IntN(quota.most-quota.least)
				p.Quotas[quota.metric] = sim.Quota{Limit: float64(used + free), Usage: float64(used)}
			}
		}
		places := []string{"in:europe-locations", "in:us-west1-locations", "in:northamerica-northeast1-locations", "asia-east1-b"}
		for _, policy := range []struct {
			constraint string
			sim.Policy
		}{
			{"compute.vmExternalIpAccess", sim.Policy{DenyAll: true}},
			{"compute.requireShieldedVm", sim.Policy{Enforced: true}},
			{"compute.disableSerialPortLogging", sim.Policy{Enforced: true}},
			{"gcp.resourceLocations", sim.Policy{Allowed: []string{places[dice.IntN(len(places))]}}},
		} {
			if sometimes() {
				p.Policies[policy.constraint] = policy.Policy
			}
		}
	}
}
