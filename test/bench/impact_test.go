//go:build peers && unix

package bench

import (
	"bufio"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/testenv"
)

// BenchmarkImpact checks a change that replaces every node of a large cluster
// with a smaller one. That is the most work: all pods are read and placed anew.
func BenchmarkImpact(b *testing.B) {
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprintf("%d-nodes-%d-pods", nodes, nodes*podsPerNode), func(b *testing.B) {
			running := largeCluster{nodes}
			s := newSite(b, instant, running.edited())
			api := httptest.NewTLSServer(running)
			b.Cleanup(api.Close)
			ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw})
			s.Cloud.UseKubernetesAt(api.Listener.Addr().String(), base64.StdEncoding.EncodeToString(ca))
			if err := s.Cloud.Seed(testenv.Project, "us-central1-a", running.asSeeded()); err != nil {
				b.Fatal(err)
			}

			args := []string{"check", "--json", "--skip", "quota-cpu,quota-ssd,quota-external-ip,quota-other,pod-range-exhausted"}
			said := s.Run(s.dir, "slipway", args...)
			blocked := strings.Count(said.Stdout, `"cause": "pdb-blocks-drain"`)
			if blocked != running.workloads()/blockedEvery || !strings.Contains(said.Stdout, "there is no room") {
				b.Fatalf("%d budgets are said to block: %.3000s", blocked, said)
			}
			report(b, "slipway", s.median(b, "slipway", args...))
		})
	}
}

const (
	nodesPerPool = 250
	podsPerNode  = 30
	replicas     = 10
	// blockedEvery is how many workloads there are to one whose budget allows no eviction.
	blockedEvery = 100
)

// largeCluster serves a Kubernetes API with this many nodes. Its objects are about as large as real ones.
type largeCluster struct{ nodes int }

func (c largeCluster) workloads() int { return c.nodes * podsPerNode / replicas }

func (c largeCluster) asSeeded() *container.Cluster {
	cluster := &container.Cluster{Name: "large", ClusterIpv4Cidr: "10.128.0.0/10"}
	for i := range c.nodes / nodesPerPool {
		cluster.NodePools = append(cluster.NodePools, &container.NodePool{
			Name: fmt.Sprint("p", i), InitialNodeCount: nodesPerPool, Config: &container.NodeConfig{MachineType: "e2-standard-16"}})
	}
	return cluster
}

func (c largeCluster) edited() string {
	return fmt.Sprintf(`resource "google_container_node_pool" "p" {
count = %d
name = "p${count.index}"
cluster = "large"
location = "us-central1-a"
node_config { machine_type = "e2-standard-8" }
}`, c.nodes/nodesPerPool)
}

func (c largeCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var total int
	var write func(io.Writer, int)
	switch path.Base(r.URL.Path) {
	case "nodes":
		total, write = c.nodes, c.writeNode
	case "pods":
		total, write = c.nodes*podsPerNode, c.writePod
	case "poddisruptionbudgets":
		total, write = c.workloads(), c.writeBudget
	}
	from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
	to, next := min(from+limit, total), ""
	if to < total {
		next = strconv.Itoa(to)
	}
	w.Header().Set("Content-Type", "application/json")
	out := bufio.NewWriterSize(w, 1<<16)
	fmt.Fprintf(out, `{"kind":"List","metadata":{"continue":%q},"items":[`, next)
	for i := from; i < to; i++ {
		if i > from {
			fmt.Fprint(out, ",")
		}
		write(out, i)
	}
	fmt.Fprint(out, "]}")
	_ = out.Flush() // A client that has left needs no more.
}

