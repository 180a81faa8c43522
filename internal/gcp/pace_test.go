package gcp

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"slipway/internal/spec"
)

func replyWith(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

// readGroups reads an instance group in each of many zones at once, and returns how many reads worked.
func readGroups(t *testing.T, client *Client, project string, zones int) (worked int) {
	var mu sync.Mutex
	var reads sync.WaitGroup
	for zone := range zones {
		reads.Go(func() {
			found := client.Managers(t.Context(), []Group{{project, strconv.Itoa(zone), "g"}})
			mu.Lock()
			defer mu.Unlock()
			worked += len(found)
		})
	}
	reads.Wait()
	return worked
}

func TestComputeIsPacedPerProject(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var sent []time.Time
		connector := NewConnector(Options{Transport: transportFunc(func(*http.Request) (*http.Response, error) {
			mu.Lock()
			defer mu.Unlock()
			sent = append(sent, time.Now())
			return replyWith(http.StatusOK, `{"targetSize":1}`), nil
		})})
		access := &spec.Access{AccessToken: "t"}
		readGroups(t, connect(t, connector.Options, access), "p", 1000)
		readGroups(t, connect(t, connector.Options, access), "p", 1000)
		if len(sent) != 2000 {
			t.Fatalf("%d requests were sent, want 2000", len(sent))
		}
		const limit = 1500
		for i := range len(sent) - limit {
			if sent[i+limit].Sub(sent[i]) < time.Minute {
				t.Fatalf("more than %d requests in a minute", limit)
			}
		}
		began := time.Now()
		if readGroups(t, connect(t, connector.Options, access), "other", 100); time.Since(began) > 0 {
			t.Error("another project had to wait")
		}
	})
}

func TestARateLimitPausesComputeUntilTheNextMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(5 * time.Second)
		refills := time.Now().Truncate(time.Minute).Add(time.Minute)
		refused := 0
		client := connect(t, Options{Transport: transportFunc(func(*http.Request) (*http.Response, error) {
			if time.Now().Before(refills) {
				refused++
				return replyWith(http.StatusForbidden, `{"error":{"code":403,"errors":[{"reason":"rateLimitExceeded"}]}}`), nil
			}
			return replyWith(http.StatusOK, `{"targetSize":1}`), nil
		})}, &spec.Access{AccessToken: "t"})
		first := make(chan int)
		go func() { first <- readGroups(t, client, "p", 1) }()
		time.Sleep(time.Second)
		if worked := readGroups(t, client, "p", 20) + <-first; worked != 21 || refused != 1 || time.Since(refills) > time.Second {
			t.Errorf("%d reads worked after %d refusals, %s after the refill", worked, refused, time.Since(refills))
		}
	})
}

func TestTheCredentialsQuotaProjectIsSentOnlyWhereOneIsRequired(t *testing.T) {
	const login = `{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c","quota_project_id":"mine"}`
	client := connect(t, Options{Transport: transportFunc(func(req *http.Request) (*http.Response, error) {
		service, charged := serviceOf(req), req.Header.Get("X-Goog-User-Project")
		switch {
		case service == "oauth2":
			return replyWith(http.StatusOK, `{"access_token":"own","expires_in":3600}`), nil
		case service == "container" && charged != "":
			return replyWith(http.StatusForbidden, `{"error":{"code":403,"message":"Project mine has been deleted."}}`), nil
		case service == "orgpolicy" && charged != "mine":
			return replyWith(http.StatusForbidden, `{"error":{"code":403,"message":"The API requires a quota project."}}`), nil
		}
		return replyWith(http.StatusOK, `{}`), nil
	})}, &spec.Access{Credentials: login})
	for _, service := range []string{"container", "orgpolicy"} {
		if _, err := Send[struct{}](t.Context(), client, Request{Method: http.MethodGet, URL: "https://" + service + ".googleapis.com/v1/x"}); err != nil {
			t.Errorf("%s: %v", service, err)
		}
	}
}
