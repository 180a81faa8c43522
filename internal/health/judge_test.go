package health

import (
	"testing"
	"time"

	"google.golang.org/api/container/v1"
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
