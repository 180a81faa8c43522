package sim

import "slipway/internal/sim/kubeapi"

func workloadScenarios() []Scenario {
	return []Scenario{
		{
			Name:        "workloads",
			Description: "Each cluster gets a small shop with disruption budgets, which stays. Its pods can all be moved.",
			apps:        Shop(),
		},
		{
			Name:        "workloads-blocked",
			Description: "As workloads, with a disruption budget that allows no eviction.",
			apps:        append(Shop(), shopApp(kubeapi.Deployment, "payments", 2, kubeapi.Budget{Name: "payments", MinAvailable: 2})),
		},
	}
}

// Shop returns the apps of the scenario "workloads". They fit on one e2-small node.
func Shop() []kubeapi.App {
	database := shopApp(kubeapi.StatefulSet, "db", 3, kubeapi.Budget{Name: "db", MaxUnavailable: 1})
	database.ZonalDisk = true
	search := shopApp(kubeapi.Deployment, "search", 2)
	search.EmptyDir = "/usr/share/elasticsearch/data"
	return []kubeapi.App{
		shopApp(kubeapi.Deployment, "web", 6, kubeapi.Budget{Name: "web", MaxUnavailable: 2}),
		shopApp(kubeapi.Deployment, "checkout", 3, kubeapi.Budget{Name: "checkout", MinAvailable: 2}),
		database,
		search,
		shopApp(kubeapi.DaemonSet, "logs", 0),
	}
}

func shopApp(kind, name string, replicas int, budgets ...kubeapi.Budget) kubeapi.App {
	requests := kubeapi.Resources{MilliCPU: 25, MemoryMiB: 32}
	return kubeapi.App{Kind: kind, Namespace: "shop", Name: name, Replicas: replicas, Budgets: budgets, Requests: requests}
}
