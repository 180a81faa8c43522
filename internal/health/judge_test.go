package health

import (
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
)

const sick = `All cluster resources were brought up, but the cluster API is reporting that: component "etcd-0" from endpoint "gke-1" is unhealthy`

func ended(kind, pool, complaint string) *container.Operation {
	op := &container.Operation{Status: "DONE", OperationType: kind, TargetLink: "projects/1/zones/z/clusters/c"}
	if pool != "" {
		op.TargetLink += "/nodePools/" + pool
	}
	if complaint != "" {
		op.Error = &container.Status{Message: complaint}
	}
	return op
}

func is(status string) Health { return Health{Exists: true, Status: status} }

func TestOutcome(t *testing.T) {
	fine, failed, unwell := ended("", "", ""), ended("", "", "quota"), ended("", "", sick)
	for _, c := range []struct {
		rule     string
		goal     Goal
		op       *container.Operation
		resource Health
		since    time.Duration
		want     State
	}{
		{"running work is pending", Present, &container.Operation{Status: "RUNNING"}, is(Running), 0, Pending},
		{"done and running is success", Present, fine, is(Running), 0, Succeeded},
		{"failed but healthy is success", Present, failed, is(Running), 0, Succeeded},
		{"a forgotten operation does not matter", Present, nil, is(Running), 0, Succeeded},
		{"done but absent is failure", Present, fine, Health{}, 0, Failed},
		{"done but in error is failure", Present, fine, is(Error), 0, Failed},
		{"degraded is not ready", Present, nil, is("DEGRADED"), 0, Failed},
		{"unhealthy gets time to settle", Present, unwell, is(Error), 4 * time.Minute, Settling},
		{"but only five minutes", Present, unwell, is(Error), 5 * time.Minute, Failed},
		{"the resource may be the one to say so", Present, nil, Health{Exists: true, Status: Error, Message: sick}, 0, Settling},
		{"other errors get no time", Present, failed, is(Error), 0, Failed},
		{"the deprecated message counts", Present, &container.Operation{Status: "DONE", StatusMessage: sick}, is(Error), 0, Settling},
		{"reconciling is work under way", Present, failed, is(Reconciling), time.Hour, Pending},
		{"a status may trail a failure", Present, failed, is(Provisioning), time.Second, Pending},
		{"but not for long", Present, failed, is(Provisioning), time.Minute, Failed},
		{"being deleted is failure", Present, fine, is(Stopping), 0, Failed},
		{"no status cannot excuse a failure", Present, failed, is(""), 0, Failed},
		{"gone is deleted, whatever was said", Absent, failed, Health{}, 0, Succeeded},
		{"going is pending", Absent, nil, is(Stopping), time.Hour, Pending},
		{"done but still there is failure", Absent, fine, is(Running), 0, Failed},
	} {
		if got := Outcome(c.goal, c.op, c.resource, c.since); got.State != c.want || (got.State == Failed && got.Complaint == "") {
			t.Errorf("%s: got %+v", c.rule, got)
		}
	}
}

func TestFailedCreate(t *testing.T) {
	type history = []*container.Operation
	born, stillborn := ended(gcp.CreateCluster, "", ""), ended(gcp.CreateCluster, "", "quota")
	saying := func(words string) Health { return Health{Exists: true, Status: Error, Message: words} }
	for _, c := range []struct {
		rule     string
		ops      history
		pool     string
		resource Health
		want     bool
	}{
		{"its create failed", history{stillborn}, "", is(Error), true},
		{"it recovered", history{stillborn}, "", is(Running), false},
		{"it came up, whatever it says now", history{born}, "", saying("Failed to create cluster"), false},
		{"only the last create counts", history{stillborn, ended(gcp.DeleteCluster, "", ""), born}, "", is(Error), false},
		{"a namesake's failure does not", history{stillborn, ended(gcp.DeleteCluster, "", "")}, "", is(Error), false},
		{"nor a namesake pool's", history{born, ended(gcp.CreatePool, "p", "quota"), ended(gcp.DeletePool, "p", "")}, "p", is(Error), false},
		{"a delete that failed changes nothing", history{stillborn, ended(gcp.DeleteCluster, "", "busy")}, "", is(Error), true},
		{"it is still unhealthy", history{ended(gcp.CreateCluster, "", sick)}, "", saying(sick), true},
		{"it settled, and broke later", history{ended(gcp.CreateCluster, "", sick)}, "", saying("The key is disabled."), false},
		{"expired, with a pool that runs", nil, "", OfCluster(&container.Cluster{Status: Error, NodePools: []*container.NodePool{{Status: Running}}}), false},
		{"its words may be a failed upgrade's", history{ended("UPGRADE_MASTER", "", sick)}, "", saying("All cluster resources were brought up, but " + sick), false},
		{"and so may a pool's", history{ended("UPGRADE_NODES", "p", "quota")}, "p", saying("Not all instances running in IGM"), false},
		{"it took work since, if badly", history{stillborn, ended("UPGRADE_MASTER", "", "quota")}, "", is(Error), false},
		{"a failed pool may be tried again", history{born, ended(gcp.CreatePool, "p", "quota"), ended("UPGRADE_NODES", "p", "quota")}, "p", is(Error), true},
		{"it has worked since", history{stillborn, ended("UPDATE_CLUSTER", "", "")}, "", is(Error), false},
		{"a pool was added since", history{stillborn, ended(gcp.CreatePool, "p", "")}, "", is(Error), false},
		{"expired, and it says so itself", nil, "", saying("Failed to create cluster"), true},
		{"expired, and it never had an endpoint", nil, "", Health{Exists: true, Status: Error, Blank: true}, true},
		{"expired, with no sign", nil, "", saying("The key is disabled."), false},
		{"a pool that came with a failed create", history{stillborn}, "p", is(Error), true},
		{"a pool's own create counts first", history{stillborn, ended(gcp.CreatePool, "p", "")}, "p", is(Error), false},
		{"another pool's failure does not", history{born, ended(gcp.CreatePool, "q", "quota")}, "p", is(Error), false},
		{"a failed upgrade is no failed create", history{born, ended("UPGRADE_NODES", "p", "quota")}, "p", is(Error), false},
	} {
		if got := FailedCreate(c.ops, c.pool, c.resource); (got != "") != c.want {
			t.Errorf("%s: got %q", c.rule, got)
		}
	}
}
