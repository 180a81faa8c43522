package sim

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"

	"slipway/internal/sim/kubeapi"
)

// secretFile lets every process that serves one world give the same CA and ports.
const secretFile = "kubernetes.secret"

// serveKubernetes gives clusters endpoints that answer.
func (c *Cloud) serveKubernetes() error {
	secret, err := kubernetesSecret(c.options.Dir)
	if err != nil {
		return err
	}
	server := kubeapi.New(secret, kubernetesWorld{c})
	c.closers = append(c.closers, func() error {
		server.Close()
		return nil
	})
	c.endpoints = func(record *cluster) endpoints {
		ca, noCA := server.CA()
		// The caller is outside every VPC, and no public authority vouches for a simulated name.
		closed, noClosed := server.Unreachable()
		open, noOpen := server.Endpoint(endpointKey(record))
		if c.options.LastingEndpoints {
			open = server.LastingEndpoint(endpointKey(record))
		}
		if errors.Join(noCA, noClosed, noOpen) != nil {
			return closedEndpoints(record)
		}
		return endpoints{Public: open, Private: closed, DNS: strings.Replace(closed, "127.0.0.1", "localhost", 1), CA: ca}
	}
	c.claimEndpoint = server.Claim
	return c.ClaimEndpoints()
}

func endpointKey(record *cluster) string { return record.Project + "/" + record.key() }

// ClaimEndpoints serves each cluster at its lasting endpoint, where kubectl comes
// without asking GKE first. Calling it again takes up the clusters that another
// process has made since, and the ports that one has let go. It needs Options.Kubernetes.
func (c *Cloud) ClaimEndpoints() error {
	var keys []string
	err := c.transact(func(time.Time) error {
		for _, p := range c.world.allProjects() {
			for _, record := range p.clustersIn("-") {
				keys = append(keys, endpointKey(record))
			}
		}
		return nil
	})
	for _, key := range keys {
		c.claimEndpoint(key)
	}
	return err
}

// TransportWithKubernetes is Transport that also reaches each cluster's
// Kubernetes API without a socket. Call it before any cluster is read, and keep the result.
func (c *Cloud) TransportWithKubernetes() http.RoundTripper {
	server := kubeapi.New("", kubernetesWorld{c})
	c.endpoints = func(record *cluster) endpoints {
		at := closedEndpoints(record)
		if ca, err := server.CA(); err == nil {
			at.Public, at.CA = server.EndpointWithoutSocket(record.Project+"/"+record.key()), ca
		}
		return at
	}
	return splitTransport{google: c.Transport(), kubernetes: server}
}

// splitTransport tells a cluster's endpoint from Google's by HTTPS on loopback.
type splitTransport struct{ google, kubernetes http.RoundTripper }

func (t splitTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == "https" && r.URL.Hostname() == "127.0.0.1" {
		return t.kubernetes.RoundTrip(r)
	}
	return t.google.RoundTrip(r)
}

// UseKubernetesAt makes a real API server the endpoint of every cluster. Call
// it before any cluster is read. ca is the base64 of its authority's PEM.
func (c *Cloud) UseKubernetesAt(address, ca string) {
	c.endpoints = func(record *cluster) endpoints {
		at := closedEndpoints(record)
		at.Public, at.CA = address, ca
		return at
	}
}

func kubernetesSecret(dir string) (string, error) {
	if dir == "" {
		return rand.Text(), nil
	}
	path := filepath.Join(dir, secretFile)
	secret, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		secret = []byte(rand.Text())
		err = maybe.WriteFile(path, secret, 0o600)
	}
	return string(secret), err
}
