package kube_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/api/container/v1"
	"k8s.io/client-go/tools/clientcmd"

	"slipway/internal/kube"
	"slipway/internal/sim/kubeapi"
	"slipway/internal/spec"
)

func entry(name string) kube.Entry {
	return kube.Entry{
		ID:     spec.ID{Project: "p", Location: "l", Cluster: name},
		Server: kube.Server{URL: "https://127.0.0.1", CA: []byte("ca")},
		Plugin: kube.OwnPlugin("slipway", "token"),
	}
}

func configFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func TestSaveKeepsEverythingElseHoweverTheFileWasSaved(t *testing.T) {
	const before = `# Work laptop.
clusters:
- name: gke_p_l_a
  cluster: {server: "https://old", insecure-skip-tls-verify: true}
- name: theirs # Ask before use.
  cluster: {server: "https://theirs", n: 12345678901234567890123, version: 1.10}
contexts:
- name: gke_p_l_a
  context: {cluster: old, namespace: shop}
current-context: theirs
users: null
`
	const want = `# Work laptop.
clusters:
- cluster:
    certificate-authority-data: Y2E=
    server: https://127.0.0.1
  name: gke_p_l_a
- name: theirs # Ask before use.
  cluster: {server: "https://theirs", n: 12345678901234567890123, version: 1.10}
contexts:
- context:
    cluster: gke_p_l_a
    namespace: shop
    user: gke_p_l_a
  name: gke_p_l_a
current-context: theirs
users:
- user:
`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(before)
	for _, content := range []string{before, "\ufeff" + strings.ReplaceAll(before, "\n", "\r\n"), utf16} {
		path := configFile(t, content)
		link := filepath.Join(t.TempDir(), "link")
		must(t, os.Symlink(path, link))
		must(t, kube.Save(t.Context(), link, "", entry("a")))
		got, _, _ := strings.Cut(contentOf(t, path), "    exec:\n")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
			t.Errorf("mode %v", info.Mode())
		}
	}
}

func TestSaveLeavesAFileThatItCannotUnderstand(t *testing.T) {
	for content, want := range map[string]string{
		"users:\n- token: SECRET\n  x: [":      "line 3",
		"SECRET":                               "not a YAML mapping",
		"clusters: SECRET":                     "clusters is not a list",
		"users: [&a {name: gke_p_l_a}]\nx: *a": "refer to",
		"kind: Deployment":                     "kind",
		"users: []\nusers: [SECRET]\n":         "line 2",
		"users: []\n---\nusers: [SECRET]":      "more than one",
	} {
		path := configFile(t, content)
		err := kube.Save(t.Context(), path, "", entry("a"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") || contentOf(t, path) != content {
			t.Errorf("%q: got %v", content, err)
		}
	}
	if err := kube.Save(t.Context(), t.TempDir(), "", entry("a")); err == nil {
		t.Error("a folder was taken for a file")
	}
}

func TestKubectlReadsWhatIsMadeOfAnyStartingFile(t *testing.T) {
	for content, users := range map[string]int{
		"": 1, "# Nothing yet.\n": 1, "---\n{}\n---\n": 1, "clusters: []\nusers:\ncontexts: ~\ncurrent-context:\n": 1,
		"{\n\t\"kind\": \"Config\",\n\t\"users\": [{\"name\": \"on\", \"user\": {\"token\": \"007\"}}]\n}": 2,
		"users:\n- &u {name: a, user: {token: t}}\n- {<<: *u, name: b}\n":                                  3,
	} {
		path, e := configFile(t, content), entry("a")
		must(t, kube.Save(t.Context(), path, e.Name(), e))
		config, err := clientcmd.LoadFromFile(path)
		must(t, err)
		if err := clientcmd.Validate(*config); err != nil || len(config.AuthInfos) != users || config.CurrentContext != e.Name() {
			t.Errorf("%v: %q became\n%s", err, content, contentOf(t, path))
		}
	}
}

func TestSavesAtTheSameTimeLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if e := entry(fmt.Sprint(i)); kube.Save(t.Context(), path, e.Name(), e) != nil {
				t.Error("not saved")
			}
		})
	}
	group.Wait()
	config, err := clientcmd.LoadFromFile(path)
	must(t, err)
	must(t, clientcmd.Validate(*config))
	if len(config.Contexts) != 8 || config.CurrentContext == "" {
		t.Errorf("got %d contexts, current %q", len(config.Contexts), config.CurrentContext)
	}
}

