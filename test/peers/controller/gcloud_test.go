//go:build peers

// Package controller_test holds `slipway controller` to the real gcloud.
package controller_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

var programs = [][]string{{"gcloud", "anthos", "config", "controller"}, {"slipway", "controller"}}

func run(e *testenv.Env, program []string, line string) testenv.Result {
	return e.Must("", program[0], append(program[1:len(program):len(program)], strings.Fields(line)...)...)
}

func TestRequestEqualsGclouds(t *testing.T) {
	t.Parallel()
	const network = "--network kcc-vpc --subnet kcc-us-east4-sn "
	for _, flags := range []string{
		"",
		"--full-management",
		network + "--master-ipv4-cidr-block=172.16.0.128/28 --full-management --cluster-named-range pods --services-named-range services --man-block 10.0.0.0/8",
		network + "--master-ipv4-cidr-block=172.16.1.0/28 --cluster-ipv4-cidr-block /18 --services-ipv4-cidr-block 10.9.0.0/24 --man-blocks 10.1.0.0/16,10.0.0.0/16 --use-private-endpoint",
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			var sent [2]struct {
				Path, ID string
				Body     any
			}
			for i, program := range programs {
				e := testenv.Start(t, sim.Options{Scenario: "controller-healthy"})
				e.Cloud.EditProject(testenv.Project, func(p *sim.Project) {
					p.Networks["kcc-vpc"].Subnets[0].Secondary = map[string]string{"pods": "10.20.0.0/16", "services": "10.21.0.0/20"}
				})
				run(e, program, "create kcc --location us-east4 --async "+flags)
				writes := e.Cloud.Writes()
				if len(writes) != 1 || json.Unmarshal(writes[0].Body, &sent[i].Body) != nil {
					t.Fatalf("%s wrote %v", program[0], writes)
				}
				sent[i].Path, sent[i].ID = writes[0].Path, writes[0].Query.Get("krmApiHostId")
			}
			if diff := cmp.Diff(sent[0], sent[1]); diff != "" {
				t.Errorf("%s (-gcloud +slipway):\n%s", flags, diff)
			}
		})
	}
}

func TestOutputEqualsGclouds(t *testing.T) {
	t.Parallel()
	e := testenv.Start(t, sim.Options{Speed: 20000})
	gcloud, slipway := programs[0], programs[1]
	// What gcloud made and waited for is ours to attach to.
	run(e, gcloud, "create kcc --location us-east4 --full-management")
	if r := run(e, slipway, "create kcc --location us-east4 --full-management"); !strings.Contains(r.Stderr, "15 of 15") || len(e.Cloud.Writes()) != 1 {
		t.Errorf("%v\nwrites: %v", r, e.Cloud.Writes())
	}
	for _, line := range []string{
		"list",
		"list --format json",
		"describe kcc --location us-east4",
		"list --format value(name.basename(),state,bundlesConfig.configControllerConfig.enabled)",
	} {
		if diff := cmp.Diff(run(e, gcloud, line).Stdout, run(e, slipway, line).Stdout); diff != "" {
			t.Errorf("%s (-gcloud +slipway):\n%s", line, diff)
		}
	}
}
