//go:build peers

// Package controlplane runs a real Kubernetes control plane on loopback for
// tests: etcd, kube-apiserver, kube-controller-manager and kube-scheduler. Only
// the kubelet is a stand-in, and its nodes can follow the simulator's pools.
//
// Starting one costs several seconds of CPU, so subtests should share it. Those
// that run side by side need their own namespaces and pool names.
package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// The token sim.Token may do anything. The others sign in users who have no
// right until a test binds a role.
const (
	LimitedToken = "limited-token"
	LimitedUser  = "limited"
	ViewerToken  = "viewer-token"
	ViewerUser   = "viewer"
)

// patience bounds every wait. It is long because the machine may be loaded.
const patience = 3 * time.Minute

// Plane is a running control plane.
type Plane struct {
	// Address is the API server's host and port.
	Address string
	// CA verifies it, encoded as GKE does.
	CA string
	// Kubeconfig is the path of a file with which kubectl may do anything.
	Kubeconfig string

	t      testing.TB
	env    *testenv.Env
	dir    string
	client *http.Client
	// ended receives each program that stops.
	ended   chan testenv.Result
	kubelet *kubelet
}

// StartAPIServer runs etcd and kube-apiserver alone until the test ends. With no
// controller or kubelet, every status is the test's to set.
func StartAPIServer(t testing.TB) *Plane {
	t.Helper()
	p := &Plane{t: t, env: testenv.Offline(t), ended: make(chan testenv.Result, 4)}
	p.dir = testenv.Dir(t, map[string]string{
		"accounts.key": signingKey(t),
		"tokens.csv": fmt.Sprintf("%s,admin,1,system:masters\n%s,%s,2\n%s,%s,3\n",
			sim.Token, LimitedToken, LimitedUser, ViewerToken, ViewerUser),
	})
	clients, peers, port := "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t), freePort(t)
	p.Address = "127.0.0.1:" + port
	p.spawn("etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	p.spawn("kube-apiserver", "--etcd-servers="+clients, "--cert-dir=certs",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-cluster-ip-range=10.0.0.0/20",
		"--service-account-issuer=https://127.0.0.1",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		// A deprecated API that has a removal date, for the tests of upgrades.
		"--runtime-config=networking.k8s.io/v1beta1=true",
		// The controllers that these plugins wait for are not run.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection")
	p.Await(t, "kube-apiserver to be ready", p.connect)
	return p
}

// Start runs a whole control plane until the test ends.
func Start(t testing.TB) *Plane {
	t.Helper()
	p := StartAPIServer(t)
	const controllers = "deployment,replicaset,statefulset,daemonset,job,disruption,endpoint,endpointslice,persistentvolume-binder"
	common := []string{
		"--kubeconfig=" + p.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000",
	}
	p.spawn("kube-controller-manager", append(common, "--controllers="+controllers)...)
	p.spawn("kube-scheduler", common...)
	p.kubelet = startKubelet(p)
	return p
}

// Cluster returns the plane as GKE would describe it.
func (p *Plane) Cluster() *container.Cluster {
	auth := &container.MasterAuth{ClusterCaCertificate: p.CA}
	return &container.Cluster{Name: "real", Status: "RUNNING", Endpoint: p.Address, MasterAuth: auth}
}

// Await waits until a condition holds. The test fails if that takes too long, or the plane stops.
func (p *Plane) Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(patience)
	for !holds() {
		select {
		case result := <-p.ended:
			t.Fatal(result)
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (p *Plane) spawn(program string, args ...string) {
	process := p.env.Spawn(p.env.Command(p.dir, program, args...))
	go func() { p.ended <- process.Wait() }()
}

// connect reports whether the API server is ready, and if so prepares the ways to reach it.
func (p *Plane) connect() bool {
	certificatePath := filepath.Join(p.dir, "certs", "apiserver.crt")
	certificate, _ := os.ReadFile(certificatePath) // The server writes it as it starts.
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificate) {
		return false
	}
	p.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	if p.Do(http.MethodGet, "/readyz", nil, nil) != nil {
		p.client.CloseIdleConnections()
		return false
	}
	p.CA, p.Kubeconfig = base64.StdEncoding.EncodeToString(certificate), filepath.Join(p.dir, "kubeconfig")
	testenv.Write(p.t, p.Kubeconfig, fmt.Sprintf(`
current-context: plane
contexts: [{name: plane, context: {cluster: plane, user: admin}}]
clusters: [{name: plane, cluster: {server: "https://%s", certificate-authority-data: %s}}]
users: [{name: admin, user: {token: %s}}]
`, p.Address, p.CA, sim.Token))
	return true
}

func signingKey(t testing.TB) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
