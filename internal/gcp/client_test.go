package gcp

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/clock"
	"slipway/internal/spec"
)

var someCluster = spec.ID{Project: "p", Location: "us-east1", Cluster: "c"}

// transportFunc stands in for the network.
type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func connect(t *testing.T, options Options, access *spec.Access) *Client {
	t.Helper()
	client, err := NewConnector(options).Client(t.Context(), access)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func serve(t *testing.T, access *spec.Access, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connect(t, Options{Endpoint: server.URL, Clock: clock.Clock{Speed: 1000}}, access)
}

func TestRequestsGoOnlyWhereTheUserWants(t *testing.T) {
	moved := map[string]string{"container": "https://gke.example/v1", "storage": "http://127.0.0.1:9/storage/v1/"}
	for _, c := range []struct{ base, asked, want string }{
		{"", "https://container.googleapis.com/v1/x?a=b", "https://gke.example/v1/x?a=b"},
		{"", "https://compute.googleapis.com/compute/v1/x", "https://compute.googleapis.com/compute/v1/x"},
		{"", "https://storage.googleapis.com/upload/storage/v1/b", "http://127.0.0.1:9/upload/storage/v1/b"},
		{"http://localhost:9/fake/", "https://container.googleapis.com/v1/a%2Fb", "http://localhost:9/fake/container/v1/a%2Fb"},
		{"", "https://container.googleapis.com.example/v1/x", ""},
		{"", "http://container.googleapis.com/v1/x", ""},
	} {
		var got []string
		network := transportFunc(func(req *http.Request) (*http.Response, error) {
			got = append(got, req.URL.String())
			return &http.Response{StatusCode: http.StatusFound, Header: http.Header{"Location": {"https://other.googleapis.com/"}}, Body: http.NoBody}, nil
		})
		resp, err := connect(t, Options{Endpoint: c.base, Transport: network}, &spec.Access{AccessToken: "t", Endpoints: moved}).HTTP.Get(c.asked)
		if err == nil {
			resp.Body.Close()
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s went to %v, want %q", c.asked, got, c.want)
		}
	}
}

func TestPlainHTTPIsOnlyForLoopback(t *testing.T) {
	_, err := NewConnector(Options{Endpoint: "http://gke.example"}).Client(t.Context(), &spec.Access{AccessToken: "t"})
	if err == nil || !strings.Contains(err.Error(), "loopback") {
		t.Errorf("got %v", err)
	}
}

func serviceAccountKey(t *testing.T) string {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "robot@p.iam.gserviceaccount.com", "token_uri": "https://oauth2.googleapis.com/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestKeyImpersonationAndRenewal(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key.json")
	if err := os.WriteFile(path, []byte("\ufeff"+serviceAccountKey(t)), 0o600); err != nil {
		t.Fatal(err)
	}
	var issued atomic.Int64
	access := &spec.Access{Credentials: path, Impersonate: "boss@p.iam.gserviceaccount.com", UserProjectOverride: true}
	client := serve(t, access, func(w http.ResponseWriter, r *http.Request) {
		bearer := r.Header.Get("Authorization")
		switch {
		case r.URL.Path == "/oauth2/token":
			fmt.Fprint(w, `{"access_token":"own","expires_in":3600}`)
		case strings.HasSuffix(r.URL.Path, "boss@p.iam.gserviceaccount.com:generateAccessToken") && bearer == "Bearer own":
			fmt.Fprintf(w, `{"accessToken":"borrowed-%d","expireTime":%q}`, issued.Add(1), time.Now().Add(time.Hour).Format(time.RFC3339))
		case bearer == "Bearer borrowed-2" && r.Header.Get("X-Goog-User-Project") == "p":
			fmt.Fprint(w, `{"name":"c"}`)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	if cluster, err := client.Cluster(t.Context(), someCluster); err != nil || cluster.Name != "c" {
		t.Errorf("got %v, %v", cluster, err)
	}
}

func TestMangledKeyIsNotRepeated(t *testing.T) {
	for _, key := range []string{`{"private_key": "hush"`, strings.Repeat("hush", 100)} {
		_, err := NewConnector(Options{}).Client(t.Context(), &spec.Access{Credentials: key})
		if _, ok := errors.AsType[*CredentialsError](err); !ok || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v", err)
		}
	}
}

func TestReadsAreRetriedAndWritesAreNot(t *testing.T) {
	var requests atomic.Int64
	client := serve(t, &spec.Access{AccessToken: "t"}, func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, `{"na`)
		case 3:
			fmt.Fprint(w, `{"name":"c"}`)
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	if cluster, err := client.Cluster(t.Context(), someCluster); err != nil || cluster.Name != "c" {
		t.Fatalf("got %v, %v", cluster, err)
	}
	_, err := client.GKE.Projects.Locations.Clusters.Delete(someCluster.Path()).Do()
	if !IsTransient(err) || requests.Load() != 4 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func TestOnlyGooglesOwn404IsAbsence(t *testing.T) {
	for body, absent := range map[string]bool{`{"error":{"code":404,"message":"Not found"}}`: true, "<html>no such page</html>": false} {
		client := serve(t, &spec.Access{AccessToken: "t"}, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, body)
		})
		if _, err := client.Cluster(t.Context(), someCluster); (err == nil) != absent {
			t.Errorf("%s gave %v", body, err)
		}
	}
}

func TestRepliesThatAreNoObjectAreErrors(t *testing.T) {
	for _, body := range []string{"null", " null\n", "[]", "<html>Sign in</html>"} {
		client := serve(t, &spec.Access{AccessToken: "t"}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		if _, err := client.Clusters(t.Context(), "p"); !errors.Is(err, errNotAnObject) {
			t.Errorf("%q gave %v", body, err)
		}
		// The write may have landed all the same.
		if _, err := client.GKE.Projects.Locations.Clusters.Delete(someCluster.Path()).Do(); !IsTransient(err) {
			t.Errorf("%q gave %v for a write", body, err)
		}
	}
}

func TestARefusalDoesNotRepeatTheToken(t *testing.T) {
	const token = "opaque-0123456789"
	client := serve(t, &spec.Access{AccessToken: token}, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":{"code":400,"message":"cannot use %s here"}}`, token)
	})
	if _, err := client.Cluster(t.Context(), someCluster); Message(err) != "reading cluster c: Error 400: cannot use [redacted] here" {
		t.Errorf("got %v", err)
	}
}

func TestVMsAreCountedFromWhateverTheRepliesHold(t *testing.T) {
	const two = `{"managedInstances":[{"instanceStatus":"RUNNING"},{"currentAction":"NONE"}]}`
	pool := &container.NodePool{InstanceGroupUrls: []string{"projects/p/zones/z/instanceGroupManagers/g"}}
	for _, c := range []struct {
		group, members string
		want           VMs
		counted        bool
	}{
		{`{"currentActions":{"none":2}}`, two, VMs{2, 2}, true},
		{`{}`, two, VMs{2, 2}, true},
		{`{}`, `{"managedInstances":[{"currentAction":"DELETING"}]}`, VMs{0, 0}, true},
		{`{"targetSize":2,"currentActions":{"none":2}}`, "", VMs{2, 2}, true},
		{`{"targetSize":2,"currentActions":{"none":1,"creating":1}}`, `{}`, VMs{1, 2}, true},
		{`{"targetSize":2,"status":{"isStable":true}}`, `{}`, VMs{2, 2}, true},
		{`{"targetSize":2}`, `{}`, VMs{0, 2}, true},
		{`{"targetSize":2,"currentActions":{"creating":2}}`, "", VMs{}, false},
		{`{"targetSize":2}`, `{"managedInstances":[{"name":"a"},{"name":"b"}]}`, VMs{}, false},
	} {
		client := serve(t, &spec.Access{AccessToken: "t"}, func(w http.ResponseWriter, req *http.Request) {
			switch {
			case req.Method == http.MethodGet:
				fmt.Fprint(w, c.group)
			case c.members == "":
				w.WriteHeader(http.StatusForbidden)
			default:
				fmt.Fprint(w, c.members)
			}
		})
		if got, counted := client.VMs(t.Context(), pool, client.Managers(t.Context(), GroupsOf(pool))); got != c.want || counted != c.counted {
			t.Errorf("%s with %s gave %+v, %v", c.group, c.members, got, counted)
		}
	}
}

func TestAnOutageOfAdvisoryReadsIsSatOutOnce(t *testing.T) {
	var requests, failures atomic.Int64
	client := serve(t, &spec.Access{AccessToken: "t"}, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1); failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "{}")
	})
	tries := func(failing int64) int64 {
		failures.Store(failing)
		requests.Store(0)
		_, _ = client.Members(t.Context(), Group{"p", "z", "g"})
		return requests.Load()
	}
	if first, second, mended, burst := tries(1000), tries(1000), tries(0), tries(3); first < 4 || second != 2 || mended != 1 || burst != 4 {
		t.Errorf("the reads took %d, %d, %d and %d requests", first, second, mended, burst)
	}
}
