package impact

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
)

// pod is a running pod of the Deployment shop/app, on the first node of the pool.
type pod struct {
	// spec and container are entries of YAML flow mappings.
	spec, container, image, kind string
}

func (p pod) on(node, suffix string) string {
	owner := "{kind: ReplicaSet, name: app-5f7, controller: true}"
	if p.kind != "" {
		owner = "{kind: " + p.kind + ", name: app, controller: true}"
	}
	return fmt.Sprintf(`
---
{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: app-5f7-%s, labels: {app: app, pod-template-hash: 5f7}, ownerReferences: [%s]},
 spec: {nodeName: %s, containers: [{name: main, image: %q, %s}], %s},
 status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`,
		suffix, owner, node, cmp.Or(p.image, "registry.k8s.io/pause"), p.container, p.spec)
}

func (s *stage) node(i int) string { return s.Cloud.Kubernetes("main").Nodes[i].Name }

func (s *stage) run(p pod) { s.Cloud.AddObjects("main", p.on(s.node(0), "a")) }

// replaceNode serves the first node with other labels and details.
func (s *stage) replaceNode(labels, status string) {
	s.Cloud.AddObjects("main", fmt.Sprintf(`{apiVersion: v1, kind: Node, status: {%s}, metadata: {name: %s,
 labels: {cloud.google.com/gke-nodepool: web, topology.kubernetes.io/zone: us-central1-a, %s}}}`, status, s.node(0), labels))
}

// at returns a folder with the control plane and the pool at a version.
func at(version string, f folder) folder {
	f.cluster += fmt.Sprintf("\nmin_master_version = %q\nrelease_channel { channel = \"UNSPECIFIED\" }", version)
	f.pool += fmt.Sprintf("\nversion = %q", version)
	return f
}

