//go:build peers

package controlplane

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
)

// syncEvery is how often the nodes are held to the simulator's pools.
const syncEvery = 50 * time.Millisecond

// Link ties a simulated cluster to a Plane.
type Link struct {
	plane   *Plane
	cloud   *sim.Cloud
	cluster string

	// syncing guards the two maps, which are by the name of the node.
	syncing sync.Mutex
	// registered is false for a node that has been removed again.
	registered map[string]bool
	cordoned   map[string]bool

	mu sync.Mutex
	// connections ends when the endpoint is cut.
	connections context.Context
	cut         context.CancelFunc
}

// Attach makes the plane the Kubernetes of a simulated cluster until t ends.
// Call it before the cluster is seeded or created.
//
// Each of the cluster's VMs becomes a Ready node with its pool's labels and
// taints. When a pool is deleted its nodes are cordoned and their pods deleted,
// not evicted, as Google documents. A pool that asks for its disruption budgets
// to be respected has its pods evicted, until its VMs stop.
func (p *Plane) Attach(t testing.TB, cloud *sim.Cloud, cluster string) *Link {
	t.Helper()
	link := &Link{plane: p, cloud: cloud, cluster: cluster, registered: map[string]bool{}, cordoned: map[string]bool{}}
	link.Restore()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	cloud.UseKubernetesAt(listener.Addr().String(), p.CA)
	// A client must find the nodes as they are in the reply that it has just had from GKE.
	cloud.Inject(sim.After(func(sim.Request) { link.Sync() }).Service("container"))

	var running sync.WaitGroup
	running.Go(func() { link.forward(listener) })
	running.Go(func() { link.keepInSync(t.Context()) })
	t.Cleanup(func() {
		must(t, listener.Close())
		link.Cut()
		running.Wait()
		link.setNodes(nil)
	})
	return link
}

// Cut makes the cluster's endpoint drop every connection. The plane goes on running.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut()
}

// Restore undoes Cut.
func (l *Link) Restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connections, l.cut = context.WithCancel(context.Background())
}

// forward passes connections on to the API server until the listener is closed.
func (l *Link) forward(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		l.mu.Lock()
		ctx := l.connections
		l.mu.Unlock()
		go relay(ctx, client, l.plane.Address)
	}
}

// relay copies both ways until either side leaves or ctx ends.
func relay(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, end := context.WithCancel(ctx)
	defer end()
	for from, to := range map[net.Conn]net.Conn{client: server, server: client} {
		go func() {
			_, _ = io.Copy(to, from)
			end()
		}()
	}
	<-ctx.Done()
}

func (l *Link) keepInSync(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(syncEvery):
			l.Sync()
		}
	}
}

// Sync holds the nodes to the simulator's pools at once. It also happens by itself.
func (l *Link) Sync() {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	shown := l.cloud.Kubernetes(l.cluster)
	nodes := slices.DeleteFunc(shown.Nodes, func(node kubeapi.Node) bool { return !node.Ready })
	l.applyNodes(nodes)

	var emptied []kubeapi.Node
	for _, node := range nodes {
		l.cordon(node.Name, node.Removal.ActiveAt(shown.Now))
		if node.Removal.ActiveAt(shown.Now) {
			emptied = append(emptied, node)
		}
	}
	for _, node := range emptied {
		l.empty(node)
	}
}

func (l *Link) setNodes(nodes []kubeapi.Node) {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	l.applyNodes(nodes)
}

// applyNodes registers the nodes that are new, and ends those that are gone, with their pods.
func (l *Link) applyNodes(nodes []kubeapi.Node) {
	present := map[string]bool{}
	for _, node := range nodes {
		present[node.Name] = true
		if !l.registered[node.Name] && l.plane.Do(http.MethodPost, "/api/v1/nodes", node.Object(), nil) == nil {
			l.registered[node.Name] = true
		}
	}
	for name, running := range l.registered {
		if running && !present[name] {
			_ = l.plane.Do(http.MethodDelete, "/api/v1/nodes/"+name, nil, nil) // The plane may have stopped.
			l.registered[name] = false
		}
	}
	onStoppedNode := func(pod *corev1.Pod) bool {
		running, known := l.registered[pod.Spec.NodeName]
		return known && !running
	}
	for _, pod := range l.plane.kubelet.podsWhere(onStoppedNode) {
		l.plane.kubelet.kill(pod)
	}
}

// cordon sets or lifts GKE's own cordon.
func (l *Link) cordon(node string, cordoned bool) {
	patch := map[string]any{"spec": map[string]any{"unschedulable": cordoned}}
	if l.cordoned[node] != cordoned && l.plane.Do(http.MethodPatch, "/api/v1/nodes/"+node, patch, nil) == nil {
		l.cordoned[node] = cordoned
	}
}

// empty takes the pods off a node that GKE is removing.
func (l *Link) empty(node kubeapi.Node) {
	k := l.plane.kubelet
	leaves := func(pod *corev1.Pod) bool {
		ofDaemonSet := len(pod.OwnerReferences) > 0 && pod.OwnerReferences[0].Kind == "DaemonSet"
		return pod.Spec.NodeName == node.Name && pod.DeletionTimestamp == nil && !ofDaemonSet
	}
	for _, pod := range k.podsWhere(leaves) {
		if node.Removal.Evicts {
			k.evict(pod)
		} else {
			_ = l.plane.Do(http.MethodDelete, pathOf(pod), nil, nil) // The next sync tries again.
		}
	}
}
