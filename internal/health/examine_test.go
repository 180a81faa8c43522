package health

import (
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/owner"
)

var noon = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

func stampAt(minute int) string {
	return noon.Add(time.Duration(minute) * time.Minute).Format(time.RFC3339)
}

// reading returns a look, an hour after noon, at a cluster and its pool "p" that
// both report message. The operations follow one another from noon, a minute each.
func reading(message string, ops ...*container.Operation) Reading {
	pool := &container.NodePool{Name: "p", Status: Error, StatusMessage: message}
	r := Reading{
		Cluster:         &container.Cluster{Status: Error, StatusMessage: message, CreateTime: stampAt(0), NodePools: []*container.NodePool{pool}},
		HistoryComplete: true, At: noon.Add(time.Hour),
	}
	for i, op := range ops {
		timed := *op
		timed.Name, timed.StartTime, timed.EndTime = "operation-"+stampAt(i), stampAt(i), stampAt(i+1)
		r.Operations = append(r.Operations, &timed)
	}
	return r
}

func edited(r Reading, edit func(*Reading)) Reading {
	edit(&r)
	return r
}

var (
	created      = ended(gcp.CreateCluster, "", "")
	createFailed = ended(gcp.CreateCluster, "", "quota")
	poolFailed   = ended(gcp.CreatePool, "p", "quota")
)

func TestWhatShowsAFailedCreate(t *testing.T) {
	// Each case names the first thing that is lacking.
	lacking := func(e Evidence) string {
		switch {
		case !e.CreateFound:
			return "its create"
		case e.CreateError == "":
			return "a failure"
		case e.OtherWork:
			return "quiet since"
		case !e.ReportsCreateError:
			return "the same error"
		}
		return ""
	}
	for _, c := range []struct {
		rule    string
		reading Reading
		pool    string
		want    string
	}{
		{"its create failed", reading("quota", createFailed), "", ""},
		{"it came up, whatever it says now", reading("Failed to create cluster", created), "", "a failure"},
		{"only the last create counts", reading("quota", createFailed, ended(gcp.DeleteCluster, "", ""), created), "", "a failure"},
		{"an earlier cluster's work does not count", reading("quota", created, ended(gcp.DeleteCluster, "", ""), createFailed), "", ""},
		{"a namesake's failure does not", reading("quota", createFailed, ended(gcp.DeleteCluster, "", "")), "", "its create"},
		{"nor one that ended before it was made", edited(reading("quota", createFailed), func(r *Reading) { r.Cluster.CreateTime = stampAt(9) }), "", "its create"},
		{"times may differ in precision", edited(reading("quota", createFailed), func(r *Reading) { r.Cluster.CreateTime = "2026-06-01T12:01:00.4Z" }), "", ""},
		{"nor a namesake pool's", reading("quota", created, poolFailed, ended(gcp.DeletePool, "p", "")), "p", "its create"},
		{"a delete that failed changes nothing", reading("quota", createFailed, ended(gcp.DeleteCluster, "", "busy")), "", ""},
		{"it is still unhealthy", reading(sick, ended(gcp.CreateCluster, "", sick+"\ngoroutine 7")), "", ""},
		{"it settled, and broke later", reading("The key is disabled.", ended(gcp.CreateCluster, "", sick)), "", "the same error"},
		{"another component is another error", reading(`All cluster resources were brought up, but: "dns" is unhealthy`, ended(gcp.CreateCluster, "", sick)), "", "the same error"},
		{"the error's source may differ", reading("us-east1-b: Deploy error: No VMs.", ended(gcp.CreateCluster, "", "Google Compute Engine: No VMs")), "", ""},
		{"a status with no message shows nothing", reading("", createFailed), "", "the same error"},
		{"its own words prove nothing", reading("Failed to create cluster"), "", "its create"},
		{"nor do a failed upgrade's", reading(sick, ended("UPGRADE_MASTER", "", sick)), "", "its create"},
		{"it took work since, if badly", reading("quota", createFailed, ended("UPGRADE_MASTER", "", "quota")), "", "quiet since"},
		{"a pool was added since", reading("quota", createFailed, ended(gcp.CreatePool, "p", "")), "", "quiet since"},
		{"a pool was deleted since", reading("quota", createFailed, ended(gcp.DeletePool, "q", "")), "", "quiet since"},
		{"work with no date may be later", edited(reading("quota", ended("UPDATE_CLUSTER", "", ""), createFailed), func(r *Reading) { r.Operations[0].StartTime = "" }), "", "quiet since"},
		{"a pool took work since", reading("quota", created, poolFailed, ended("UPGRADE_NODES", "p", "quota")), "p", "quiet since"},
		{"work elsewhere is none on the pool", reading("quota", created, poolFailed, ended("UPDATE_CLUSTER", "", "")), "p", ""},
		{"a pool that came with a failed create", reading("quota", createFailed), "p", ""},
		{"a pool's own create counts first", reading("quota", createFailed, ended(gcp.CreatePool, "p", "")), "p", "a failure"},
		{"another pool's failure does not", reading("quota", created, ended(gcp.CreatePool, "q", "quota")), "p", "a failure"},
		{"what does not exist shows nothing", reading("quota", createFailed), "q", "its create"},
	} {
		if got := lacking(Examine(c.reading, c.pool)); got != c.want {
			t.Errorf("%s: it lacks %q, want %q", c.rule, got, c.want)
		}
	}
}