func TestSaveBreaksOnlyALockWhoseHolderIsDead(t *testing.T) {
	for _, test := range []struct {
		content string
		age     time.Duration
		broken  bool
	}{{"", time.Minute, false}, {"", time.Hour, true}, {"slipway\n", -time.Minute, false}, {"slipway\n", time.Minute, true}} {
		path := configFile(t, "")
		must(t, os.WriteFile(path+".lock", []byte(test.content), 0o600))
		must(t, os.Chtimes(path+".lock", time.Time{}, time.Now().Add(-test.age)))
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		err := kube.Save(ctx, path, "", entry("a"))
		cancel()
		_, lockErr := os.Stat(path + ".lock")
		if (err == nil) != test.broken || (contentOf(t, path) != "") != test.broken || (lockErr != nil) != test.broken {
			t.Errorf("%+v: got %v, and for the lock %v", test, err, lockErr)
		}
	}
}

func TestSaveGivesUpOnALockThatStays(t *testing.T) {
	path := configFile(t, "")
	must(t, os.WriteFile(path+".lock", nil, 0o600))
	synctest.Test(t, func(t *testing.T) {
		if err := kube.Save(t.Context(), path, "", entry("a")); err == nil || !strings.Contains(err.Error(), "remove "+path+".lock") {
			t.Errorf("got %v", err)
		}
	})
}

func TestServerOfEachRoute(t *testing.T) {
	ca, err := kubeapi.New("", nil).CA()
	must(t, err)
	cluster := func(endpoint string, ip, external bool) *container.Cluster {
		return &container.Cluster{
			Endpoint:   endpoint,
			MasterAuth: &container.MasterAuth{ClusterCaCertificate: ca},
			ControlPlaneEndpointsConfig: &container.ControlPlaneEndpointsConfig{
				DnsEndpointConfig: &container.DNSEndpointConfig{Endpoint: "dns.example", AllowExternalTraffic: external},
				IpEndpointsConfig: &container.IPEndpointsConfig{Enabled: ip, PrivateEndpoint: "10.0.0.2"},
			},
		}
	}
	for _, test := range []struct {
		cluster *container.Cluster
		route   kube.Route
		want    string
	}{
		{cluster("192.0.2.1", true, true), kube.Default, "https://192.0.2.1 with CA"},
		{cluster("2001:db8::1", true, true), kube.Default, "https://[2001:db8::1] with CA"},
		{cluster("192.0.2.1", true, true), kube.Internal, "https://10.0.0.2 with CA"},
		{cluster("192.0.2.1", true, true), kube.DNS, "https://dns.example"},
		{cluster("192.0.2.1", true, false), kube.DNS, "the cluster's DNS endpoint does not allow external traffic"},
		{cluster("dns.example", false, true), kube.Default, "https://dns.example"},
		{cluster("dns.example", false, true), kube.Internal, "the cluster's IP endpoints are turned off"},
		{cluster("192.0.2.1", false, true), kube.Default, "https://dns.example"},
		{&container.Cluster{PrivateClusterConfig: &container.PrivateClusterConfig{PublicEndpoint: "192.0.2.2"}}, kube.Default, "https://192.0.2.2"},
		{&container.Cluster{}, kube.Internal, "the cluster has no internal endpoint"},
		{&container.Cluster{}, kube.DNS, "the cluster has no DNS endpoint"},
	} {
		server, err := kube.ServerOf(test.cluster, test.route)
		got := server.URL
		if err != nil {
			got = err.Error()
		} else if server.CA != nil {
			got += " with CA"
		}
		if got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

// FuzzSave holds that any file is either refused and left alone, or gains the entry.
func FuzzSave(f *testing.F) {
	f.Add("")
	f.Add("clusters: [null, 1, {name: [1]}, {name: gke_p_l_a, cluster: 2}]\nusers: &a []\ncontexts: *a\nkind: [x]")
	f.Add(`{"contexts":[{"name":"gke_p_l_a","context":{"namespace":"n"}}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		path := configFile(t, content)
		err := kube.Save(t.Context(), path, "", entry("a"))
		after := contentOf(t, path)
		if err != nil && after != content {
			t.Errorf("%v, leaving %q", err, after)
		}
		if err == nil && !strings.Contains(after, "server: https://127.0.0.1") {
			t.Errorf("no entry in %q", after)
		}
	})
}
