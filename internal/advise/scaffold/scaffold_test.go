package scaffold_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/check"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// stage is an empty folder and a simulated project.
type stage struct {
	*testenv.Env
	t   *testing.T
	dir string
}

func start(t *testing.T, scenario string, edit func(*sim.Project)) stage {
	t.Parallel()
	s := stage{testenv.Start(t, sim.Options{Scenario: scenario, Speed: 20000}), t, t.TempDir()}
	if edit != nil {
		s.Cloud.EditProject(testenv.Project, edit)
	}
	return s
}

// design runs `slipway new`, holds the folder to a check with no finding, and
// returns the file and whether it is for Terraform.
func (s stage) design(flags ...string) (file string, forTerraform bool) {
	s.t.Helper()
	made := s.Must(s.dir, "slipway", append([]string{"new"}, flags...)...)
	if writes := s.Cloud.Writes(); len(writes) > 0 {
		s.t.Fatalf("it wrote to Google: %v", writes)
	}
	content, err := os.ReadFile(filepath.Join(s.dir, "main.tf"))
	if err != nil {
		s.t.Fatal(err)
	}
	var report check.Report
	checked := s.Run(s.dir, "slipway", "check", "--format", "json")
	if err := json.Unmarshal([]byte(checked.Stdout), &report); err != nil || checked.Code != 0 || len(report.Findings) > 0 {
		s.t.Fatalf("%v\n%s\n%s", err, checked, content)
	}
	return string(content), strings.Contains(made.Stdout, "slipway terraform apply")
}

func (s stage) applyEndsReady() {
	s.t.Helper()
	s.Must(s.dir, "slipway", "apply", "--auto-approve")
	s.Must(s.dir, "slipway", "plan", "--detailed-exitcode")
}

// says fails the test unless the text has every phrase, however it is spaced and wrapped.
func says(t *testing.T, text string, phrases ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(strings.ReplaceAll(text, "# ", "")), " ")
	for _, phrase := range phrases {
		if !strings.Contains(flat, phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

func quotas(limits map[string]float64) func(*sim.Project) {
	return func(p *sim.Project) {
		for metric, limit := range limits {
			p.Quotas[metric] = sim.Quota{Limit: limit}
		}
	}
}

func TestTheFolderFitsTheProject(t *testing.T) {
	for name, c := range map[string]struct {
		scenario  string
		edit      func(*sim.Project)
		flags     string
		terraform bool
		says      []string
	}{
		"a healthy project": {says: []string{`location = "us-central1"`, `channel = "REGULAR"`, "workload_pool", "deletion_protection = true", "max_node_count = 3"}},
		"a trial's quota":   {scenario: "low-quota", says: []string{"as large as the quota allows", "disk_size_gb", "SSD_TOTAL_GB"}},
		"strict policies": {scenario: "strict-policies", says: []string{
			`location = "europe-west1"`, "gcp.resourceLocations", "enable_private_nodes = true", "compute.vmExternalIpAccess", "enable_secure_boot = true",
		}},
		"GKE of 2018":     {scenario: "nodes-never-register"},
		"both":            {scenario: "low-quota,strict-policies"},
		"Autopilot":       {scenario: "strict-policies", flags: "--autopilot", says: []string{"enable_autopilot = true", "enable_private_nodes"}},
		"a named zone":    {flags: "--location europe-west4-b --name shop", says: []string{`location = "europe-west4-b"`, `name = "shop"`}},
		"a GPU":           {flags: "--gpu nvidia-tesla-t4 --location us-east1", says: []string{`node_locations = ["us-east1-c"]`, `"n1-standard-4"`}},
		"a GPU elsewhere": {scenario: "strict-policies", flags: "--gpu nvidia-a100-80gb", says: []string{`"europe-west4-a"`}},
		"a full region":   {edit: quotas(map[string]float64{"us-central1/INSTANCES": 0}), says: []string{"did not fit in us-central1"}},
		"no E2 quota":     {edit: quotas(map[string]float64{"CPUS": 0}), says: []string{`"n2-standard-2"`}},
		"no SSD quota":    {edit: quotas(map[string]float64{"SSD_TOTAL_GB": 0}), says: []string{`"pd-standard"`}},
		"no addresses":    {edit: quotas(map[string]float64{"IN_USE_ADDRESSES": 0}), says: []string{"enable_private_nodes = true", "max_node_count = 3"}},
		"a zone without the machine": {says: []string{`["us-central1-b", "us-central1-c", "us-central1-f"]`}, edit: func(p *sim.Project) {
			p.Unoffered = []string{"us-central1-a/e2-standard-2"}
		}},
		"another network": {scenario: "no-network", says: []string{`network = "corp"`, `location = "europe-west3"`}, edit: func(p *sim.Project) {
			p.Networks["corp"] = &sim.Network{Subnets: []*sim.Subnet{{Name: "apps", Region: "europe-west3", Range: "10.200.0.0/22"}}}
		}},
		"no room for pods in 10/8": {says: []string{`cluster_ipv4_cidr_block = "172.20.0.0/17"`}, edit: func(p *sim.Project) {
			p.Networks["default"].Reserved = map[string]string{"on-premises": "10.0.0.0/9"}
		}},
		"a given key": {flags: "--location us-east1 --boot-disk-key projects/vault/locations/us-east1/keyRings/r/cryptoKeys/k", says: []string{"boot_disk_kms_key"},
			edit: func(p *sim.Project) {
				p.Policies["gcp.restrictNonCmekServices"] = sim.Policy{Denied: []string{"container.googleapis.com"}}
			}},
		"no network":      {scenario: "no-network", terraform: true, says: []string{`resource "google_compute_network"`, "has no subnet"}},
		"no way out":      {scenario: "no-egress", terraform: true, says: []string{`resource "google_compute_network"`, "no route"}},
		"the API is off":  {scenario: "api-disabled", terraform: true, says: []string{"depends_on = [google_project_service.container]"}},
		"no agent's role": {scenario: "service-agent-role-missing", terraform: true, says: []string{"roles/container.serviceAgent"}},
		"no node account": {terraform: true, says: []string{`resource "google_service_account"`}, edit: func(p *sim.Project) { clear(p.Accounts) }},
		"keys are demanded": {terraform: true, says: []string{`resource "google_kms_crypto_key"`}, edit: func(p *sim.Project) {
			p.Policies["gcp.restrictNonCmekServices"] = sim.Policy{Denied: []string{"container.googleapis.com"}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, c.scenario, c.edit)
			s.Cloud.EditProject("vault", func(p *sim.Project) { p.DeniedPermissions = []string{"cloudkms.cryptoKeys.get"} })
			file, forTerraform := s.design(strings.Fields(c.flags)...)
			says(t, file, c.says...)
			if forTerraform != c.terraform {
				t.Fatalf("for Terraform: %v\n%s", forTerraform, file)
			}
			if !forTerraform {
				s.applyEndsReady()
			}
		})
	}
}

func TestSeededMixesOfQuotasAndPoliciesEndReady(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := start(t, "", testenv.RandomLimits(seed))
			if file, forTerraform := s.design(); forTerraform {
				t.Fatalf("it needs nothing but a cluster:\n%s", file)
			}
			s.applyEndsReady()
		})
	}
}

