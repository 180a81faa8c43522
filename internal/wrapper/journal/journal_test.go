package journal

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/wrapper/fakegcs"
)

const (
	cluster = "google_container_cluster.main"
	pool    = `google_container_node_pool.pool["a"]`
)

var (
	id    = spec.ID{Project: "p", Location: "l", Cluster: "c"}
	noted = time.Date(2026, 5, 1, 12, 0, 0, 250e6, time.UTC)
)

func all(Entry) bool { return true }

func load(t *testing.T, j *Journal) []Entry {
	t.Helper()
	if err := j.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	return j.Entries(all)
}

func TestVersion1OpensWholeAndVersion2IsPinned(t *testing.T) {
	want := []Entry{
		{Address: cluster, ID: id, Stage: Closed, Noted: noted},
		{
			Address: pool, ID: id, Prefix: "a-", Stage: Creating, Noted: noted, Absent: true, Replaces: true, Failed: true,
			From: noted, Until: noted.Add(time.Hour), Begun: true,
		},
		{Address: "module.m." + cluster, Stage: Named, Noted: noted, Plan: "0a1b"},
	}
	for _, name := range []string{"version1", "version2"} {
		if diff := cmp.Diff(want, load(t, InDir("testdata", name))); diff != "" {
			t.Error(name, diff)
		}
	}
	j := InDir(filepath.Join(t.TempDir(), "new"), "k")
	if err := j.Write(t.Context(), Edit{Add: want}); err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(j.Place)
	golden, _ := os.ReadFile("testdata/version2.json")
	if diff := cmp.Diff(string(golden), string(written)); diff != "" {
		t.Error(diff)
	}
	if info, _ := os.Stat(j.Place); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
	if key := Key([]string{"gcs", "default", "bucket=b"}); key != "f6488811bfb20e56deb9c26b" {
		t.Errorf("the key has become %s, so existing journals would not be found", key)
	}
}