// The rows are those of the table in docs/reference/impact.md. Each is staged on a cluster
// that goes from 1.32 to 1.33, and must be the only thing that check reports.
var upgradeHazards = []struct {
	row   string
	files folder
	// after holds what changes beside the version.
	after *folder
	stage func(*stage)
	// cause is "" if nothing must be found, and says is looked for in the text.
	cause, says string
}{
	{row: "a well-configured cluster", stage: func(s *stage) {
		apps := sim.Shop()
		apps[3].EmptyDir = "/var/cache/search"
		s.Cloud.Deploy("main", apps...)
	}},
	{row: "1 budget", cause: "pdb-blocks-drain", says: "shop/app: its disruption budget allows no eviction; GKE waits an hour", stage: func(s *stage) {
		s.Cloud.Deploy("main", kubeapi.App{Kind: kubeapi.Deployment, Namespace: "shop", Name: "app", Replicas: 2,
			Budgets: []kubeapi.Budget{{Name: "app", MinAvailable: 2}}})
	}},
	{row: "2 no room", cause: "no-room-for-pods", says: "shop/app: there is no room for 1 pod while GKE has 1 node out",
		files: folder{pool: "upgrade_settings {\nmax_surge = 0\nmax_unavailable = 1\n}"}, stage: fillEveryNode},
	{row: "2 with a surge node", stage: fillEveryNode},
	{row: "3 one node", cause: "replicas-go-together", says: "shop/app: all 2 replicas are on node", stage: func(s *stage) {
		s.Cloud.AddObjects("main", pod{}.on(s.node(0), "a")+pod{}.on(s.node(0), "b"))
	}},
	{row: "4 local data", cause: "node-local-data", says: "shop/app: what it keeps at /var/lib/postgresql", stage: func(s *stage) {
		s.run(pod{container: "volumeMounts: [{name: v, mountPath: /var/lib/postgresql}]", spec: "volumes: [{name: v, emptyDir: {}}]"})
	}},
	{row: "5 exclusion", says: "when exclusion freeze ends", after: &folder{cluster: "enable_intranode_visibility = true"}, stage: func(s *stage) {
		freeze := container.TimeWindow{StartTime: "2020-01-01T00:00:00Z", EndTime: time.Now().AddDate(0, 0, 9).Format(time.RFC3339)}
		s.Cloud.EditCluster("main", func(c *container.Cluster) {
			c.MaintenancePolicy = &container.MaintenancePolicy{Window: &container.MaintenanceWindow{
				MaintenanceExclusions: map[string]container.TimeWindow{"freeze": freeze}}}
		})
	}},
	{row: "6 removed API", cause: "removed-api-in-use", says: "authentication.k8s.io/v1beta1 selfsubjectreviews", stage: func(s *stage) {
		s.Cloud.AddMetrics("main", deprecated("authentication.k8s.io", "selfsubjectreviews", "1.33"), deprecated("resource.k8s.io", "deviceclasses", "1.38"))
	}},
	{row: "7 dead webhook", cause: "webhook-fails-closed", says: "policy/gate: webhook gate.example.com has no ready backend", stage: func(s *stage) {
		s.run(pod{})
		s.Cloud.AddObjects("main", `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: gate},
 webhooks: [{name: gate.example.com, clientConfig: {service: {namespace: policy, name: gate}},
  rules: [{operations: [CREATE], apiGroups: [""], resources: [pods]}]}]}`)
	}},
	{row: "8 gitRepo", cause: "removed-volume-type", says: "shop/app: it has a gitRepo volume", stage: func(s *stage) {
		s.run(pod{spec: "volumes: [{name: v, gitRepo: {repository: r}}]"})
	}},
	{row: "9 deprecated but served", stage: func(s *stage) { s.Cloud.AddMetrics("main", deprecated("", "endpoints", "")) }},
	{row: "10 old nodes", cause: "version-skew", says: "pool old: its nodes run 1.30.9-gke.1, which is 3 minor versions behind",
		files: folder{more: "resource \"google_container_node_pool\" \"old\" {\nname = \"old\"\ncluster = google_container_cluster.main.id\n}"},
		stage: func(s *stage) {
			s.editPool("old", func(pool *container.NodePool) { pool.Version = "1.30.9-gke.1" })
		}},
	{row: "11 zonal", cause: "zonal-control-plane", says: "API is down for several minutes",
		files: folder{cluster: "location = \"us-central1-a\"\nnode_locations = []"}},
	{row: "12 label set by hand", cause: "node-selector-lost", says: "shop/app: it selects disk=fast", stage: func(s *stage) {
		s.replaceNode("disk: fast", "")
		s.run(pod{spec: "nodeSelector: {disk: fast}"})
	}},
	{row: "13 containerd 2", cause: "node-software-changes", says: "shop/app: it mounts containerd's socket", stage: func(s *stage) {
		s.replaceNode("", `nodeInfo: {containerRuntimeVersion: "containerd://1.7.27"}`)
		s.run(pod{kind: "DaemonSet", spec: "volumes: [{name: v, hostPath: {path: /run/containerd/containerd.sock}}]"})
	}},
	{row: "14 and 15 cgroup v2", cause: "node-software-changes", says: "use cgroup v2", stage: func(s *stage) {
		s.editPool("web", func(pool *container.NodePool) { pool.Config.EffectiveCgroupMode = "EFFECTIVE_CGROUP_MODE_V1" })
		s.run(pod{})
	}},
	{row: "16 dormant policies", cause: "network-policy-enforced", says: "shop/deny-all",
		after: &folder{cluster: "network_policy { enabled = true }\naddons_config {\nnetwork_policy_config { disabled = false }\n}"},
		stage: func(s *stage) {
			s.Cloud.AddObjects("main", "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {namespace: shop, name: deny-all}}")
		}},
	{row: "17 node agent", cause: "node-selector-lost", says: "this DaemonSet would be missing from the new nodes", stage: func(s *stage) {
		s.replaceNode("agent: wanted", "")
		s.run(pod{kind: "DaemonSet", spec: "nodeSelector: {agent: wanted}"})
	}},
	{row: "18 GPU driver", cause: "node-software-changes", says: "shop/app: its pool installs the LATEST GPU driver", stage: func(s *stage) {
		s.editPool("web", func(pool *container.NodePool) {
			pool.Config.Accelerators = []*container.AcceleratorConfig{{AcceleratorType: "nvidia-l4", AcceleratorCount: 1,
				GpuDriverInstallationConfig: &container.GPUDriverInstallationConfig{GpuDriverVersion: "LATEST"}}}
		})
		s.run(pod{container: `resources: {requests: {nvidia.com/gpu: "1"}}`})
	}},
	{row: "19 in-tree disk", cause: "disk-driver-off", says: "shop/app: it has a gcePersistentDisk volume",
		files: folder{cluster: "addons_config {\ngce_persistent_disk_csi_driver_config { enabled = false }\n}"},
		stage: func(s *stage) { s.run(pod{spec: "volumes: [{name: v, gcePersistentDisk: {pdName: d}}]"}) }},
	{row: "20 cached image", cause: "retired-registry", says: "shop/app: a new node has to pull k8s.gcr.io/echoserver:1.10", stage: func(s *stage) {
		s.run(pod{image: "k8s.gcr.io/echoserver:1.10"})
	}},
}

