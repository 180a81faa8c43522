//go:build peers

package steps

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"slipway/internal/sim"
)

// Each entry holds the ways in which one setting can be written. "" leaves it out.
var (
	clusterSettings = [][]string{
		{`resource_labels = { env = "a" }`, `resource_labels = { env = "b" }`, `resource_labels = { env = "a", team = "b" }`},
		{"enable_shielded_nodes = true", "enable_shielded_nodes = false"},
		{"vertical_pod_autoscaling { enabled = false }", "vertical_pod_autoscaling { enabled = true }"},
		{`release_channel { channel = "REGULAR" }`, `release_channel { channel = "RAPID" }`},
		{"enable_legacy_abac = true", ""},
		{`description = "a"`, `description = "b"`},
	}
	poolSettings = [][]string{
		{"node_count = 1", "node_count = 2", "node_count = 3"},
		{`node_locations = ["us-central1-a"]`, `node_locations = ["us-central1-a", "us-central1-b"]`},
		{"upgrade_settings {\nmax_surge = 1\nmax_unavailable = 0\n}", "upgrade_settings {\nmax_surge = 2\nmax_unavailable = 1\n}"},
		{"max_pods_per_node = 32", "max_pods_per_node = 64"},
	}
	nodeSettings = [][]string{
		{`machine_type = "e2-standard-2"`, `machine_type = "n2-standard-2"`},
		{"disk_size_gb = 50", "disk_size_gb = 80"},
		{`image_type = "COS_CONTAINERD"`, `image_type = "UBUNTU_CONTAINERD"`},
		{`labels = { role = "a" }`, `labels = { role = "a", tier = "b" }`},
		{"", `tags = ["a"]`, `tags = ["a", "b"]`},
		{"", "spot = true"},
		{`oauth_scopes = ["cloud-platform"]`, `oauth_scopes = ["logging-write", "monitoring"]`},
	}
)

// A folder holds the lines of each generated block, by "cluster" or "cluster_pool".
type folder map[string]block

// A block is the arguments of a resource, and for a pool those of its node_config.
type block struct{ own, node []string }

const clusters, poolsEach = 6, 3

func pick(random *rand.Rand, settings [][]string) []string {
	var lines []string
	for _, ways := range settings {
		lines = append(lines, ways[random.IntN(len(ways))])
	}
	return lines
}

func (f folder) addPool(random *rand.Rand, cluster string, number int) {
	f[fmt.Sprintf("%s_p%d", cluster, number)] = block{pick(random, poolSettings), pick(random, nodeSettings)}
}

func (f folder) addCluster(random *rand.Rand, number int) {
	name := fmt.Sprint("c", number)
	f[name] = block{own: pick(random, clusterSettings)}
	for pool := range poolsEach {
		f.addPool(random, name, pool)
	}
}

func newFolder(random *rand.Rand) folder {
	f := folder{}
	for number := range clusters {
		f.addCluster(random, number)
	}
	return f
}

// edited returns the folder with some settings picked anew, a pool and a cluster removed, and others added.
func (f folder) edited(random *rand.Rand) folder {
	repick := func(lines []string, settings [][]string) []string {
		fresh := pick(random, settings)
		for i := range lines {
			if random.IntN(4) > 0 {
				fresh[i] = lines[i]
			}
		}
		return fresh
	}
	edited := folder{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if old := f[name]; old.node == nil {
			edited[name] = block{own: repick(old.own, clusterSettings)}
		} else {
			edited[name] = block{repick(old.own, poolSettings), repick(old.node, nodeSettings)}
		}
	}
	some := random.Perm(clusters)
	delete(edited, fmt.Sprintf("c%d_p0", some[0]))
	edited.addPool(random, fmt.Sprint("c", some[1]), poolsEach)
	maps.DeleteFunc(edited, func(name string, _ block) bool { return strings.HasPrefix(name, fmt.Sprint("c", some[2])) })
	edited.addCluster(random, clusters)
	return edited
}

func (f folder) String() string {
	var file strings.Builder
	file.WriteString("provider \"google\" {\npoll_interval = \"100ms\"\n}\n")
	for _, name := range slices.Sorted(maps.Keys(f)) {
		own := strings.Join(f[name].own, "\n")
		if cluster, pool, isPool := strings.Cut(name, "_"); isPool {
			fmt.Fprintf(&file, "resource \"google_container_node_pool\" %q {\nname = %q\ncluster = google_container_cluster.%s.id\n%s\nnode_config {\n%s\n}\n}\n",
				name, pool, cluster, own, strings.Join(f[name].node, "\n"))
			continue
		}
		fmt.Fprintf(&file, "resource \"google_container_cluster\" %q {\nname = %[1]q\nlocation = \"us-central1-a\"\ninitial_node_count = 1\n"+
			"remove_default_node_pool = true\ndeletion_protection = false\n%s\n}\n", name, own)
	}
	return file.String()
}

// drift resizes one pool and removes another, as someone else might.
func drift(random *rand.Rand, cloud *sim.Cloud) {
	all := cloud.Clusters()
	some := random.Perm(len(all))
	if resized := all[some[0]]; len(resized.NodePools) > 0 {
		cloud.Resize(resized.Name, resized.NodePools[0].Name, 4)
	}
	if bereft := all[some[1]]; len(bereft.NodePools) > 1 {
		cloud.Remove(bereft.Name, bereft.NodePools[1].Name)
	}
}
