package sim

import "time"

// controllerScenarios stage a Config Controller create that was reported to fail, with one cause after another removed.
func controllerScenarios() []Scenario {
	network := func(p *Project) {
		p.Networks["kcc-vpc"] = &Network{
			Subnets: []*Subnet{{Name: "kcc-us-east4-sn", Region: "us-east4", Range: "192.168.0.0/16", PrivateGoogleAccess: true}},
		}
	}
	peering := func(p *Project) {
		network(p)
		p.Policies["compute.restrictVpcPeering"] = Policy{DenyAll: true}
	}
	once := func(o Outcome) []Fault { return []Fault{End(o).On(createHostCall).Times(1)} }
	return []Scenario{
		{
			Name: "controller-blocked",
			Description: "Config Controller's APIs are off, and policies allow only Canadian locations and no VPC peering. " +
				"Network kcc-vpc has subnet kcc-us-east4-sn.",
			project: func(p *Project) {
				peering(p)
				p.Policies["gcp.resourceLocations"] = Policy{
					Allowed: []string{"in:northamerica-northeast1-locations", "in:northamerica-northeast2-locations"},
				}
				p.DisabledServices = append(p.DisabledServices, hostService+".googleapis.com", "container.googleapis.com")
			},
		},
		{
			Name:        "controller-no-peering",
			Description: "As controller-blocked with only the peering policy left: a create fails after 8m40s, and Google cleans up.",
			project:     peering,
		},
		{
			Name:        "controller-healthy",
			Description: "As controller-blocked with every cause removed: a create takes 21 minutes, and ends with 12 of 15 workloads up.",
			project:     network,
		},
		{
			Name: "controller-slow", storedName: "case-5-slow",
			Description: "As controller-healthy, but the first create takes 35 minutes.",
			project:     network, faults: once(Outcome{Takes: 35 * time.Minute}),
		},
		{
			Name: "controller-stockout", storedName: "case-5-late-failure",
			Description: "As controller-healthy, but the first create meets a stockout that its error does not name, " +
				"and Google cleans up after 28 minutes.",
			project: network, faults: once(Outcome{Takes: 28 * time.Minute, VMError: Stockout()}),
		},
	}
}
