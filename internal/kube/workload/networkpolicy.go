package workload

import (
	"context"

	"slipway/internal/kube"
)

var networkPolicies = kube.Resource{Group: "networking.k8s.io", Version: "v1", Resource: "networkpolicies"}

// listNetworkPolicies returns the names of the network policies of every namespace.
func listNetworkPolicies(ctx context.Context, client *kube.Client) ([]Name, error) {
	type policyObject struct {
		Metadata metadata `json:"metadata"`
	}
	policies, err := listAll[policyObject](ctx, client, networkPolicies)
	var names []Name
	for _, policy := range policies {
		names = append(names, policy.Metadata.name())
	}
	return names, err
}
