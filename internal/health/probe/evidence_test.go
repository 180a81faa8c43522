package probe

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/sim"
	"slipway/internal/spec"
)

var id = spec.ID{Project: "demo-project", Location: "us-central1", Cluster: "main"}

// work is a regional cluster being created, with pools a and b of two nodes a zone.
type work struct {
	*testing.T
	*Gatherer
	cloud *sim.Cloud
}

func creating(t *testing.T, outcome sim.Outcome, test func(w work)) {
	synctest.Test(t, func(t *testing.T) {
		cloud, err := sim.New(sim.Options{})
		if err != nil {
			t.Fatal(err)
		}
		cloud.Inject(sim.End(outcome).On("clusters.create"))
		client, err := gcp.NewConnector(gcp.Options{Endpoint: "http://127.0.0.1", Simulated: true, Transport: cloud.Transport()}).Client(t.Context(), &spec.Access{})
		if err != nil {
			t.Fatal(err)
		}
		wanted := &container.Cluster{Name: id.Cluster, NodePools: []*container.NodePool{{Name: "a", InitialNodeCount: 2}, {Name: "b", InitialNodeCount: 2}}}
		if _, err := client.GKE.Projects.Locations.Clusters.Create(id.Parent(), &container.CreateClusterRequest{Cluster: wanted}).Do(); err != nil {
			t.Fatal(err)
		}
		test(work{t, NewGatherer(client, id, time.Now()), cloud})
	})
}

func (w work) after(d time.Duration) Report {
	time.Sleep(d)
	return w.Gather(w.Context(), w.cloud.Cluster(id.Cluster))
}

func onlyB(pool *container.NodePool) bool { return pool.Name == "b" }

func wantUrgent(w work, items []Item, want cause.ID) {
	for _, item := range items {
		if item.Cause != want || !item.Urgent || item.Pool != "b" || item.Zone == "" {
			w.Errorf("got %+v, want an urgent %s in a zone of pool b", item, want)
		}
	}
}

func TestVMErrorsShowAtOnceAndOnlyOnce(t *testing.T) {
	for want, fault := range map[cause.ID]*sim.VMError{
		cause.Stockout: sim.Stockout(), cause.QuotaCPU: sim.QuotaExceeded("CPUS", 8), cause.PodRangeExhausted: sim.RangeExhausted("pods"),
	} {
		creating(t, sim.Outcome{VMError: fault, Pools: onlyB, Takes: 35 * time.Minute}, func(w work) {
			report := w.after(time.Minute)
			if len(report.New) == 0 {
				w.Fatalf("no evidence of %s after a minute", want)
			}
			wantUrgent(w, report.New, want)
			if len(report.New) > 3 || report.VMs["b"] != (gcp.VMs{Wanted: 6}) {
				w.Errorf("want at most an item a zone, and 0 of 6 VMs: %+v", report)
			}
			if again := w.after(time.Minute); len(again.New) > 0 {
				w.Errorf("repeated: %+v", again.New)
			}
			w.cloud.Remove(id.Cluster, "")
			if w.after(0); len(w.Items()) != len(report.New) {
				w.Error("the evidence went with the cluster")
			}
		})
	}
}

func TestAHealthyClusterCostsOneReadAGroup(t *testing.T) {
	creating(t, sim.Outcome{}, func(w work) {
		report := w.after(20 * time.Minute)
		if total, _ := report.Total(); total != (gcp.VMs{Running: 12, Wanted: 12}) || len(report.New) > 0 {
			w.Errorf("got %+v", report)
		}
		if reads := len(w.cloud.Requests()) - len(w.cloud.Writes()); reads != 6 {
			w.Errorf("%d reads for 6 groups", reads)
		}
	})
}

