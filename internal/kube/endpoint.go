package kube

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"

	"google.golang.org/api/container/v1"
)

// Route is which of a cluster's endpoints to use.
type Route int

// The routes.
const (
	// Default is the cluster's main IP endpoint, or its DNS endpoint if it has no other.
	Default Route = iota
	Internal
	DNS
)

// Server is where a cluster's Kubernetes API is, and how to recognise it.
type Server struct {
	URL string
	// CA is as GKE gave it, decoded. A DNS endpoint has none, since its
	// certificate comes from a public authority.
	CA []byte
	// Unverifiable says why the server cannot be recognised, or is "".
	Unverifiable string
}

// ServerOf returns the endpoint of c on a route.
func ServerOf(c *container.Cluster, route Route) (Server, error) {
	endpoints := orZero(c.ControlPlaneEndpointsConfig)
	dns, ip := orZero(endpoints.DnsEndpointConfig), orZero(endpoints.IpEndpointsConfig)
	dnsOnly := hasOnlyDNSEndpoint(c)
	private := orZero(c.PrivateClusterConfig)
	main := cmp.Or(c.Endpoint, ip.PublicEndpoint, private.PublicEndpoint)

	switch {
	case route == Internal && dnsOnly:
		return Server{}, errors.New("the cluster's IP endpoints are turned off")
	case route == Internal:
		host := cmp.Or(private.PrivateEndpoint, ip.PrivateEndpoint)
		if host == "" {
			return Server{}, errors.New("the cluster has no internal endpoint")
		}
		return ipServer(c, host)
	case route == DNS && dns.Endpoint == "":
		return Server{}, errors.New("the cluster has no DNS endpoint")
	case route == DNS && !dns.AllowExternalTraffic:
		return Server{}, errors.New("the cluster's DNS endpoint does not allow external traffic")
	case route == DNS || dnsOnly:
		address, err := serverURL(dns.Endpoint)
		return Server{URL: address}, err
	case main == "":
		return Server{}, errors.New("the cluster has no endpoint yet")
	default:
		return ipServer(c, main)
	}
}

func hasOnlyDNSEndpoint(c *container.Cluster) bool {
	endpoints := orZero(c.ControlPlaneEndpointsConfig)
	dnsName := orZero(endpoints.DnsEndpointConfig).Endpoint
	if dnsName == "" {
		return false
	}
	ipTurnedOff := endpoints.IpEndpointsConfig != nil && !endpoints.IpEndpointsConfig.Enabled
	// With IP endpoints off, GKE also puts the DNS name in Endpoint.
	return ipTurnedOff || c.Endpoint == dnsName
}

// ipServer returns the server at an IP endpoint, which the cluster's own CA verifies.
func ipServer(c *container.Cluster, host string) (Server, error) {
	address, err := serverURL(host)
	if err != nil {
		return Server{}, err
	}
	server := Server{URL: address}
	encoded := orZero(c.MasterAuth).ClusterCaCertificate
	if ca, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(ca) > 0 {
		server.CA = ca
	}
	if encoded == "" {
		server.Unverifiable = "GKE gave no CA certificate for the cluster"
	} else if !x509.NewCertPool().AppendCertsFromPEM(server.CA) {
		server.Unverifiable = "the cluster's CA certificate is unusable"
	}
	return server, nil
}

// serverURL accepts a host with an optional port, and nothing else.
func serverURL(host string) (string, error) {
	if ip, err := netip.ParseAddr(host); err == nil && ip.Is6() {
		host = "[" + host + "]"
	}
	if u, err := url.Parse("https://" + host); err != nil || u.Host != host || u.Hostname() == "" {
		return "", fmt.Errorf("the cluster's endpoint %q is not a host", host)
	}
	return "https://" + host, nil
}

// orZero returns what p points at, or the zero value for nil.
func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
