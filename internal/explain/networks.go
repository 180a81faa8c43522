package explain

import (
	"slices"

	"slipway/internal/cause/recognize"
)

// NetworksInUse returns the networks and subnets that the causes say could not be deleted.
func NetworksInUse(causes []Cause) []recognize.Network {
	var networks []recognize.Network
	for _, c := range causes {
		if c.InUse.Project != "" && !slices.Contains(networks, c.InUse) {
			networks = append(networks, c.InUse)
		}
	}
	return networks
}
