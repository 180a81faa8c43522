// Package upgrade shows that what earlier releases stored opens whole.
package upgrade

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/container/v1"

	"slipway/internal/owner"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// sample is a copy of one folder that 0.1.0 worked in, with the world that it left.
type sample struct {
	*testenv.Env
	t     *testing.T
	dir   string
	flags []string
}

func open(t *testing.T, folder string, flags ...string) sample {
	t.Parallel()
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS(filepath.Join("testdata", "0.1.0"))); err != nil {
		t.Fatal(err)
	}
	return sample{Env: testenv.Start(t, sim.Options{Dir: filepath.Join(root, "world")}), t: t, dir: filepath.Join(root, folder), flags: flags}
}

// want runs slipway, checks its exit code and returns its output.
func (s sample) want(code int, args ...string) string {
	s.t.Helper()
	result := s.Run(s.dir, "slipway", append(args, s.flags...)...).Want(s.t, code)
	return strings.Join(strings.Fields(result.Output()), " ")
}

func (s sample) edit(old, replacement string) {
	s.t.Helper()
	path := filepath.Join(s.dir, "main.tf")
	content, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(content), old) {
		s.t.Fatalf("%q is not in %s: %v", old, path, err)
	}
	testenv.Write(s.t, path, strings.ReplaceAll(string(content), old, replacement))
}

// withoutRecord returns the clusters without slipway's labels and what follows from them.
func withoutRecord(clusters []*container.Cluster) []*container.Cluster {
	for _, c := range clusters {
		c.ResourceLabels, c.LabelFingerprint, c.Etag = owner.Release(c.ResourceLabels), "", ""
	}
	return clusters
}

func TestAnUnchangedFolderPlansNothingAndItsApplyChangesOnlyLabels(t *testing.T) {
	for folder, flags := range map[string][]string{"unnamed": nil, "named": {"--stack", "shop"}, "adopted": {"--stack", "shop"}} {
		t.Run(folder, func(t *testing.T) {
			s := open(t, folder, flags...)
			before := withoutRecord(s.Cloud.Clusters())
			s.want(0, "plan", "--detailed-exitcode")
			s.want(0, "apply", "--auto-approve")
			if writes := s.Cloud.Writes(); len(writes) != 1 || writes[0].Call != "clusters.setResourceLabels" {
				t.Errorf("the writes were %v", writes)
			}
			if diff := cmp.Diff(before, withoutRecord(s.Cloud.Clusters())); diff != "" || len(before) != 4 {
				t.Errorf("of %d clusters, more than the record changed:\n%s", len(before), diff)
			}

			s.Cloud.ClearRequests()
			s.want(0, "plan", "--detailed-exitcode")
			s.want(0, "apply", "--auto-approve")
			if writes := s.Cloud.Writes(); len(writes) > 0 {
				t.Errorf("the second apply sent %v", writes)
			}
		})
	}
}

const unnamedCluster = "unnamed-project/us-central1-a/main"

func TestADefaultClusterBecomesTheFoldersAtItsNextApply(t *testing.T) {
	s := open(t, "unnamed")
	copied := s
	copied.dir = t.TempDir()
	if err := os.CopyFS(copied.dir, os.DirFS(s.dir)); err != nil {
		t.Fatal(err)
	}
	copied.want(0, "plan", "--detailed-exitcode")
	s.want(0, "apply", "--auto-approve")
	if out := copied.want(1, "plan"); !strings.Contains(out, "slipway adopt") {
		t.Errorf("the refusal does not name adopt: %s", out)
	}
}

func TestADefaultClusterIsNeverPrunedByAnotherFolder(t *testing.T) {
	for name, flags := range map[string][]string{"no stack": nil, "the stack default": {"--stack", "default"}} {
		t.Run(name, func(t *testing.T) {
			s := open(t, "unnamed", flags...)
			s.Cloud.EditCluster(unnamedCluster, func(c *container.Cluster) { delete(c.ResourceLabels, "slipway-protected") })
			testenv.Write(t, filepath.Join(s.dir, "main.tf"), `provider "google" { project = "unnamed-project" }`)
			if out := s.want(0, "plan"); strings.Contains(out, "--prune") {
				t.Errorf("pruning is suggested: %s", out)
			}
			s.want(1, "apply", "--auto-approve", "--prune", "main")
			if writes := s.Cloud.Writes(); len(writes) > 0 {
				t.Errorf("the writes were %v", writes)
			}
		})
	}
}

func TestTheOldRecordOfKeysAndProtectionStillCounts(t *testing.T) {
	s := open(t, "unnamed")
	s.edit("prevent_destroy = true", "")
	s.edit("remove_default_node_pool = true", "remove_default_node_pool = true\ndeletion_protection = false")
	s.want(1, "destroy", "--auto-approve")

	s.edit("range(20)", "range(1)")
	s.edit(`, tier = "gold"`, "")
	s.want(0, "apply", "--auto-approve")
	cluster := s.Cloud.Cluster(unnamedCluster)
	if _, kept := cluster.ResourceLabels["tier"]; kept {
		t.Errorf("the labels are %v", cluster.ResourceLabels)
	}
	for _, pool := range cluster.NodePools {
		if len(pool.Config.Labels) > 1 {
			t.Errorf("pool %s has the labels %v", pool.Name, pool.Config.Labels)
		}
	}
	s.want(0, "destroy", "--auto-approve")
}

func TestAnOldExportReceiptStillSaysWhatWasReleased(t *testing.T) {
	s := open(t, "exported")
	s.want(0, "export", "--auto-approve")
	if writes := s.Cloud.Writes(); len(writes) > 0 {
		t.Errorf("the writes were %v", writes)
	}
	if err := os.Remove(filepath.Join(s.dir, "slipway_imports.tf")); err != nil {
		t.Fatal(err)
	}
	if out := s.want(1, "export", "--auto-approve"); !strings.Contains(out, "not this folder's") {
		t.Errorf("without the receipt: %s", out)
	}
}
