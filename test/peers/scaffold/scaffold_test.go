//go:build peers

// Package scaffold runs the folders that `slipway new` writes through OpenTofu and
// the real provider, and the commands that `slipway leftovers` prints through gcloud.
package scaffold

import (
	"encoding/json"
	"strings"
	"testing"

	"slipway/internal/advise/leftover"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// instant has every operation done by the provider's first poll.
const instant = 1e8

func TestNewFoldersApplyWithTheRealProvider(t *testing.T) {
	for name, c := range map[string]struct {
		scenario, flags string
		edit            func(*sim.Project)
	}{
		"tight quotas and strict policies": {scenario: "low-quota,strict-policies"},
		"a GPU":                            {flags: "--gpu nvidia-l4"},
		"no way out, and no API":           {scenario: "no-egress,api-disabled"},
		"Autopilot with no node account":   {flags: "--autopilot", edit: func(p *sim.Project) { clear(p.Accounts) }},
		"a project that lacks everything": {scenario: "no-network,strict-policies,service-agent-role-missing", edit: func(p *sim.Project) {
			clear(p.Accounts)
			p.Policies["gcp.restrictNonCmekServices"] = sim.Policy{Denied: []string{"container.googleapis.com"}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, dir := testenv.Start(t, sim.Options{Scenario: c.scenario, Speed: instant}), t.TempDir()
			if c.edit != nil {
				e.Cloud.EditProject(testenv.Project, c.edit)
			}
			e.Must(dir, "slipway", append([]string{"new"}, strings.Fields(c.flags)...)...)
			e.Init(dir, "tofu")
			e.Must(dir, "tofu", "fmt", "-check", "-diff")
			e.Must(dir, "tofu", "validate")
			applied := e.Must(dir, "slipway", "tofu", "apply", "-auto-approve")
			if clusters := e.Cloud.Clusters(); len(clusters) != 1 || clusters[0].Status != "RUNNING" {
				t.Fatal(applied)
			}
			e.Must(dir, "tofu", "plan", "-detailed-exitcode")
		})
	}
}

func TestGcloudRemovesEveryLeftoverInTheOrderGiven(t *testing.T) {
	t.Parallel()
	e := testenv.Start(t, sim.Options{Scenario: "leftovers"})
	var report leftover.Report
	if err := json.Unmarshal([]byte(e.Must("", "slipway", "leftovers", "--json").Stdout), &report); err != nil || len(report.Leftovers) == 0 {
		t.Fatal(err, report)
	}
	for _, item := range report.Leftovers {
		e.Must("", "gcloud", strings.Fields(item.Command)[1:]...)
	}
	if left := e.Cloud.Project(testenv.Project).Resources; len(left) > 0 {
		t.Fatalf("%d resources are left", len(left))
	}
}
