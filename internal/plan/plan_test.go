package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/testenv"
)

func loadStack(t *testing.T, pools ...string) *spec.Stack {
	t.Helper()
	file := "resource \"google_container_cluster\" \"c\" {\nproject = \"p\"\nname = \"c\"\nlocation = \"us-east1-b\"\ninitial_node_count = 1\nremove_default_node_pool = true\n}\n"
	for i, pool := range pools {
		if !strings.Contains(pool, "name_prefix") {
			pool += fmt.Sprintf("\nname = \"p%d\"", i)
		}
		file += fmt.Sprintf("resource \"google_container_node_pool\" \"p%d\" {\ncluster = google_container_cluster.c.id\n%s\n}\n", i, pool)
	}
	loaded, diags := load.Load(t.Context(), load.Options{Name: "shop", Dir: testenv.Dir(t, map[string]string{"main.tf": file})})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return loaded.Stack
}

// asBuilt returns the cluster as if GKE had made exactly what was asked.
func asBuilt(s *spec.Stack) *plan.Observed {
	want := s.Clusters[0]
	cluster := *want.API
	cluster.Status, cluster.Endpoint = "RUNNING", "192.0.2.1"
	cluster.ResourceLabels, _ = plan.Labels(s.Owner, want, nil, false)
	for _, declared := range want.Pools {
		pool := *declared.API
		pool.Name, pool.Status = plan.PoolName(want, declared, nil), "RUNNING"
		cluster.NodePools = append(cluster.NodePools, &pool)
	}
	return &plan.Observed{Cluster: &cluster, HistoryComplete: true}
}

func summary(p *plan.Plan) string {
	var words []string
	for _, c := range p.Clusters {
		words = append(words, string(c.Action))
		for _, pool := range c.Pools {
			word := pool.ID.Pool + ":" + string(pool.Action)
			if pool.Inline {
				word += "+"
			}
			words = append(words, word+strings.Join(append([]string{""}, pool.Supersedes...), " after:"))
		}
	}
	for _, id := range p.Undeclared {
		words = append(words, "undeclared:"+id.Name())
	}
	return strings.Join(words, " ")
}

func config(body string) string { return "node_config {\n" + body + "\n}" }

