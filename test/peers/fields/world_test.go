//go:build peers

// Package fields_test holds the field table to the stock provider.
package fields_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slipway/internal/sim"
	"slipway/internal/spec"
	"slipway/internal/testenv"
)

// newCloud starts a simulator whose operations end at once, with what the
// files of testdata/arguments refer to.
func newCloud(t *testing.T) *testenv.Env {
	env := testenv.Start(t, sim.Options{Speed: 1e7})
	// One stack is named, so that each folder of a test may change what another built.
	env.Set("SLIPWAY_SIM_SPEED=2000", "SLIPWAY_STACK=fields")
	// The simulator has no keys. A check that may not read them says nothing of them.
	env.Cloud.Inject(sim.Refuse(http.StatusForbidden).Service("cloudkms"))
	env.Cloud.EditProject(testenv.Project, func(p *sim.Project) {
		subnet := func(name string, block int, secondary ...string) *sim.Subnet {
			s := &sim.Subnet{Name: name, Region: "us-central1", Range: fmt.Sprintf("10.%d.0.0/20", block), Secondary: map[string]string{}, PrivateGoogleAccess: true}
			for i, name := range secondary {
				s.Secondary[name] = fmt.Sprintf("10.%d.0.0/16", block+1+i)
			}
			return s
		}
		const nodes = "nodes@demo-project.iam.gserviceaccount.com"
		p.Lenient, p.Accounts[nodes] = true, sim.Account{}
		p.Bindings.Grant("roles/container.defaultNodeServiceAccount", "serviceAccount:"+nodes)
		p.Reservations = map[string]sim.Reservation{"us-central1-a/held": {MachineType: "n2-standard-2", Count: 1}}
		p.Networks["default"].Subnets = []*sim.Subnet{
			subnet("default", 10, "more-a", "more-b", "more-c"), subnet("ranges", 20, "pods", "services"), subnet("extra", 30, "extra-a", "extra-b"),
		}
		p.Networks["second"] = &sim.Network{Subnets: []*sim.Subnet{subnet("second", 40, "second-pods")}}
	})
	return env
}

func fixture(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join(testenv.Root(), "testdata", "arguments", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

var (
	// incidental matches what differs between any two builds of one file.
	incidental = regexp.MustCompile(`\.(id|etag|createTime|selfLink|instanceGroupUrls|labelFingerprint|resourceVersion|` +
		`endpoint|privateEndpoint|publicEndpoint|peeringName|clusterCaCertificate|clientKey|currentNodeCount|\w+RangeUtilization|podRangeInfo)$`)
	// GKE chooses ranges in the order in which clusters arrive, and names them at random.
	chosenRange = regexp.MustCompile(`^"(?:1[01]|34)\.(\d+)\.\d+\.\d+(/\d+)"$`)
	randomPart  = regexp.MustCompile(`(-pods|-services|identity)-[0-9a-z]+|-[0-9a-f]{8}-pe-subnet`)
)

// snapshot returns the settings of every cluster by path. A zero value is the
// same as none, and the order of a list does not count.
func snapshot(t *testing.T, cloud *sim.Cloud) map[string]string {
	settings := map[string]string{}
	for _, cluster := range cloud.Clusters() {
		id, _ := spec.ParseID(cluster.SelfLink)
		for _, pool := range cluster.NodePools {
			name := cluster.Name + "/" + randomPart.ReplaceAllString(pool.Name, "$1")
			flatten(settings, name, document(t, pool))
			settings[name+".size"] = fmt.Sprint(cloud.Sizes(id.Project+"/"+id.Location+"/"+id.Cluster, pool.Name))
		}
		// These mirror whichever pool comes first.
		cluster.NodePools, cluster.NodeConfig, cluster.CurrentNodeVersion = nil, nil, ""
		flatten(settings, cluster.Name, document(t, cluster))
	}
	return settings
}

func document(t *testing.T, object any) (v any) {
	data, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(data, &v)
	}
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func flatten(settings map[string]string, path string, v any) {
	if incidental.MatchString(path) {
		return
	}
	switch v := v.(type) {
	case map[string]any:
		for key, inner := range v {
			flatten(settings, path+"."+key, inner)
		}
	case []any:
		var elements []string
		for _, element := range v {
			inner := map[string]string{}
			flatten(inner, "", element)
			elements = append(elements, cmp.Or(inner[""], fmt.Sprint(inner)))
		}
		slices.Sort(elements)
		settings[path] = strings.Join(elements, " ")
	default:
		text, _ := json.Marshal(v)
		settings[path] = randomPart.ReplaceAllString(string(text), "$1")
		if m := chosenRange.FindStringSubmatch(settings[path]); m != nil && strings.Contains(path, "Ipv4Cidr") && !strings.HasPrefix(path, "fixed") && !strings.HasPrefix(path, "routes") {
			settings[path] = m[2]
		}
		if strings.HasSuffix(path, ".clientCertificate") {
			settings[path] = "issued"
		}
	}
}

// differences returns the paths at which two snapshots differ.
func differences(a, b map[string]string) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return a[path] == b[path] })
}

func apply(env *testenv.Env, dir string) testenv.Result {
	return env.Run(dir, "slipway", "apply", "--auto-approve")
}

func refusedByGKE(request sim.Request) bool { return request.Status >= 400 }
