package httplog

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const secret = "swordfishswordfish"

// exchange posts a body that holds the secret, and returns what is read of the reply.
func exchange(t *testing.T, log *Log, detail Detail, status int, reply string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", secret)
		w.WriteHeader(status)
		fmt.Fprint(w, reply)
	}))
	defer server.Close()
	body := `{"cluster":{"name":"main","initialNodeCount":3,"description":"S","config":{"metadata":{"name":"S"}}}}`
	target := strings.Replace(server.URL, "//", "//me:"+secret+"@", 1) + "/v1/clusters?alt=json&key=" + secret
	req, _ := http.NewRequest(http.MethodPost, target, strings.NewReader(strings.ReplaceAll(body, `"S"`, `"`+secret+`"`)))
	req.Header.Set("Authorization", "Bearer "+secret)
	resp, err := log.Wrap(&http.Transport{}, detail).RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	read, _ := io.ReadAll(resp.Body)
	return string(read)
}

func TestOnlyWhatIsListedIsLogged(t *testing.T) {
	for _, c := range []struct {
		detail      Detail
		status      int
		reply, want string
	}{
		{WithBodies, 200, `{"status":"RUNNING","masterAuth":{"newKindOfKey":"x` + secret[1:] + `"}}`, `"status":"RUNNING"`},
		{WithBodies, 200, `{}`, `"initialNodeCount":3,"name":"main"`},
		{WithBodies, 502, "<html>" + secret, "502 Bad Gateway"},
		{WithBodies, 200, `{"name":"` + strings.Repeat("x", largestBody) + `"}`, "more than"},
		{WithoutBodies, 200, `{"name":"x` + secret[1:] + `"}`, "/v1/clusters?alt=json&key=[redacted]"},
		{WithoutBodies, 403, `{"message":"\u001b[31mrefused ` + secret + `"}`, "refused [redacted]"},
	} {
		var out strings.Builder
		if got := exchange(t, New(&out), c.detail, c.status, c.reply); got != c.reply {
			t.Errorf("the reply became %.80q", got)
		}
		if got := out.String(); strings.Contains(got, secret[1:]) || strings.Contains(got, "\x1b") || !strings.Contains(got, c.want) {
			t.Errorf("want %q and no secret in\n%s", c.want, got)
		}
	}
}

func TestHeldLinesGoToTheNewWriter(t *testing.T) {
	var before, after strings.Builder
	log := New(&before)
	log.Hold()
	exchange(t, log, WithBodies, 200, "{}")
	log.Resume(&after)
	if before.Len() > 0 || strings.Count(after.String(), "[DEBUG] #1 ") != 2 {
		t.Errorf("got %q, then %q", before.String(), after.String())
	}
}