func fillEveryNode(s *stage) {
	for i := range 4 {
		s.Cloud.AddObjects("main", pod{container: `resources: {requests: {cpu: "3"}}`}.on(s.node(i), fmt.Sprint(i)))
	}
}

func deprecated(group, resource, removal string) string {
	return fmt.Sprintf(`apiserver_requested_deprecated_apis{group=%q,removed_release=%q,resource=%q,subresource="",version="v1beta1"} 1`,
		group, removal, resource)
}

func (s *stage) editPool(name string, edit func(*container.NodePool)) {
	s.Cloud.EditCluster("main", func(c *container.Cluster) {
		for _, pool := range c.NodePools {
			if pool.Name == name {
				edit(pool)
			}
		}
	})
}

func TestUpgradeHazardsAreNamedBeforehand(t *testing.T) {
	t.Parallel()
	for _, c := range upgradeHazards {
		t.Run(c.row, func(t *testing.T) {
			t.Parallel()
			s := build(t, at("1.32", c.files))
			if c.stage != nil {
				c.stage(s)
			}
			s.edit(at("1.33", *cmp.Or(c.after, &c.files)))

			var causes []string
			r := s.report("check")
			for _, finding := range r.Findings {
				causes = append(causes, finding.Cause)
				if finding.Severity != "warning" || finding.Fix == "" || finding.Line == 0 {
					t.Errorf("want a warning with a place and a fix: %+v", finding)
				}
			}
			if strings.Join(causes, " ") != c.cause || r.isUnchecked("pdb-blocks-drain") {
				t.Errorf("want %q alone: %+v", c.cause, r)
			}
			s.expect(0, "plan", c.says)
		})
	}
}

func TestAHazardCanBeSkippedOrIgnored(t *testing.T) {
	t.Parallel()
	s := build(t, folder{})
	s.run(pod{image: "k8s.gcr.io/echoserver:1.10"})
	s.edit(folder{nodes: billingLabel})
	if r := s.report("check"); len(r.Findings) != 1 || r.Findings[0].Address != "google_container_node_pool.web" {
		t.Fatalf("got %+v", r.Findings)
	}
	if r := s.report("check --skip retired-registry"); len(r.Findings) > 0 {
		t.Errorf("skipped, got %+v", r.Findings)
	}
	s.edit(folder{nodes: billingLabel + " # slipway:ignore retired-registry we mirror it"})
	if r := s.report("check"); len(r.Findings) > 0 {
		t.Errorf("ignored, got %+v", r.Findings)
	}
}

func TestAHazardThatWouldStopTheDrainStopsTheRollBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	s := build(t, folder{})
	s.run(pod{spec: "nodeSelector: {cloud.google.com/gke-nodepool: web}"})
	s.edit(folder{nodes: "spot = true"})
	s.expect(1, "apply --auto-approve --replace google_container_node_pool.web",
		"[node-selector-lost]", "shop/app: it selects its pool by name", "Nothing was changed", "--no-roll")
	if writes := s.Cloud.Writes(); len(writes) > 0 {
		t.Errorf("got %v", writes)
	}
}