func TestOtherPoolsAndEarlierErrorsAreLeftOut(t *testing.T) {
	creating(t, sim.Outcome{VMError: sim.Stockout(), Pools: onlyB, Takes: time.Hour}, func(w work) {
		time.Sleep(30 * time.Minute)
		w.Gatherer = NewGatherer(w.client, id.WithPool("a"), w.since)
		if report := w.after(0); len(report.New) > 0 || len(report.VMs) != 1 {
			w.Errorf("pool a got %+v", report)
		}
		// With the VMs' last attempts hidden, only the group's dated errors are left.
		w.cloud.Inject(sim.DropFields("lastAttempt"))
		if report := NewGatherer(w.client, id, w.since).Gather(w.Context(), w.cloud.Cluster(id.Cluster)); len(report.New) == 0 {
			w.Error("the group's errors were not read")
		}
		if report := NewGatherer(w.client, id, time.Now().Add(time.Minute)).Gather(w.Context(), w.cloud.Cluster(id.Cluster)); len(report.New) > 0 {
			w.Errorf("later work got %+v", report.New)
		}
	})
}

func TestSerialPortIsReadOnceNodesAreOverdue(t *testing.T) {
	creating(t, sim.Outcome{Unregistered: sim.NoEgress, Takes: 25 * time.Minute}, func(w work) {
		w.after(5 * time.Minute)
		if early := w.cloud.Requests("instances.getSerialPortOutput"); len(early) > 0 {
			w.Errorf("read a serial port %d times before the checker can have run", len(early))
		}
		report := w.after(19 * time.Minute)
		if len(report.New) == 0 || report.New[0].Source != SerialPort || report.New[0].Cause != cause.NodesNoEgress || !report.New[0].Urgent {
			w.Errorf("got %+v", report.New)
		}
	})
}

func TestRefusedAndSparseRepliesAreNoEvidence(t *testing.T) {
	for _, fault := range []sim.Fault{
		sim.Refuse(http.StatusForbidden), sim.Refuse(http.StatusServiceUnavailable), sim.Refuse(http.StatusNotFound),
		sim.DropFields("errors", "error", "name", "instance", "instanceStatus", "status", "contents"),
	} {
		creating(t, sim.Outcome{VMError: sim.Stockout(), Takes: time.Hour}, func(w work) {
			w.cloud.Inject(fault.Service("compute"))
			start := time.Now().Add(10 * time.Minute)
			if report := w.after(10 * time.Minute); len(report.New) > 0 || time.Since(start) > roundTimeout {
				w.Errorf("got %+v in %s", report, time.Since(start))
			}
			w.Gather(w.Context(), &container.Cluster{NodePools: []*container.NodePool{nil, {InstanceGroupUrls: []string{"", "https://192.0.2.1/x"}}}})
		})
	}
}

func TestSummarise(t *testing.T) {
	report := func(rows string) string {
		return "token=abc\r\n** Here is a summary of the checks performed: **\r\n[ 431.2] checker[9]: Service DNS Reachable\r\n" + rows + "** Completed running Node Registration Checker **\r\n"
	}
	for _, c := range []struct {
		contents, says string
		want           cause.ID
	}{
		{"** Sleeping for 7m **", "", ""},
		{report("Master N/A false\n") + "** Node ready and registered. **", "", ""},
		{report("[ 431.3] checker[9]: GCS true true\r\n[ 431.3] checker[9]: Master N/A false\r\n"), "cannot reach Master.", cause.NodesNoEgress},
		{report("GCR false false\nGCS true false\n"), "cannot resolve GCR and cannot reach GCS.", cause.NodesNoEgress},
		{report("GCR true true\nService Account: n@p.iam.gserviceaccount.com - enabled: false\n"), "disabled or deleted", cause.DefaultSAMissing},
		{report("GCR true true\n"), "reached every service", cause.NodesUnregisteredOther},
	} {
		got := summarise("vm-1", c.contents)
		if item := newItem(fault{source: SerialPort, pool: "", message: got}); !strings.Contains(got, c.says) || (got == "") != (c.says == "") || item.Cause != c.want {
			t.Errorf("%q\n got %q (%s), want %q (%s)", c.contents, got, item.Cause, c.says, c.want)
		}
	}
}

func TestBriefDropsTheStackTrace(t *testing.T) {
	if got := Brief(sim.Unhealthy); !strings.HasSuffix(strings.TrimSuffix(got, "."), "is unhealthy") {
		t.Errorf("got %q", got)
	}
}
