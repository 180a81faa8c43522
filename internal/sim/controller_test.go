package sim

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"slipway/internal/sim/kubeapi"
)

const fullHost = `{"bundlesConfig":{"configControllerConfig":{"enabled":true}},"managementConfig":{"fullManagementConfig":{}}}`

func askHosting(c *Cloud, method, path, body string) (int, document) {
	reply := httptest.NewRecorder()
	c.ServeHTTP(reply, httptest.NewRequest(method, "/krmapihosting/v1/projects/p/locations/"+path, strings.NewReader(body)))
	return reply.Code, convert[document](json.RawMessage(reply.Body.Bytes()))
}

func hostingCloud(t *testing.T, scenario string) *Cloud {
	t.Helper()
	c, err := New(Options{Scenario: scenario})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAHostIsCreatedWithTwelveOfFifteenWorkloadsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := hostingCloud(t, "")
		_, first := askHosting(c, "POST", "us-east4/krmApiHosts?krmApiHostId=kcc&requestId=1", fullHost)
		if _, again := askHosting(c, "POST", "us-east4/krmApiHosts?krmApiHostId=kcc&requestId=1", fullHost); again.text("name") != first.text("name") {
			t.Errorf("a repeated request id gave %v", again)
		}
		if code, _ := askHosting(c, "POST", "us-east4/krmApiHosts?krmApiHostId=kcc&requestId=2", fullHost); code != http.StatusConflict {
			t.Errorf("a second create gave %d", code)
		}
		for _, step := range []struct {
			after   time.Duration
			state   string
			up      int
			tainted bool
		}{{9 * time.Minute, "CREATING", 0, true}, {12 * time.Minute, "RUNNING", 12, true}, {3 * time.Minute, "RUNNING", 15, false}} {
			time.Sleep(step.after)
			_, h := askHosting(c, "GET", "us-east4/krmApiHosts/kcc", "")
			state := c.Kubernetes("p/us-east4/krmapihost-kcc")
			up := len(slices.DeleteFunc(state.Workloads, func(w kubeapi.Workload) bool { return !w.Ready }))
			if h.text("state") != step.state || up != step.up || state.Nodes[0].Taint != "" != step.tainted {
				t.Errorf("want %+v, got %s with %d up and nodes %v", step, h.text("state"), up, state.Nodes)
			}
		}
	})
}

func TestAHostThatMayNotPeerIsCleanedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := hostingCloud(t, "controller-no-peering")
		_, op := askHosting(c, "POST", "us-east4/krmApiHosts?krmApiHostId=kcc", fullHost)
		time.Sleep(8*time.Minute + 40*time.Second)
		_, op = askHosting(c, "GET", "us-east4/operations/"+lastSegment(op.text("name")), "")
		code, _ := askHosting(c, "GET", "us-east4/krmApiHosts/kcc", "")
		if !strings.Contains(op.text("error.message"), "restrictVpcPeering") || code != http.StatusNotFound || len(c.Clusters()) != 0 {
			t.Errorf("got %v, then %d and %d clusters", op, code, len(c.Clusters()))
		}
	})
}

func TestHostingRefusesBadRequests(t *testing.T) {
	c := hostingCloud(t, "")
	for _, test := range []struct{ location, name, body, want string }{
		{"us-central-1", "kcc", fullHost, "is not found"},
		{"us-east4", strings.Repeat("k", 25), fullHost, "at most 24"},
		{"us-east4", "", fullHost, ""},
		{"us-east4", "kcc", `{"managementConfig":{}}`, "must hold one"},
		{"us-east4", "kcc", `{"managementConfig":{"fullManagementConfig":{"subnetwork":"s"}}}`, "unknown field"},
		{"us-east4", "kcc", `{"managementConfig":{"fullManagementConfig":{"network":"absent"}}}`, "absent"},
	} {
		code, reply := askHosting(c, "POST", test.location+"/krmApiHosts?krmApiHostId="+test.name, test.body)
		if code == http.StatusOK || !strings.Contains(reply.text("error.message"), test.want) {
			t.Errorf("%+v: got %d %v", test, code, reply)
		}
	}
}

// The records below are as format 1 of the world keeps them, and must always be read.
func TestStoredHostsStillOpen(t *testing.T) {
	const id = `"project":"p","location":"us-east4","name":"kcc"`
	for stored, record := range map[string]any{
		`{` + id + `,"resource":` + fullHost + `,"built":"2026-01-01T00:08:00Z","created":"2026-01-01T00:21:00Z","gone":"2026-01-02T00:00:00Z","deleting":true}`:                                            &host{},
		`{` + id + `,"id":"operation-1","delete":true,"requestId":"r","start":"2026-01-01T00:00:00Z","end":"2026-01-01T00:05:00Z","error":"e","hidden":"2026-01-02T00:00:00Z","response":` + fullHost + `}`: &hostOperation{},
	} {
		if err := decode([]byte(stored), record); err != nil || string(encode(record)) != stored {
			t.Errorf("%s was read as %s, %v", stored, encode(record), err)
		}
	}
}
