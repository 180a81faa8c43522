package fields

import (
	"cmp"

	"google.golang.org/api/container/v1"
)

// normalized returns a copy of a live cluster with each fact in the field where
// the table looks for it. GKE reports several facts in an old place and a new
// one, and a reply may hold only one of them.
func normalized(live *container.Cluster) *container.Cluster {
	c := *live
	c.InitialClusterVersion = c.CurrentMasterVersion
	if c.NetworkConfig != nil {
		network := *c.NetworkConfig
		if orZero(c.PrivateClusterConfig).EnablePrivateNodes && c.ControlPlaneEndpointsConfig == nil {
			network.DefaultEnablePrivateNodes = true
		}
		c.Network, c.Subnetwork = cmp.Or(network.Network, c.Network), cmp.Or(network.Subnetwork, c.Subnetwork)
		c.NetworkConfig = &network
	}
	c.IpAllocationPolicy = normalizedIPPolicy(c.IpAllocationPolicy)
	if c.MasterAuth != nil && c.MasterAuth.ClientCertificate != "" {
		auth := *c.MasterAuth
		auth.ClientCertificateConfig = &container.ClientCertificateConfig{IssueClientCertificate: true}
		c.MasterAuth = &auth
	}
	c.ControlPlaneEndpointsConfig = normalizedEndpoints(&c)
	return &c
}

// normalizedIPPolicy returns nil for a policy that does not tell the networking mode.
func normalizedIPPolicy(live *container.IPAllocationPolicy) *container.IPAllocationPolicy {
	policy := orZero(live)
	if !policy.UseRoutes && policy.ClusterSecondaryRangeName != "" {
		policy.UseIpAliases = true
	}
	if !policy.UseIpAliases && !policy.UseRoutes && policy.ClusterIpv4CidrBlock == "" {
		return nil
	}
	return &policy
}

func normalizedEndpoints(c *container.Cluster) *container.ControlPlaneEndpointsConfig {
	// A reply with the old fields always has the authorized networks among them.
	if hasOldFields := c.MasterAuthorizedNetworksConfig != nil; !hasOldFields {
		return c.ControlPlaneEndpointsConfig
	}
	if c.ControlPlaneEndpointsConfig == nil {
		return oldEndpoints(c)
	}
	endpoints := *c.ControlPlaneEndpointsConfig
	if endpoints.IpEndpointsConfig != nil && endpoints.IpEndpointsConfig.AuthorizedNetworksConfig == nil {
		ip := *endpoints.IpEndpointsConfig
		ip.AuthorizedNetworksConfig = c.MasterAuthorizedNetworksConfig
		endpoints.IpEndpointsConfig = &ip
	}
	return &endpoints
}

// oldEndpoints returns what the older fields say of the control plane's endpoints.
func oldEndpoints(c *container.Cluster) *container.ControlPlaneEndpointsConfig {
	private := orZero(c.PrivateClusterConfig)
	return &container.ControlPlaneEndpointsConfig{IpEndpointsConfig: &container.IPEndpointsConfig{
		Enabled:                   true,
		EnablePublicEndpoint:      !private.EnablePrivateEndpoint,
		GlobalAccess:              orZero(private.MasterGlobalAccessConfig).Enabled,
		AuthorizedNetworksConfig:  c.MasterAuthorizedNetworksConfig,
		PrivateEndpoint:           private.PrivateEndpoint,
		PrivateEndpointSubnetwork: private.PrivateEndpointSubnetwork,
		PublicEndpoint:            private.PublicEndpoint,
	}}
}

// orZero returns what p points to, or the zero value.
func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
