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

func TestVersion1IsPinned(t *testing.T) {
	want := []Entry{
		{Address: cluster, ID: id, Stage: Closed, Noted: noted},
		{Address: pool, ID: id, Prefix: "a-", Stage: Creating, Noted: noted, Absent: true, Replaces: true, Failed: true},
		{Address: "module.m." + cluster, Stage: Named, Noted: noted, Plan: "0a1b"},
	}
	got, err := InDir("testdata", "version1").Read(t.Context())
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	j := InDir(filepath.Join(t.TempDir(), "new"), "k")
	if _, err := j.Update(t.Context(), func([]Entry) []Entry { return want }); err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(j.Place)
	golden, _ := os.ReadFile("testdata/version1.json")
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
		`{"version":2,"entries":{"new":"shape"}}`: "upgrade slipway",
		`{"version":1,"entries":[`:                "damaged",
		`{"entries":[]}`:                          "damaged",
		`{"version":1,"entries":[{"stage":"x"}]}`: "damaged",
	} {
		j := InDir(t.TempDir(), "k")
		if err := os.WriteFile(j.Place, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := j.Update(t.Context(), func([]Entry) []Entry { return nil })
		_, newer := errors.AsType[*NewerError](err)
		if after, _ := os.ReadFile(j.Place); err == nil || !strings.Contains(err.Error(), want) || newer != (want != "damaged") || string(after) != content {
			t.Errorf("%s: got %v, and the file holds %s", content, err, after)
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
				if _, err := open().Update(ctx, func(old []Entry) []Entry {
					return append(old, Entry{Address: fmt.Sprint(i), Stage: Creating})
				}); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			})
		}
		group.Wait()
		if entries, err := open().Read(t.Context()); len(entries) != runs {
			t.Errorf("%s: %d entries, %v", name, len(entries), err)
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
	for _, c := range []struct {
		name    string
		absent  bool
		created time.Time
		want    bool
	}{
		{"created in the same second", false, second, true},
		{"created just before", false, second.Add(-time.Second), false},
		{"seen absent, by a clock that is a little fast", true, second.Add(-2 * time.Minute), true},
		{"seen absent, but plainly older", true, second.Add(-10 * time.Minute), false},
		{"created two days later", true, second.Add(48 * time.Hour), false},
	} {
		if got := (Entry{Stage: Creating, Noted: noted, Absent: c.absent}).Proves(c.created); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