func TestWhatNoFileCanFixIsAnErrorWithItsFix(t *testing.T) {
	for name, c := range map[string]struct {
		scenario, flags string
		edit            func(*sim.Project)
		says            []string
	}{
		"a forbidden location": {scenario: "strict-policies", flags: "--location us-east1", says: []string{"policy-locations", "in:europe-locations"}},
		"a mistyped location":  {flags: "--location us-central-1", says: []string{`"us-central1"`}},
		"no billing":           {edit: func(p *sim.Project) { p.BillingDisabled = true }, says: []string{"gcloud billing projects link"}},
		"no GPU quota":         {scenario: "low-quota", flags: "--gpu nvidia-l4", says: []string{"GPUS_ALL_REGIONS"}},
		"no CPU anywhere":      {edit: quotas(map[string]float64{"CPUS_ALL_REGIONS": 0}), says: []string{"CPUS_ALL_REGIONS"}},
		"an unknown GPU":       {flags: "--gpu voodoo", says: []string{"nvidia-l4"}},
		"a GPU not offered":    {flags: "--gpu nvidia-l4 --location us-west3", says: []string{"not offered"}},
		"a name with code":     {flags: `--name a"${file("x")}`, says: []string{"name-invalid"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, c.scenario, c.edit)
			result := s.Run(s.dir, "slipway", append([]string{"new", "sub"}, strings.Fields(c.flags)...)...)
			if entries, _ := os.ReadDir(s.dir); result.Code != 1 || len(entries) > 0 {
				t.Fatal(entries, result)
			}
			says(t, result.Stderr, c.says...)
		})
	}
}

func TestItOverwritesNoFileAndTakesNoClustersName(t *testing.T) {
	s := start(t, "", nil)
	if err := s.Cloud.Seed(testenv.Project, "us-central1", &container.Cluster{Name: "main"}); err != nil {
		t.Fatal(err)
	}
	file, _ := s.design()
	says(t, file, `name = "main-2"`)
	again := s.Run(s.dir, "slipway", "new", "--name", "other")
	if content, _ := os.ReadFile(filepath.Join(s.dir, "main.tf")); again.Code != 1 || string(content) != file {
		t.Fatal(again)
	}
}

func TestProjectAndRegionFallBackToGcloud(t *testing.T) {
	s := start(t, "", nil)
	s.Unset("CLOUDSDK_CORE_PROJECT")
	testenv.Write(t, filepath.Join(s.Home, ".config/gcloud/configurations/config_default"), "[core]\nproject = shop-prod\n[compute]\nregion = asia-east1\n")
	file, _ := s.design()
	says(t, file, `project = "shop-prod"`, `location = "asia-east1"`)
}

func TestNewThenApplyNeedsNoAccount(t *testing.T) {
	t.Parallel()
	e, dir := testenv.Offline(t), t.TempDir()
	e.Set("SLIPWAY_SIM_SPEED=20000")
	says(t, e.Must(dir, "slipway", "new", "--sim").Stdout, "slipway apply --sim")
	says(t, e.Must(dir, "slipway", "apply", "--sim", "--auto-approve").Stdout, "Apply complete")
}

func TestASubnetThatWasNotSeenIsNotSaidToExist(t *testing.T) {
	s := start(t, "", func(*sim.Project) {})
	s.Cloud.Inject(sim.Refuse(403).If(func(r sim.Request) bool { return strings.Contains(strings.ToLower(r.Path), "subnetworks") }))
	file, _ := s.design()
	says(t, file, "subnets could not be listed")
}

func TestTheDefaultSubnetIsUsedThoughRepliesLeaveThingsOut(t *testing.T) {
	for name, fault := range map[string]sim.Fault{
		"no usable subnets": sim.DropFields("subnetworks").Service("container"),
		"no networks":       sim.DropFieldsIf(func(path string) bool { return path == "network" || strings.HasSuffix(path, ".network") }),
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", nil)
			s.Cloud.Inject(fault)
			file, _ := s.design()
			says(t, file, `subnetwork = "default"`)
		})
	}
}
