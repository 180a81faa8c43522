package sim_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// send makes a request as it stands, and decodes the reply.
func (r *rig) send(method, url, body string) (status int, reply map[string]any) {
	r.t.Helper()
	response, err := r.http.Do(must(http.NewRequest(method, url, strings.NewReader(body))))
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.Unmarshal(must(io.ReadAll(response.Body)), &reply); err != nil {
		r.t.Fatal(err)
	}
	return response.StatusCode, reply
}

// leaves flattens JSON to its paths. Lists of objects are indexed; other lists are sorted, as sets.
func leaves(value any, path string, into map[string]string) map[string]string {
	switch v := value.(type) {
	case map[string]any:
		for name, inner := range v {
			leaves(inner, path+"."+name, into)
		}
		if len(v) == 0 {
			into[path] = "{}"
		}
	case []any:
		var items []string
		for i, item := range v {
			if _, ok := item.(map[string]any); ok {
				leaves(item, fmt.Sprintf("%s.%d", path, i), into)
			} else {
				items = append(items, fmt.Sprint(item))
			}
		}
		if slices.Sort(items); items != nil {
			into[path] = strings.Join(items, " ")
		}
	default:
		into[path] = fmt.Sprint(v)
	}
	return into
}

var (
	// varies matches what differs from one real run to the next. It has to be there, with any value.
	varies = regexp.MustCompile(`(?i)(time|etag|fingerprint|version|endpoint|certificate|ipv4Cidr(Block)?|RangeName|podRange|Urls|\.id|privateEndpointSubnetwork)$`)
	// unmodelled matches what the simulator leaves out or does not follow, by kind.
	unmodelled = regexp.MustCompile(strings.Join([]string{
		// Only in v1beta1.
		`^\.(clusterTelemetry|master$|privateCluster$|protectConfig)`,
		// Measurements, which lag.
		`Utilization$|currentNodeCount$|^\.progress.*intValue$`,
		// The nodes' own software.
		`kubeletCertInfo|nodeImageConfig|maxParallelImagePulls`,
		// Defaults that changed over the year that the recordings span.
		`dnsCacheConfig|nodeReadinessConfig|anonymousAuthenticationConfig|hpaProfile`,
	}, "|"))
)

// evened evens out values that may differ.
func evened(value string) string {
	// The discovery documents do not name an enum's type.
	value = regexp.MustCompile(`\(type\.googleapis\.com/\S+\)`).ReplaceAllString(value, "(enum)")
	// A new operation is in either state, and switching monitoring off lists APISERVER's two siblings.
	return strings.NewReplacer("PENDING", "RUNNING", "APISERVER CONTROLLER_MANAGER SCHEDULER", "APISERVER").Replace(value)
}

// TestRepliesMatchRealGKE replays recorded traffic. Every field that GKE
// returned has to come back from the simulator with the same value.
func TestRepliesMatchRealGKE(t *testing.T) {
	files := must(filepath.Glob(filepath.Join(testenv.Shared(t, "recordings"), "*.log")))
	if len(files) == 0 {
		t.Fatal("no recordings")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			r := newRig(t, sim.Options{})
			r.EditProject(project, func(p *sim.Project) { p.Lenient = true })
			recording := strings.NewReplacer(
				"${projectId}", project, "${projectNumber}", strconv.FormatInt(r.Project(project).Number, 10),
				"${uniqueId}", "abc", "${networkID}", "net", "${subnetworkID}", "subnet", "\r\n", "\n",
			).Replace(string(must(os.ReadFile(file))))
			replay(t, r, recording)
		})
	}
}

// withFingerprints puts the simulator's latest fingerprints in place of the recorded ones.
func withFingerprints(body string, fresh map[string]string) string {
	for name, path := range map[string]string{"labelFingerprint": ".labelFingerprint", "resourceVersion": ".maintenancePolicy.resourceVersion"} {
		body = regexp.MustCompile(`"`+name+`": "[^"]*"`).ReplaceAllString(body, fmt.Sprintf("%q: %q", name, fresh[path]))
	}
	return body
}

// differs reports whether the simulator's value at a path disagrees with GKE's in a way that matters.
func differs(path, mine, theirs string, present bool) bool {
	if unmodelled.MatchString(path) || (present && varies.MatchString(path)) {
		return false
	}
	return mine != theirs && evened(mine) != evened(theirs)
}

func replay(t *testing.T, r *rig, recording string) {
	exchange := regexp.MustCompile(`(?s)^(\w+) (https://container\S+)\n.*?(?:\n(\{.*?))?\n(\d{3}) [A-Z].*?\n(\{.*)$`)
	operation, fresh, differences, replayed := "", map[string]string{}, map[string]string{}, 0
	for block := range strings.SplitSeq(recording, "\n---\n") {
		parts := exchange.FindStringSubmatch(strings.TrimSpace(strings.ReplaceAll(block, "${operationID}", operation)))
		if parts == nil {
			continue
		}
		method, url, body := parts[1], parts[2], parts[3]
		body = withFingerprints(body, fresh)
		status, reply := r.send(method, url, body)
		r.Finish()
		replayed++
		if strconv.Itoa(status) != parts[4] {
			t.Fatalf("%s %s: got %d %v, GKE gave %s", method, url, status, reply, parts[4])
		}
		got := leaves(reply, "", map[string]string{})
		if got[".labelFingerprint"] != "" {
			fresh = got
		}
		recorded := parts[5]
		if method != http.MethodGet && status == http.StatusOK {
			recorded = strings.NewReplacer(`"name": "`+operation+`"`, `"name": "`+got[".name"]+`"`, "/operations/"+operation, "/operations/"+got[".name"]).Replace(recorded)
			operation = got[".name"]
		}
		var theirs any
		if err := json.Unmarshal([]byte(recorded), &theirs); err != nil {
			t.Fatal(err)
		}
		for path, value := range leaves(theirs, "", map[string]string{}) {
			if mine, present := got[path]; differs(path, mine, value, present) {
				differences[path] = fmt.Sprintf("got %q, GKE gave %q (%s %.60s)", mine, value, method, filepath.Base(url))
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(differences)) {
		t.Errorf("%s: %s", path, differences[path])
	}
	if replayed < 5 {
		t.Errorf("only %d exchanges were replayed", replayed)
	}
}