func TestWhichPoolsComeWithTheirCluster(t *testing.T) {
	spot, gpu := config("spot = true"), config(`machine_type = "g2-standard-4"`)
	for want, pools := range map[string][]string{
		"create p0:create+ p1:create+":          {"", ""},
		"create p0:create p1:create+ p2:create": {spot, "", gpu},
		"create p0:create p1:create+":           {gpu, spot},
		"create p0:create default-pool:create+": {gpu},
		"create default-pool:create+":           nil,
		"create p0:create+ p1:create":           {"", config(`image_type = "WINDOWS_LTSC_CONTAINERD"`)},
	} {
		if got := summary(plan.Apply(loadStack(t, pools...), plan.World{}, plan.Named{})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRules(t *testing.T) {
	const address = "google_container_node_pool.p0"
	failed := func(kind, target string) []*container.Operation {
		return []*container.Operation{{
			Status: "DONE", OperationType: kind, TargetLink: "projects/1/zones/z/clusters/c" + target, Error: &container.Status{Message: "no"},
			StartTime: time.Now().Add(-time.Hour).Format(time.RFC3339),
		}}
	}
	failedPool := func(running int) func(*plan.Observed) {
		return func(o *plan.Observed) {
			o.Cluster.NodePools[0].Status, o.Cluster.NodePools[0].StatusMessage = "ERROR", "no"
			o.Operations = failed(gcp.CreatePool, "/nodePools/p0")
			o.VMs = map[string]gcp.VMs{"p0": {Running: running, Wanted: 1}}
		}
	}
	extra := func(pool container.NodePool) func(*plan.Observed) {
		return func(o *plan.Observed) { o.Cluster.NodePools = append(o.Cluster.NodePools, &pool) }
	}
	for _, c := range []struct {
		rule  string
		pool  string
		world func(*plan.Observed)
		named plan.Named
		want  string
	}{
		{rule: "what matches is kept", want: "keep p0:keep"},
		{rule: "an old failure blocks nothing", world: func(o *plan.Observed) { o.Operations = failed(gcp.CreateCluster, "") }, want: "keep p0:keep"},
		{rule: "a create under way is attached to", world: func(o *plan.Observed) { o.Cluster.Status = "PROVISIONING" }, want: "attach p0:attach"},
		{rule: "a cluster that is going is made anew", world: func(o *plan.Observed) { o.Cluster.Status = "STOPPING" }, want: "create p0:create+"},
		{rule: "no labels, not ours", world: func(o *plan.Observed) { o.Cluster.ResourceLabels = nil }, want: "refused"},
		{rule: "a failed create is rebuilt despite protection", world: func(o *plan.Observed) {
			o.Cluster.Status, o.Cluster.StatusMessage, o.Operations = "ERROR", "no", failed(gcp.CreateCluster, "")
		}, want: "rebuild p0:create+"},
		{rule: "any other error is not", world: func(o *plan.Observed) { o.Cluster.Status = "ERROR" }, want: "broken"},
		{rule: "a failed pool is rebuilt", world: failedPool(0), want: "keep p0:rebuild"},
		{rule: "unless a VM runs", world: failedPool(1), want: "keep p0:broken"},
		{rule: "or its VMs cannot be counted", world: func(o *plan.Observed) { failedPool(0)(o); o.VMs = nil }, want: "keep p0:broken"},
		{rule: "replacement needs naming", pool: config(`oauth_scopes = ["cloud-platform"]`), want: "keep p0:refused"},
		{rule: "and then happens", pool: config(`oauth_scopes = ["cloud-platform"]`), named: plan.Named{Replace: []string{address}}, want: "keep p0:replace"},
		{rule: "a replacement under way is not begun again", world: func(o *plan.Observed) { o.Cluster.NodePools[0].Status = "PROVISIONING" },
			named: plan.Named{Replace: []string{address}}, want: "keep p0:attach"},
		{rule: "the default pool was named by its argument", world: func(o *plan.Observed) {
			extra(container.NodePool{Name: "default-pool"})(o)
			o.Operations = failed(gcp.CreateCluster, "")
			o.Cluster.ResourceLabels = asBuilt(loadStack(t)).Cluster.ResourceLabels
		}, want: "keep p0:keep default-pool:delete"},
		{rule: "but not in a cluster that was created without one", world: func(o *plan.Observed) {
			extra(container.NodePool{Name: "default-pool"})(o)
			o.Operations = failed(gcp.CreateCluster, "")
		}, want: "keep p0:keep undeclared:c/default-pool"},
		{rule: "nor one of unknown origin", world: func(o *plan.Observed) {
			extra(container.NodePool{Name: "default-pool"})(o)
			o.Cluster.ResourceLabels = asBuilt(loadStack(t)).Cluster.ResourceLabels
		}, want: "keep p0:keep undeclared:c/default-pool"},
		{rule: "Autopilot's pools are its own", world: extra(container.NodePool{Name: "x", AutopilotConfig: &container.AutopilotConfig{Enabled: true}}),
			want: "keep p0:keep"},
		{rule: "any other pool is only listed", world: extra(container.NodePool{Name: "x"}), want: "keep p0:keep undeclared:c/x"},
		{rule: "until it is pruned", world: extra(container.NodePool{Name: "x"}), named: plan.Named{Prune: []string{"x"}}, want: "keep p0:keep x:delete"},
		{rule: "the autoscaler's pools are its own", world: extra(container.NodePool{Name: "nap", Autoscaling: &container.NodePoolAutoscaling{Autoprovisioned: true}}),
			want: "keep p0:keep"},
	} {
		seen, wanted := asBuilt(loadStack(t, "")), loadStack(t, c.pool)
		if c.world != nil {
			c.world(seen)
		}
		p := plan.Apply(wanted, plan.World{Clusters: map[spec.ID]plan.Observed{wanted.Clusters[0].ID: *seen}, At: time.Now()}, c.named)
		if got := summary(p); got != c.want || p.Problems.HasErrors() != strings.Contains(c.want, "refused") {
			t.Errorf("%s: got %q and %v, want %q", c.rule, got, p.Problems, c.want)
		}
	}
}

func TestPruneDoesNotTakeAnIncompleteListForAbsence(t *testing.T) {
	for _, partial := range []bool{false, true} {
		if p := plan.Apply(loadStack(t), plan.World{Partial: partial}, plan.Named{Prune: []string{"old"}}); p.Problems.HasErrors() != partial {
			t.Errorf("with Partial %t: %v", partial, p.Problems)
		}
	}
}

func worldOf(s *spec.Stack, seen *plan.Observed) plan.World {
	return plan.World{Clusters: map[spec.ID]plan.Observed{s.Clusters[0].ID: *seen}}
}

func TestADeclaredDefaultPoolIsRecordedWithoutAPendingChange(t *testing.T) {
	s := loadStack(t, "")
	s.Clusters[0].Pools[0].API.Name = "default-pool"
	seen := asBuilt(s)
	seen.Cluster.ResourceLabels = asBuilt(loadStack(t)).Cluster.ResourceLabels
	seen.Cluster.ResourceLabels["slipway-format"] = "1"
	if got := summary(plan.Apply(s, worldOf(s, seen), plan.Named{})); got != "keep default-pool:keep" {
		t.Errorf("in the first format: %s", got)
	}
	labels, err := plan.Labels(s.Owner, s.Clusters[0], seen.Cluster, false)
	if err != nil || !owner.Read(labels).ClusterDeclared(owner.NoDefaultPool) {
		t.Errorf("the labels are %v: %v", labels, err)
	}
}

func TestDestroySaysWhenAClusterMayHaveBeenMissed(t *testing.T) {
	for _, partial := range []bool{false, true} {
		if p := plan.Destroy(loadStack(t), plan.World{Partial: partial}, plan.Named{}); len(p.Problems) != 1 || p.Problems.HasErrors() != partial {
			t.Errorf("with Partial %t: %v", partial, p.Problems)
		}
	}
}

func TestASuccessorOfAnUncountedPoolIsSizedFromItsCluster(t *testing.T) {
	const autoscaled = "name_prefix = \"web-\"\nautoscaling {\nmin_node_count = 0\nmax_node_count = 20\n}\n"
	seen := asBuilt(loadStack(t, autoscaled, "node_count = 2"))
	seen.Cluster.CurrentNodeCount = 11
	s := loadStack(t, autoscaled+config(`oauth_scopes = ["cloud-platform"]`), "node_count = 2")
	steps := plan.Apply(s, worldOf(s, seen), plan.Named{Replace: []string{"google_container_node_pool.p0"}}).Steps()
	create := slices.IndexFunc(steps, func(step *plan.Step) bool { return step.Kind == plan.CreatePool })
	if create < 0 {
		t.Fatal("no successor is created")
	}
	if size := steps[create].Request.InitialNodeCount; size != 9 {
		t.Errorf("the successor starts with %d nodes", size)
	}
}

func TestAnInstanceDoesNotNameAReplacementThatReusesItsGroups(t *testing.T) {
	s := loadStack(t, "node_count = 1")
	seen := asBuilt(s)
	seen.Cluster.NodePools[0].InstanceGroupUrls = []string{"projects/p/zones/us-east1-b/instanceGroupManagers/g"}
	before := plan.Apply(s, worldOf(s, seen), plan.Named{})
	named := plan.Named{Replace: []string{"google_container_node_pool.p0@" + string(before.Instance(before.Clusters[0], "p0"))}}
	if got := summary(plan.Apply(s, worldOf(s, seen), named)); got != "keep p0:replace" {
		t.Errorf("at first: %s", got)
	}
	seen.Operations = []*container.Operation{{
		Name: "operation-1", OperationType: "CREATE_NODE_POOL", Status: "DONE", StartTime: "2026-06-01T12:00:00Z",
		TargetLink: "projects/p/zones/us-east1-b/clusters/c/nodePools/p0",
	}}
	if got := summary(plan.Apply(s, worldOf(s, seen), named)); got != "keep p0:keep" {
		t.Errorf("once it is replaced: %s", got)
	}
}

// Users' clusters hold these names, so they must never change.
func TestGeneratedNames(t *testing.T) {
	s := loadStack(t, `name_prefix = "web-"`)
	seen := asBuilt(s)
	seen.Cluster.NodePools[0].Status = "RUNNING_WITH_ERROR"
	replace := func() string {
		world := plan.World{Clusters: map[spec.ID]plan.Observed{s.Clusters[0].ID: *seen}}
		return summary(plan.Apply(s, world, plan.Named{Replace: []string{"google_container_node_pool.p0"}}))
	}
	if got, want := replace(), "keep web-65vtif01:replace after:web-65vtif00"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	next := *seen.Cluster.NodePools[0]
	next.Name, next.Status = "web-65vtif01", "RUNNING"
	seen.Cluster.NodePools = append(seen.Cluster.NodePools, &next)
	if got, want := replace(), "keep web-65vtif01:attach after:web-65vtif00"; got != want {
		t.Errorf("resuming: got %q, want %q", got, want)
	}
}