func TestAgeIsTheGreatestThatGKEGives(t *testing.T) {
	const unknown time.Duration = -1
	for _, c := range []struct {
		rule    string
		reading Reading
		pool    string
		want    time.Duration
	}{
		{"a cluster has a date of its own", reading(""), "", time.Hour},
		{"the earlier date counts", edited(reading("", created), func(r *Reading) { r.Cluster.CreateTime = stampAt(-60) }), "p", 2 * time.Hour},
		{"a later pool is as old as its create", reading("", created, poolFailed), "p", 59 * time.Minute},
		{"and has no age without it", reading(""), "p", unknown},
		{"a clock that is far behind gives none", edited(reading(""), func(r *Reading) { r.At = noon.Add(-time.Hour) }), "", unknown},
	} {
		got := Examine(c.reading, c.pool)
		if !got.AgeKnown {
			got.Age = unknown
		}
		if got.Age != c.want {
			t.Errorf("%s: got %v", c.rule, got.Age)
		}
	}
}

func TestOnlyAnUnhealthyCreateSettles(t *testing.T) {
	recent := func(r *Reading) { r.At = noon.Add(5 * time.Minute) }
	unhealthy := func(edit func(*Reading)) bool {
		return Examine(edited(reading(sick, ended(gcp.CreateCluster, "", sick)), edit), "").Settling
	}
	for rule, holds := range map[string]bool{
		"it gets five minutes":        unhealthy(recent),
		"and no more":                 !unhealthy(func(*Reading) {}),
		"an end with no date is now":  unhealthy(func(r *Reading) { r.Operations[0].EndTime = "" }),
		"until the caller has waited": !unhealthy(func(r *Reading) { r.Operations[0].EndTime, r.Waited = "", true }),
		"other errors get none":       !Examine(edited(reading("quota", createFailed), recent), "").Settling,
	} {
		if !holds {
			t.Errorf("want: %s", rule)
		}
	}
}