var (
	managedFields = `"managedFields":[{"manager":"kube-controller-manager","operation":"Update","fieldsType":"FieldsV1","fieldsV1":{` +
		strings.Repeat(`"f:spec":{"f:containers":{"k:{\"name\":\"main\"}":{".":{},"f:image":{},"f:resources":{"f:requests":{}}}}},`, 30) + `".":{}}}]`
	environment = `"env":[` + strings.Repeat(`{"name":"SOME_SETTING_OF_THE_APP","value":"a value of a usual length"},`, 15) + `{"name":"LAST"}]`
	nodeImages  = `"images":[` + strings.Repeat(`{"names":["europe-docker.pkg.dev/project/repository/image:v1.2.3"],"sizeBytes":123456789},`, 50) + `{}]`
)

func (c largeCluster) writeNode(w io.Writer, i int) {
	fmt.Fprintf(w, `{"metadata":{"name":"node-%[1]d","labels":{"kubernetes.io/hostname":"node-%[1]d","cloud.google.com/gke-nodepool":"p%[2]d",
"topology.kubernetes.io/zone":"us-central1-a","kubernetes.io/os":"linux"},%[3]s},
"status":{"allocatable":{"cpu":"15890m","memory":"58Gi","pods":"110"},"conditions":[{"type":"Ready","status":"True"}],%[4]s}}`,
		i, i/nodesPerPool, managedFields, nodeImages)
}

// writePod gives each workload its own requests, as a vertical autoscaler would.
func (c largeCluster) writePod(w io.Writer, i int) {
	app := i / replicas
	fmt.Fprintf(w, `{"metadata":{"namespace":"shop","name":"app-%[1]d-7d9f8c-%[2]d","uid":"3f0e8a52-6d1c-4b7e-9a41-%012[2]d",
"creationTimestamp":"2026-01-01T00:00:00Z","labels":{"app":"app-%[1]d","release":"shop","version":"v1","pod-template-hash":"7d9f8c"},
"ownerReferences":[{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"app-%[1]d-7d9f8c","uid":"%[1]d","controller":true}],%[3]s},
"spec":{"nodeName":"node-%[4]d","nodeSelector":{"kubernetes.io/os":"linux"},
"tolerations":[{"key":"node.kubernetes.io/not-ready","operator":"Exists","effect":"NoExecute","tolerationSeconds":300},
{"key":"node.kubernetes.io/unreachable","operator":"Exists","effect":"NoExecute","tolerationSeconds":300}],
"volumes":[{"name":"tmp","emptyDir":{}},{"name":"token","projected":{"sources":[{"serviceAccountToken":{"path":"token"}}]}}],
"containers":[{"name":"main","image":"europe-docker.pkg.dev/project/repository/app-%[1]d:v1",%[5]s,
"resources":{"requests":{"cpu":"%[6]dm","memory":"%[7]dKi"}},"volumeMounts":[{"name":"tmp","mountPath":"/tmp"}]},
{"name":"proxy","image":"europe-docker.pkg.dev/project/repository/proxy:v1","resources":{"requests":{"cpu":"10m","memory":"32Mi"}}}]},
"status":{"phase":"Running","conditions":[{"type":"Initialized","status":"True","lastTransitionTime":"2026-01-01T00:00:00Z"},
{"type":"Ready","status":"True","lastTransitionTime":"2026-01-01T00:00:00Z"},{"type":"PodScheduled","status":"True"}],
"containerStatuses":[{"name":"main","ready":true,"state":{"running":{}}},{"name":"proxy","ready":true,"state":{"running":{}}}]}}`,
		app, i, managedFields, i%c.nodes, environment, 100+app%330, 200_000+app)
}

func (c largeCluster) writeBudget(w io.Writer, i int) {
	allowed := min(1, i%blockedEvery)
	fmt.Fprintf(w, `{"metadata":{"namespace":"shop","name":"app-%[1]d"},
"spec":{"maxUnavailable":%[2]d,"selector":{"matchLabels":{"release":"shop","app":"app-%[1]d"}}},
"status":{"disruptionsAllowed":%[2]d,"expectedPods":%[3]d,"currentHealthy":%[3]d,"desiredHealthy":%[4]d}}`, i, allowed, replicas, replicas-allowed)
}
