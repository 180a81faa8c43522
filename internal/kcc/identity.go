package kcc

import (
	"context"
	"errors"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/kube"
)

// Identity returns the Google service account that an instance's Config
// Connector acts as by default. Only its cluster knows.
func Identity(ctx context.Context, client *gcp.Client, cluster *container.Cluster) (string, error) {
	api, err := kube.Connect(ctx, cluster, client)
	if err != nil {
		return "", err
	}
	defer api.Close()
	account, err := api.ConfigConnectorIdentity(ctx, "config-control")
	if err == nil && account == "" {
		err = errors.New("namespace config-control has no ConfigConnectorContext with a service account; the instance may still be starting")
	}
	return account, err
}
