//go:build peers && unix

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"slipway/internal/testenv"
)

// instant makes every operation end before its first poll.
const instant = 1e8

func clusterName(i int) string { return fmt.Sprintf("edge-%04d", i) }

// providerPoll is the provider's poll_interval where operations end at once.
const providerPoll = time.Second

// A fleetFile declares n clusters of three pools. poll is the provider's interval.
type fleetFile func(n int, poll time.Duration) string

// fleet writes each cluster out. OpenTofu's time then grows no faster than n.
func fleet(n int, poll time.Duration) string {
	var file strings.Builder
	file.WriteString(preamble(poll, "google_container_cluster."+clusterName(0)))
	for i := range n {
		name := clusterName(i)
		file.WriteString(clusterBlocks(name, "", strconv.Quote(name), "google_container_cluster."+name))
	}
	return file.String()
}

// fleetByForEach has one block for the clusters, and one for each of their pools.
func fleetByForEach(n int, poll time.Duration) string {
	var names []string
	for i := range n {
		names = append(names, strconv.Quote(clusterName(i)))
	}
	return preamble(poll, "google_container_cluster.fleet["+names[0]+"]") +
		"locals {\n  names = toset([" + strings.Join(names, ", ") + "])\n}\n" +
		clusterBlocks("fleet", "for_each = local.names", "each.key", "google_container_cluster.fleet[each.key]")
}

func preamble(poll time.Duration, firstCluster string) string {
	return fmt.Sprintf(`provider "google" {
  poll_interval = %q
}

output "endpoint" {
  value = %s.endpoint
}
`, poll, firstCluster)
}

// clusterBlocks returns the blocks of a cluster and its pools. name and
// reference are expressions for the cluster's name and for the cluster.
func clusterBlocks(label, repetition, name, reference string) string {
	var blocks strings.Builder
	fmt.Fprintf(&blocks, `
resource "google_container_cluster" %q {
  %s
  name                     = %s
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
  resource_labels          = { fleet = "edge" }

  ip_allocation_policy {
    cluster_ipv4_cidr_block  = "/21"
    services_ipv4_cidr_block = "/24"
  }
}
`, label, repetition, name)
	for _, pool := range []struct{ name, size string }{
		{"system", "node_count = 1"},
		{"web", "node_count = 1"},
		{"jobs", "initial_node_count = 1\n  autoscaling {\n    min_node_count = 1\n    max_node_count = 2\n  }"},
	} {
		fmt.Fprintf(&blocks, `
resource "google_container_node_pool" "%[1]s-%[2]s" {
  %[3]s
  name    = %[2]q
  cluster = %[4]s.id
  %[5]s

  node_config {
    machine_type = "e2-medium"
    disk_size_gb = 30
    labels       = { role = %[2]q }
  }
}
`, label, pool.name, repetition, reference, pool.size)
	}
	return blocks.String()
}

// builtBySlipway returns a site on which slipway has built a fleet, at the simulator's speed.
func builtBySlipway(b *testing.B, file fleetFile, n int) *site {
	b.Helper()
	s := newSite(b, instant, file(n, providerPoll))
	s.Must(s.dir, "slipway", "apply", "--auto-approve", "--wait", "vms")
	return s.realTime()
}

// builtByTofu returns a site on which OpenTofu has built a fleet. It builds
// one cluster, whose requests and state are then repeated for the others, since
// building a thousand would take it most of an hour.
func builtByTofu(b *testing.B, file fleetFile, n int) *site {
	b.Helper()
	s := newSite(b, instant, file(1, providerPoll))
	s.Init(s.dir, "tofu")
	s.Must(s.dir, "tofu", "apply", "-auto-approve")
	first, writes := clusterName(0), s.Cloud.Writes()
	for i := 1; i < n; i++ {
		rename := strings.NewReplacer(first, clusterName(i))
		for _, w := range writes {
			request := httptest.NewRequest(w.Method, "/"+w.Service+rename.Replace(w.Path), strings.NewReader(rename.Replace(string(w.Body))))
			request.Header = w.Header
			reply := httptest.NewRecorder()
			if s.Cloud.ServeHTTP(reply, request); reply.Code != http.StatusOK {
				b.Fatalf("%s: %s", w.Call, reply.Body)
			}
			s.Cloud.Finish()
		}
	}
	repeatState(b, filepath.Join(s.dir, "terraform.tfstate"), n)
	testenv.Write(b, filepath.Join(s.dir, "main.tf"), file(n, providerPoll))
	return s.realTime()
}

// repeatState adds to a state of one cluster the same for the others.
func repeatState(b *testing.B, path string, n int) {
	b.Helper()
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	// repeat returns a JSON array with each element once for each cluster.
	repeat := func(array json.RawMessage) (repeated json.RawMessage) {
		var elements []json.RawMessage
		must(json.Unmarshal(array, &elements))
		for _, element := range elements {
			for i := 1; i < n; i++ {
				elements = append(elements, bytes.ReplaceAll(element, []byte(clusterName(0)), []byte(clusterName(i))))
			}
		}
		repeated, err := json.Marshal(elements)
		must(err)
		return repeated
	}
	content, err := os.ReadFile(path)
	must(err)
	var state map[string]json.RawMessage
	must(json.Unmarshal(content, &state))
	if hasForEach := bytes.Contains(content, []byte(`"index_key"`)); hasForEach {
		var resources []map[string]json.RawMessage
		must(json.Unmarshal(state["resources"], &resources))
		for _, resource := range resources {
			resource["instances"] = repeat(resource["instances"])
		}
		state["resources"], err = json.Marshal(resources)
		must(err)
	} else {
		state["resources"] = repeat(state["resources"])
	}
	content, err = json.Marshal(state)
	must(err)
	must(os.WriteFile(path, content, 0o600))
}