func TestAJournalThatCannotBeReadIsNeverOverwritten(t *testing.T) {
	for content, want := range map[string]string{
		`{"version":3,"entries":{"new":"shape"}}`: "upgrade slipway",
		`{"version":1,"entries":[`:                "damaged",
		`{"entries":[]}`:                          "damaged",
		`{"version":1,"entries":[{"stage":"x"}]}`: "damaged",
	} {
		j := InDir(t.TempDir(), "k")
		if err := os.WriteFile(j.Place, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		err := j.Write(t.Context(), Edit{Add: []Entry{{Address: cluster, Stage: Creating}}})
		if after, _ := os.ReadFile(j.Place); err == nil || !strings.Contains(err.Error(), want) || string(after) != content {
			t.Errorf("%s: got %v, and the file holds %s", content, err, after)
		}
		if !j.HasOpen() {
			t.Errorf("%s: the entry does not hold for this run", content)
		}
	}
}

func TestConcurrentRunsLoseNoEntry(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(fakegcs.New())
	defer server.Close()
	// A request for any other host is refused before it leaves the process.
	transport := &http.Transport{DialContext: func(_ context.Context, network, address string) (net.Conn, error) {
		if address != server.Listener.Addr().String() {
			t.Errorf("a request was aimed at %s", address)
			cancel()
			return nil, errors.ErrUnsupported
		}
		return net.Dial(network, address)
	}}
	client, err := gcp.NewConnector(gcp.Options{Transport: transport}).Client(t.Context(), &spec.Access{AccessToken: "t", Endpoints: map[string]string{"storage": server.URL + "/storage/v1/"}})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, open := range map[string]func() *Journal{
		"directory": func() *Journal { return InDir(dir, "k") },
		"bucket":    func() *Journal { j, _ := InBucket(t.Context(), client, "gs://b/some/where/", "k"); return j },
	} {
		const runs = 6
		var group sync.WaitGroup
		for i := range runs {
			group.Go(func() {
				if err := open().Write(ctx, Edit{Add: []Entry{{Address: fmt.Sprint(i), Stage: Creating}}}); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			})
		}
		group.Wait()
		if entries := load(t, open()); len(entries) != runs {
			t.Errorf("%s: %d entries", name, len(entries))
		}
	}
}

func TestConcerns(t *testing.T) {
	other := spec.ID{Project: "p", Location: "l", Cluster: "other"}
	for _, c := range []struct {
		name    string
		entry   Entry
		address string
		id      spec.ID
		want    bool
	}{
		{"a resource that was moved", Entry{Address: cluster, ID: id}, "module.m." + cluster, id, true},
		{"a cluster that was renamed", Entry{Address: cluster, ID: id}, cluster, other, false},
		{"a name that was unknown", Entry{Address: cluster, ID: spec.ID{Project: "p"}}, cluster, id, true},
		{"but only at its address", Entry{Address: cluster, ID: spec.ID{Project: "p"}}, cluster + "[1]", id, false},
		{"a made-up name", Entry{Address: pool, ID: id, Prefix: "a-"}, pool, id.WithPool("a-1"), true},
		{"another prefix", Entry{Address: pool, ID: id, Prefix: "a-"}, pool, id.WithPool("b-1"), false},
		{"an unnamed pool is not its cluster", Entry{Address: pool, ID: id, Prefix: "a-"}, cluster, id, false},
		{"nor is a cluster its unnamed pool", Entry{Address: cluster, ID: id}, pool, id, false},
	} {
		if got := c.entry.Concerns(c.address, c.id); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestProves(t *testing.T) {
	second := noted.Truncate(time.Second)
	begun := Entry{Stage: Creating, Noted: noted, From: noted, Until: noted.Add(10 * time.Minute), Begun: true, Absent: true}
	with := func(change func(*Entry)) Entry { e := begun; change(&e); return e }
	waited := with(func(e *Entry) { e.From = noted.Add(5 * time.Minute) })
	notSeenAbsent := with(func(e *Entry) { e.Absent = false })
	for _, c := range []struct {
		name          string
		entry         Entry
		created, seen time.Time
		want          bool
	}{
		{"created in the same second", notSeenAbsent, second, noted, true},
		{"created just before", notSeenAbsent, second.Add(-time.Second), noted, false},
		{"seen absent, by a clock that is a little fast", begun, second.Add(-2 * time.Minute), noted, true},
		{"which is no help before the create has begun", with(func(e *Entry) { e.Begun = false }), second.Add(-2 * time.Minute), noted, false},
		{"seen absent, but plainly older", begun, second.Add(-10 * time.Minute), noted, false},
		{"killed in the instant that it began", with(func(e *Entry) { e.Begun = false }), second, noted, true},
		{"killed while it waited for another resource", with(func(e *Entry) { e.Begun, e.Waits = false, true }), second, noted, false},
		{"created after the run", begun, second.Add(11 * time.Minute), noted, false},
		{"created while the run was waiting to begin", waited, second.Add(time.Minute), noted, false},
		{"undated, and there by the run's end", begun, time.Time{}, noted.Add(time.Minute), true},
		{"undated, and first seen hours later", begun, time.Time{}, noted.Add(3 * time.Hour), false},
		{"undated, and never seen absent", notSeenAbsent, time.Time{}, noted, false},
		{"an import proves no create", with(func(e *Entry) { e.Stage = Importing }), second, noted, false},
		{"nor does a closed entry", with(func(e *Entry) { e.Stage = Closed }), second, noted, false},
	} {
		if got := c.entry.Proves(c.created, c.seen); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestAnEntrySpansOnlyTheTimeInWhichItsCreateCanHaveBeenSent(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		// proves asks the stored journal, as the run after a kill would.
		proves := func(sinceBegan time.Duration) bool {
			synctest.Wait()
			entries := load(t, InDir(dir, "k"))
			return len(entries) > 0 && entries[0].Address == cluster && entries[0].Proves(began.Add(sinceBegan), time.Now())
		}
		attempt, err := InDir(dir, "k").Begin(t.Context(), []Entry{{Address: cluster, Absent: true}, {Address: pool}}, true)
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour)
		if proves(30*time.Minute) || proves(62*time.Minute) || !proves(time.Hour+time.Second) {
			t.Error("while it waits, an entry must cover no more than the next heartbeat")
		}
		attempt.Creating(cluster)
		time.Sleep(time.Hour)
		if proves(30*time.Minute) || !proves(time.Hour) || !proves(2*time.Hour) || proves(3*time.Hour) {
			t.Error("once begun, an entry must cover the time from then until the run was last alive")
		}
		if err := attempt.End(t.Context(), func(string) bool { return false }); err != nil {
			t.Fatal(err)
		}
		if entries := load(t, InDir(dir, "k")); len(entries) != 1 || !proves(time.Hour) {
			t.Errorf("only the create that began may keep its entry: %v", entries)
		}
	})
}