func TestWhereAPoolCameFrom(t *testing.T) {
	added := ended(gcp.CreatePool, "p", "")
	inOneSecond := func(r *Reading) { r.Operations[1].StartTime = r.Operations[0].StartTime }
	marked := func(r *Reading) {
		r.Cluster.NodePools[0].Config = &container.NodeConfig{ResourceLabels: owner.MarkTemporaryPool(nil)}
	}
	for _, c := range []struct {
		rule    string
		reading Reading
		want    Origin
	}{
		{"the record shows only the cluster's create", reading("", created), CameWithCluster},
		{"it shows the pool's own", reading("", created, ended(gcp.DeletePool, "p", ""), added), AddedLater},
		{"it has expired", reading(""), OriginUnknown},
		{"it was not read whole", edited(reading("", created), func(r *Reading) { r.HistoryComplete = false }), OriginUnknown},
		{"an operation has no type", reading("", created, ended("", "p", "")), OriginUnknown},
		{"an operation has no date", edited(reading("", added, created), func(r *Reading) { r.Operations[0].StartTime = "" }), OriginUnknown},
		{"the first pool was deleted", reading("", created, ended(gcp.DeletePool, "p", "")), OriginUnknown},
		{"an operation does not name its pool", reading("", created, ended(gcp.CreatePool, "", "")), OriginUnknown},
		{"it was added in the same second", edited(reading("", added, created), inOneSecond), AddedLater},
		{"the first was deleted in the same second", edited(reading("", ended(gcp.DeletePool, "p", ""), created), inOneSecond), OriginUnknown},
		{"the mark needs no record", edited(reading(""), marked), CameWithCluster},
	} {
		if got := Examine(c.reading, "p").Origin; got != c.want {
			t.Errorf("%s: got %d", c.rule, got)
		}
	}
}

func TestAnInstanceSurvivesASparseReplyButNotAReplacement(t *testing.T) {
	pool := func(group string, ops ...*container.Operation) Instance {
		r := reading("", ops...)
		if group != "" {
			r.Cluster.NodePools[0].InstanceGroupUrls = []string{"projects/p/zones/z/instanceGroupManagers/" + group}
		}
		return Examine(r, "p").Instance
	}
	whole, cluster := pool("a", created), ClusterInstance(&container.Cluster{Id: "1", CreateTime: "noon"})
	undecided := func(a, b Instance) bool { return !a.Same(b) && !a.Differs(b) }
	parsed, err := ParseInstance(string(pool("a")))
	_, malformed := ParseInstance("0000000000")
	for rule, holds := range map[string]bool{
		"its operation may expire":          whole.Same(pool("a")),
		"its groups may be left out":        whole.Same(pool("", created)),
		"other groups are another pool":     whole.Differs(pool("b", created)) && !whole.Same(pool("b", created)),
		"so is another create":              whole.Differs(pool("a", created, ended(gcp.CreatePool, "p", ""))),
		"nothing in common decides nothing": undecided(pool("a"), pool("", created)) && undecided("", ""),
		"a cluster's id may be left out":    cluster.Same(ClusterInstance(&container.Cluster{CreateTime: "noon"})),
		"another id is another cluster":     cluster.Differs(ClusterInstance(&container.Cluster{Id: "2"})),
		"what is printed can be read":       err == nil && parsed.Same(whole) && malformed != nil,
	} {
		if !holds {
			t.Errorf("want: %s", rule)
		}
	}
}

func TestErrorsUnderOneHeadingAreToldApart(t *testing.T) {
	const heading = "All cluster resources were brought up, but:\n\n - "
	if sameError(heading+"no node registered", heading+"the key is disabled") {
		t.Error("two errors pass for one")
	}
	if !sameError(heading+"no node registered.\nSee the log.", heading+"no node registered") {
		t.Error("one error passes for two")
	}
}

func TestAnEarlierCreateInTheSameSecondIsNoOtherWork(t *testing.T) {
	op := func(kind string) *container.Operation {
		return &container.Operation{OperationType: kind, Status: "DONE", StartTime: "2026-01-02T03:04:05Z"}
	}
	for between, want := range map[string]bool{"DELETE_CLUSTER": false, "UPDATE_CLUSTER": true} {
		ops := []*container.Operation{op("CREATE_CLUSTER"), op(between), op("CREATE_CLUSTER")}
		if got := Examine(Reading{Cluster: &container.Cluster{}, Operations: ops}, "").OtherWork; got != want {
			t.Errorf("with %s between two creates, OtherWork is %t", between, got)
		}
	}
}
