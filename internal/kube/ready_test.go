package kube_test

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/clock"
	"slipway/internal/kube"
	"slipway/internal/sim/kubeapi"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

type fixedToken struct{}

func (fixedToken) Token(context.Context) (string, time.Time, error) { return "dummy", time.Time{}, nil }

var fast = clock.Clock{Speed: 5000}

// serve returns a cluster whose endpoint is handler.
func serve(t *testing.T, handler http.HandlerFunc) *container.Cluster {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return &container.Cluster{
		Endpoint:   server.Listener.Addr().String(),
		MasterAuth: &container.MasterAuth{ClusterCaCertificate: base64.StdEncoding.EncodeToString(ca)},
	}
}

func connect(t *testing.T, handler http.HandlerFunc) *kube.Client {
	t.Helper()
	client, err := kube.Connect(t.Context(), serve(t, handler), fixedToken{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func wantNotVerified(t *testing.T, err error, reason string) {
	t.Helper()
	if e, ok := errors.AsType[*kube.NotVerifiedError](err); !ok || !strings.Contains(e.Reason, reason) {
		t.Errorf("got %v, want not verified because of %q", err, reason)
	}
}

func TestReadCountsEveryPageByPool(t *testing.T) {
	world := kubeapi.Cluster{
		Nodes: []kubeapi.Node{{Name: "slow", Pool: "small"}, {Name: "foreign", Pool: "other"}},
		Workloads: []kubeapi.Workload{
			{Kind: kubeapi.Deployment, Namespace: "kube-system", Name: "dns", Ready: true},
			{Kind: kubeapi.DaemonSet, Namespace: "gmp-system", Name: "collector"},
			{Kind: kubeapi.StatefulSet, Namespace: "gke-managed-cim", Name: "metrics"},
			{Kind: kubeapi.Deployment, Namespace: "gke-shop", Name: "theirs"},
		},
	}
	for i := range 1200 {
		world.Nodes = append(world.Nodes, kubeapi.Node{Name: fmt.Sprint("n", i), Pool: "big", Ready: true, Taint: "passing"})
	}
	got, err := connect(t, world.ServeHTTP).Read(t.Context(), kube.Goal{Nodes: map[string]int{"big": 3, "small": 2}, Workloads: kube.SystemWorkloads})
	want := kube.State{
		Pools:     map[string]event.Tally{"big": {Ready: 1200, Total: 1200}, "small": {Total: 2, Waiting: []string{"slow"}}},
		Nodes:     &event.Tally{Ready: 1200, Total: 1202, Waiting: []string{"slow"}},
		Workloads: &event.Tally{Ready: 1, Total: 3, Waiting: []string{"gke-managed-cim/metrics", "gmp-system/collector"}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestWaitFollowsWorkloadsThatAppearLateAndSitsOutAnOutage(t *testing.T) {
	up := func(name string) kubeapi.Workload {
		return kubeapi.Workload{Kind: kubeapi.Deployment, Namespace: "any", Name: name, Ready: true}
	}
	down := kubeapi.Workload{Kind: kubeapi.StatefulSet, Namespace: "any", Name: "late"}
	const outage = 2
	steps := [][]kubeapi.Workload{{}, {up("a")}, outage: nil, {up("a"), down}, {up("a"), up("late")}}
	var step atomic.Int32
	client := connect(t, func(w http.ResponseWriter, r *http.Request) {
		if step.Load() == outage {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		kubeapi.Cluster{Workloads: steps[step.Load()]}.ServeHTTP(w, r)
	})
	var seen []string
	state, err := client.Wait(t.Context(), kube.Goal{Workloads: kube.AllWorkloads}, clock.Clock{Speed: 100}, spec.ID{}, func(e event.Event) {
		seen = append(seen, fmt.Sprintf("%d/%d%s", e.Workloads.Ready, e.Workloads.Total, e.Message))
		step.Add(1)
	})
	want := []string{"0/0", "1/1", "1/1the Kubernetes endpoint is not answering", "1/2", "2/2"}
	if diff := cmp.Diff(want, seen); err != nil || !state.Met || diff != "" {
		t.Errorf("%v, %+v\n%s", err, state, diff)
	}
}

func TestWaitEndsWithItsContextAndKeepsWhatItSaw(t *testing.T) {
	client := connect(t, kubeapi.Cluster{}.ServeHTTP)
	ctx, stop := context.WithCancelCause(t.Context())
	timeout := errors.New("time is up")
	state, err := client.Wait(ctx, kube.Goal{Nodes: map[string]int{"p": 3}}, fast, spec.ID{}, func(event.Event) { stop(timeout) })
	if !errors.Is(err, timeout) || state.Met || state.Nodes.Total != 3 {
		t.Errorf("got %+v, %v", state, err)
	}
}

// terse answers with the lists that it has, by resource, and 404 for the rest.
func terse(lists map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if list, ok := lists[path.Base(r.URL.Path)]; ok {
			_, _ = io.WriteString(w, list)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}
}

func TestAPartOfTheAPIIsEnough(t *testing.T) {
	goal := kube.Goal{Workloads: kube.AllWorkloads}
	state, err := connect(t, terse(map[string]string{"deployments": `{"items":[{"metadata":{"namespace":"n","name":"d"}},null]}`})).Read(t.Context(), goal)
	if err != nil || state.Met || !slices.Contains(state.Workloads.Waiting, "n/d") {
		t.Errorf("got %+v, %v", state, err)
	}
	_, err = connect(t, terse(nil)).Wait(t.Context(), goal, clock.Clock{}, spec.ID{}, func(event.Event) {})
	wantNotVerified(t, err, "404")
	_, err = connect(t, terse(map[string]string{"deployments": `{"env":"SECRET"}`})).Read(t.Context(), goal)
	if wantNotVerified(t, err, "not a list of deployments"); strings.Contains(fmt.Sprint(err), "SECRET") {
		t.Errorf("the reply is quoted in %v", err)
	}
}

func TestWhichNodesMeetAGoal(t *testing.T) {
	const up, inPool = `"status":{"conditions":[{"type":"Ready","status":"True"}]}`, `"metadata":{"labels":{"cloud.google.com/gke-nodepool":"a"}}`
	for name, test := range map[string]struct {
		nodes []string
		goal  map[string]int
		met   bool
	}{
		"no count, one is down":     {[]string{inPool + "," + up, inPool}, map[string]int{"a": 0}, false},
		"no count, all are up":      {[]string{inPool + "," + up}, map[string]int{"a": 0}, true},
		"no labels, enough":         {[]string{up, up}, map[string]int{"a": 1, "b": 1}, true},
		"no labels, too few":        {[]string{up, ""}, map[string]int{"a": 1, "b": 1}, false},
		"a node outside every pool": {[]string{inPool + "," + up, up}, map[string]int{"a": 1, "b": 1}, false},
	} {
		client := connect(t, terse(map[string]string{"nodes": `{"items":[{` + strings.Join(test.nodes, "},{") + `}]}`}))
		if state, err := client.Read(t.Context(), kube.Goal{Nodes: test.goal}); err != nil || state.Met != test.met {
			t.Errorf("%s: got %+v, %v", name, state, err)
		}
	}
}

func TestWaitSitsOutAFaultInItsFirstRead(t *testing.T) {
	var requests atomic.Int32
	client := connect(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		kubeapi.Cluster{Nodes: []kubeapi.Node{{Name: "n", Pool: "p", Ready: true}}}.ServeHTTP(w, r)
	})
	if state, err := client.Wait(t.Context(), kube.Goal{Nodes: map[string]int{"p": 1}}, fast, spec.ID{}, func(event.Event) {}); err != nil || !state.Met {
		t.Errorf("got %+v, %v", state, err)
	}
}

func TestNoWorkloadsIsNotReadiness(t *testing.T) {
	_, err := connect(t, kubeapi.Cluster{}.ServeHTTP).Wait(t.Context(), kube.Goal{Workloads: kube.SystemWorkloads}, fast, spec.ID{}, func(event.Event) {})
	wantNotVerified(t, err, "no system workloads")
}

func TestNoTokenGoesToAServerThatIsNotVerified(t *testing.T) {
	otherCA, err := kubeapi.New("other", nil).CA()
	if err != nil {
		t.Fatal(err)
	}
	for reason, spoil := range map[string]func(*container.Cluster){
		"no CA":             func(c *container.Cluster) { c.MasterAuth = nil },
		"unusable":          func(c *container.Cluster) { c.MasterAuth.ClusterCaCertificate = "bm90IFBFTQ==" },
		"cannot be trusted": func(c *container.Cluster) { c.MasterAuth.ClusterCaCertificate = otherCA },
		"is not a host":     func(c *container.Cluster) { c.Endpoint = "user@" + c.Endpoint },
		"no endpoint":       func(c *container.Cluster) { c.Endpoint = "" },
		"unknown authority": func(c *container.Cluster) { // A DNS endpoint is held to the system's roots.
			c.ControlPlaneEndpointsConfig = &container.ControlPlaneEndpointsConfig{DnsEndpointConfig: &container.DNSEndpointConfig{Endpoint: c.Endpoint}}
		},
	} {
		cluster := serve(t, func(http.ResponseWriter, *http.Request) { t.Errorf("%s: a request was sent", reason) })
		spoil(cluster)
		_, err := kube.Connect(t.Context(), cluster, fixedToken{})
		wantNotVerified(t, err, reason)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	_, err := kube.Connect(t.Context(), serve(t, http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP), fixedToken{})
	wantNotVerified(t, err, "302")
}

func TestARefusalIsNotVerified(t *testing.T) {
	answer := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	_, err := kube.Connect(t.Context(), serve(t, answer(http.StatusUnauthorized)), fixedToken{})
	wantNotVerified(t, err, "did not accept our credentials")

	_, err = connect(t, answer(http.StatusForbidden)).Wait(t.Context(), kube.Goal{Nodes: map[string]int{"p": 1}}, clock.Clock{}, spec.ID{}, func(event.Event) {})
	wantNotVerified(t, err, "403")
}

func TestASilentEndpointIsGivenUpOn(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	cluster := serve(t, nil)
	cluster.Endpoint = silent.Addr().String()
	// Well short of the limit on a request to a cluster that has answered.
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	_, err = kube.Connect(ctx, cluster, fixedToken{})
	wantNotVerified(t, err, "did not answer in time")
}

// namedClusters is a world in which each cluster's Config Connector account is its key.
type namedClusters struct{ kubeapi.World }

func (namedClusters) Use(key string, fn func(*kubeapi.Cluster)) bool {
	fn(&kubeapi.Cluster{ConfigConnector: key})
	return true
}

func TestEachSimulatedClusterHasItsOwnEndpoint(t *testing.T) {
	server := kubeapi.New(t.TempDir(), namedClusters{})
	ca, _ := server.CA()
	defer server.Close()
	for _, key := range []string{"a", "b"} {
		endpoint, err := server.Endpoint(key)
		if err != nil {
			t.Fatal(err)
		}
		cluster := &container.Cluster{Endpoint: endpoint, MasterAuth: &container.MasterAuth{ClusterCaCertificate: ca}}
		client, err := kube.Connect(t.Context(), cluster, fixedToken{})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := client.ConfigConnectorIdentity(t.Context(), "config-control"); got != key {
			t.Errorf("the endpoint of %s answered as %q, %v", key, got, err)
		}
		client.Close()

		cluster.Endpoint, _ = server.Unreachable()
		_, err = kube.Connect(t.Context(), cluster, fixedToken{})
		wantNotVerified(t, err, "cannot be reached from here")
	}
	first, _ := kubeapi.New("same", nil).CA()
	if second, _ := kubeapi.New("same", nil).CA(); first != second || first == ca {
		t.Error("the CA should follow from the secret alone")
	}
}
