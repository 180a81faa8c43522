package explain

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"

	utf "golang.org/x/text/encoding/unicode"

	"slipway/internal/cause"
	"slipway/internal/testenv"
)

const (
	quota    = `googleapi: Error 403: Insufficient regional quota to satisfy request: resource "SSD_TOTAL_GB": request requires '600.0' and is short '100.0'. project has a quota of '500.0' with '500.0' available., forbidden`
	busy     = `googleapi: Error 400: Cluster is running incompatible operation operation-17-ab., failedPrecondition`
	stockout = `Not all instances running in IGM after 35m. Current errors: [GCE_STOCKOUT]: Instance 'gke-a-1' creation failed`
	address  = "google_container_cluster.main"
	creating = address + ": Creating...\n" + address + ": Still creating... [1m0s elapsed]\n"
	created  = address + ": Creation complete after 6m2s [id=projects/p/locations/l/clusters/main]\n"
	applied  = "\nApply complete! Resources: 1 added, 0 changed, 0 destroyed.\n"
	plan     = `  # google_monitoring_alert_policy.stock will be created
  + resource "google_monitoring_alert_policy" "stock" {
      + deletion_protection = true
      + display_name = "Error: Quota 'CPUS' exceeded"
      + filters = [
          + "GCE_STOCKOUT",
            "IP_SPACE_EXHAUSTED",
        ]
      + content = <<-EOT
            Error: Constraint constraints/compute.vmExternalIpAccess violated
        EOT
    }

Plan: 1 to add, 0 to change, 0 to destroy.
`
)

// wrap breaks s at spaces into lines of about a width, each after a prefix.
func wrap(s, prefix string, width int) string {
	out, used := prefix, 0
	for word := range strings.FieldsSeq(s) {
		if used > 0 && used+len(word) > width {
			out, used = strings.TrimSuffix(out, " ")+"\n"+prefix, 0
		}
		out, used = out+word+" ", used+len(word)+1
	}
	return strings.TrimSuffix(out, " ") + "\n"
}

func box(resource, message string) string {
	kind, name, _ := strings.Cut(resource, ".")
	return "╷\n" + wrap("Error: "+message, "│ ", 76) + "│ \n│   with " + resource + ",\n" +
		fmt.Sprintf("│   on main.tf line 3, in resource %[1]q %[2]q:\n│    3: resource %[1]q %[2]q {\n│ \n╵\n", kind, name)
}

func prefixed(prefix, log string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(log, "\n"), "\n", "\n"+prefix) + "\n"
}

func quoted(s string) string {
	b, _ := json.Marshal(s)
	return string(b)
}

// frames are the ways in which one message reaches a log.
var frames = map[string]func(message string) string{
	"bare":    func(m string) string { return m },
	"wrapped": func(m string) string { return wrap(m, "  ", 40) },
	"quoted":  func(m string) string { return wrap(m, "> ", 60) },
	"no-color": func(m string) string {
		return plan + creating + "\n" + wrap("Error: "+m, "", 76) + "\n  with " + address + ",\n"
	},
	"box": func(m string) string { return plan + creating + box(address, m) },
	"0.11": func(m string) string {
		return "Error: Error applying plan:\n\n1 error(s) occurred:\n\n* " + address + ": " + m + "\n"
	},
	"colour": func(m string) string {
		return strings.NewReplacer("│", "\x1b[31m│\x1b[0m", "Error: ", "\x1b[1m\x1b[31mError: \x1b[0m\x1b[0m\x1b[1m").Replace(box(address, m))
	},
	"colour without escapes": func(m string) string { return "[0m[1m[31mError: [0m[0m[1m" + m + "[0m\n" },
	"code page": func(m string) string {
		return strings.NewReplacer("│", "Γöé", "╷", "Γò╖", "╵", "Γò╡").Replace(box(address, m))
	},
	"github": func(m string) string {
		return prefixed("2026-03-01T10:00:00.1234567Z ", plan+creating+box(address, m)+"##[error]Process completed with exit code 1.")
	},
	"gh run view": func(m string) string {
		return prefixed("deploy\tRun apply\t2026-03-01T10:00:00.12Z ", wrap("Error: "+m, "", 50))
	},
	"jenkins":     func(m string) string { return prefixed("[2026-03-01T10:00:00.464Z] ", wrap("Error: "+m, "", 50)) },
	"gitlab":      func(m string) string { return prefixed("2026-03-01T10:00:00.123456Z 01E ", wrap("Error: "+m, "", 50)) },
	"cloud build": func(m string) string { return prefixed(`Step #2 - "apply": `, plan+wrap("Error: "+m, "", 50)) },
	"terragrunt": func(m string) string {
		return prefixed("10:00:00.123 STDERR [envs/prod] tofu: ", wrap("Error: "+m, "", 50))
	},
	"json": func(m string) string {
		return `{"@level":"info","@message":"Plan: 1 to add, 0 to change, 0 to destroy.","type":"change_summary"}` + "\n" +
			`{"@level":"error","@message":` + quoted("Error: "+m) + `,"diagnostic":{"severity":"error","summary":` + quoted(m) + `,"detail":"","address":"` + address + `"},"type":"diagnostic"}` + "\n"
	},
	"gcloud": func(m string) string {
		return "WARNING: Basic authentication is deprecated and will be removed.\nCreating cluster main...⠛\rCreating cluster main...failed.\nERROR: (gcloud.container.clusters.create) " + m + "\n"
	},
	"gcloud operation": func(m string) string {
		return "ERROR: (gcloud.container.clusters.create) Operation [<Operation\n clusterConditions: []\n detail: " + quoted(m) + "\n name: 'operation-17-ab'\n status: StatusValueValuesEnum(DONE, 3)>] finished with error: " + m
	},
	"pulumi": func(m string) string {
		return "Updating (dev):\n +  gcp:container:Cluster main **creating failed** error: 1 error occurred:\n\nDiagnostics:\n  gcp:container:Cluster (main):\n    error: 1 error occurred:\n    \t* " + m +
			"\n\n  pulumi:pulumi:Stack (infra-dev):\n    error: update failed\n\nResources:\n    1 unchanged\n\nDuration: 9s\n"
	},
	"connector": func(m string) string {
		return "status:\n  conditions:\n  - lastTransitionTime: \"2026-03-01T10:00:00Z\"\n    message: >-\n" + wrap("Update call failed: error applying desired state: summary: "+m, "      ", 70) + "    reason: UpdateFailed\n"
	},
	"connector log": func(m string) string {
		return `{"severity":"error","msg":"Reconciler error","name":"main","error":` + quoted("Update call failed: "+m) + "}\n" +
			`{"severity":"info","msg":"successfully finished reconcile","resource":{"name":"other"}}` + "\n"
	},
	"controller": func(m string) string {
		return "ERROR: (gcloud.anthos.config.controller.create) unexpected error occurred: terraform apply failed, error: exit status 1, stderr:\n" +
			box("google_container_cluster.autopilot_cluster", m) + ", stdout:\n" + plan + creating + applied + "Subsequent cleanup succeeded\n"
	},
	"controller escaped": func(m string) string {
		return `ERROR: (gcloud.anthos.config.controller.create) {"code": 13, "message": ` +
			quoted("Internal error: stdout:\n"+plan+strings.Repeat(creating, 300)+applied+"stderr: \x1b[31m\n"+box(address, m)) + "}\n"
	},
	"debug": func(m string) string {
		return strings.Repeat("2026-03-01T10:00:00.000Z [DEBUG] provider: Retry Transport: "+busy+"\n{\n \"error\": {\"message\": \"Not found: projects/p/locations/l/clusters/main\"}\n}\n", 20) + box(address, m)
	},
	"cleanup after": func(m string) string {
		return creating + box(address, m) + "google_compute_network.n: Destroying... [id=n]\n\nDestroy complete! Resources: 1 destroyed.\n"
	},
	"other module after": func(m string) string { return box(address, m) + applied + "ERROR: Job failed: exit code 1\n" },
	"second attempt":     func(m string) string { return box(address, busy) + creating + created + applied + box(address, m) },
}

func ids(causes []Cause) []cause.ID {
	var list []cause.ID
	for _, c := range causes {
		list = append(list, c.Cause)
	}
	return list
}

func TestEveryFrameGivesTheSameAnswer(t *testing.T) {
	want := Text(quota)[0]
	for name, frame := range frames {
		got := Text(frame(quota))
		if len(got) != 1 || got[0].Cause != cause.QuotaSSD || got[0].Message != want.Message {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestLinesBrokenInMidWord(t *testing.T) {
	for width := 40; width <= 100; width++ {
		var lines []string
		for chunk := range slices.Chunk([]byte("Error: "+quota), width) {
			lines = append(lines, string(chunk))
		}
		if got := ids(Text(strings.Join(lines, "\n"))); !slices.Equal(got, []cause.ID{cause.QuotaSSD}) {
			t.Errorf("width %d: got %v", width, got)
		}
	}
}

func TestEncodingsAndReadSizes(t *testing.T) {
	log := frames["github"](quota)
	want, _ := json.Marshal(Text(log))
	wide, _ := utf.UTF16(utf.LittleEndian, utf.UseBOM).NewEncoder().String(strings.ReplaceAll(log, "\n", "\r\n"))
	for name, r := range map[string]io.Reader{
		"padded":         strings.NewReader(strings.ReplaceAll(log, "\n", "    \n")),
		"BOM":            strings.NewReader("\ufeff" + log),
		"UTF-16":         strings.NewReader(wide),
		"CR":             strings.NewReader(strings.ReplaceAll(log, "\n", "\r")),
		"CRLF by a byte": iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(log, "\n", "\r\n"))),
	} {
		result, err := Log(r)
		if got, _ := json.Marshal(result.Causes); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: %v\n got %s\nwant %s", name, err, got, want)
		}
	}
	if _, err := Log(iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed read gave %v", err)
	}
}

func TestASuccessfulRunHasNoCause(t *testing.T) {
	const gcloudCreated = "Created [https://container.googleapis.com/v1/projects/p/zones/z/clusters/main].\n"
	for name, log := range map[string]string{
		"plan":         plan,
		"apply":        plan + creating + created + applied + "\nOutputs:\n\nnote = \"GCE_STOCKOUT\"\nhelp = <<EOT\nError: " + quota + "\nEOT\n",
		"in CI":        prefixed("2026-03-01T10:00:00Z ", plan+creating+created+applied),
		"odd prefix":   prefixed("deploy(3) says ", box(address, busy)+creating+created+applied),
		"our own":      "main: note: GKE reported: component \"kube-apiserver\" is unhealthy\n\nApply complete in 15m25s.\n",
		"tried again":  creating + box(address, busy) + creating + created + applied,
		"debug":        "2026-03-01T10:00:00Z [DEBUG] provider: " + busy + "\n2026-03-01T10:00:01Z [ERROR] provider: " + quota + "\n" + applied,
		"warning":      applied + "╷\n│ Warning: Deprecated\n│ \n│ Basic authentication was removed; googleapi: Error 400: is unsupported\n╵\n",
		"destroy":      address + ": Destroying... [id=x]\n" + box(address, busy) + address + ": Destroying... [id=x]\n\nDestroy complete! Resources: 1 destroyed.\n",
		"json":         frames["json"](busy) + `{"@level":"info","@message":"Apply complete! Resources: 1 added, 0 changed, 0 destroyed.","type":"change_summary"}`,
		"plan as JSON": `{"format_version":"1.2","x":"` + strings.Repeat("y ", 9000) + ` Error: Quota 'CPUS' exceeded"}`,
		"gcloud":       "ERROR: (gcloud.container.clusters.describe) ResponseError: code=404, message=Not found: projects/p/zones/z/clusters/main.\n" + gcloudCreated,
		"pulumi":       frames["pulumi"](quota) + "Updating (dev):\n +  gcp:container:Cluster main created (400s)\n\nResources:\n    + 1 created\n\nDuration: 7m\n",
		"connector":    "Warning  UpdateFailed  9m  containercluster-controller  Update call failed: " + busy + "\nNormal   UpToDate  1m  containercluster-controller  The resource is up to date\n",
	} {
		if result, _ := Log(strings.NewReader(log)); len(result.Causes) > 0 || !result.Succeeded {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}

func TestTextThatOnlyNamesThingsHasNoCause(t *testing.T) {
	for _, text := range []string{
		"The module makes a private cluster with master authorized networks and Cloud NAT.",
		"The shop had a stockout of winter coats in December.",
		"NAME  MACHINE_TYPE  STATUS\nmain  f1-micro      RUNNING",
		"poddisruptionbudget.policy/shop created\nservice/shop created",
		"bindings:\n- members:\n  - user:ops\n  role: roles/container.serviceAgent",
		strings.Repeat("GET /v1/projects/p1/zones/z/clusters/main\n\n404 Not Found\n\n"+`{"error": {"code": 404, "message": "Not found: projects/p1/zones/z/clusters/main."}}`+"\n\n", 20),
		strings.Repeat(`{"name": "NODES_FAILED"}, {"name": "NODE_PDB_DELAY_SECONDS"}`+"\n", 40),
		strings.Repeat("A manual goes on.\n\n", 40) + "On Autopilot clusters this argument must not be set.",
	} {
		if got := ids(Text(text)); len(got) > 0 {
			t.Errorf("%q\n got %v, want nothing", text, got)
		}
	}
}

func TestNotKnowingIsSaid(t *testing.T) {
	retried := strings.Repeat("attempt failed with error "+busy+", retrying\n", 40)
	for log, want := range map[string]string{
		"":                    `{"causes":[]}`,
		creating:              `{"causes":[]}`,
		"\x00\xff\xfe random": `{"causes":[]}`,
		plan + retried + box(address, "the gate is in the wrong phase"): `{"causes":[],"unexplained":["Error: the gate is in the wrong phase"]}`,
	} {
		result, _ := Log(strings.NewReader(log))
		if got, _ := json.Marshal(result); string(got) != want {
			t.Errorf("%q\n got %s, want %s", log, got, want)
		}
	}
}

func TestLikeliestFirst(t *testing.T) {
	const timeout = "timeout while waiting for state to become 'DONE'"
	for name, c := range map[string]struct {
		log  string
		want []cause.ID
	}{
		"two resources":      {box(address, timeout) + box("google_container_node_pool.gpu", stockout), []cause.ID{cause.Stockout, cause.ClientTimeout}},
		"from a comment":     {"# Error: googleapi: Error 400: Master version must be one of\n# \"RAPID\" channel supported versions", []cause.ID{cause.VersionUnsupported}},
		"a debug line":       {`[DEBUG] provider: "statusMessage": "` + stockout + `"`, []cause.ID{cause.Stockout}},
		"in a template":      {"ERROR: (gcloud.deployment-manager.deployments.create) clusters: No valid versions with the prefix \"1.20\" found.", []cause.ID{cause.VersionUnsupported}},
		"wrapper and cause":  {"ERROR: (gcloud.container.clusters.create) Failed to create cluster\n\n\nError: " + stockout, []cause.ID{cause.Stockout}},
		"cause seen before":  {"main: " + stockout + "\n" + creating + box(address, timeout), []cause.ID{cause.Stockout}},
		"a long stack trace": {`component "kube-apiserver" is unhealthy` + "\ngoroutine 1 [running]:\n" + strings.Repeat("engine.run(0x1)\n\tengine/run.go:9 +0x1\n", 90), []cause.ID{cause.GoogleInternal}},
		"our own output": {
			"Error: Policy requires Secure Boot [policy-shielded-vm]\n  Fix: mind the quota 'CPUS' too.\n\nError: Not a cause of ours [some-other-tool]\n", []cause.ID{cause.PolicyShieldedVM},
		},
		"a fleet":      {strings.Repeat(box(address, quota)+box("google_container_cluster.other", quota), 500), []cause.ID{cause.QuotaSSD}},
		"two readings": {"Error 403: Kubernetes Engine Service Agent is missing required permissions on this project.", []cause.ID{cause.ServiceAgentRoleMissing, cause.SharedVPCPermission}},
	} {
		if got := ids(Text(c.log)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSecretsNeverReachTheResult(t *testing.T) {
	const secret = "Zq7xK2mPv9Lw4Rt8"
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat(secret, 4)+"\n", 25) + secret + "\n-----END PRIVATE KEY-----\n"
	for _, leak := range []string{
		"Authorization: Bearer " + secret, "ya29" + "." + secret, `password = "` + secret + `"`, "https://x.example/?access_token=" + secret, key,
		`{"type": "service_account", "private_key_id": "` + secret + `", "private_key": ` + quoted(key) + "}",
		"ya29" + ".a0" + strings.Repeat(secret, 3) + "\n" + secret,
	} {
		for _, message := range []string{leak + " " + quota, quota + " " + leak, "odd failure " + leak, "Quota " + leak + " exceeded for 'CPUS' in projects/p1"} {
			for name, frame := range frames {
				result, _ := Log(strings.NewReader(frame(message)))
				if out, _ := json.Marshal(result); bytes.Contains(out, []byte(secret)) {
					t.Errorf("%s leaks: %s", name, out[max(0, bytes.Index(out, []byte(secret))-100):])
				}
			}
		}
	}
}

// numbered returns n as letters, since messages that differ only in digits count as one.
func numbered(n int) string {
	return strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprint(n))
}

// bulk are the kinds of filler that make a log large, by the line.
var bulk = map[string]func(n int) string{
	"progress": func(n int) string {
		return fmt.Sprintf("2026-03-01T10:00:00.1234567Z \x1b[0m\x1b[1m%s: Still creating... [%ds elapsed]\x1b[0m\x1b[0m\n", address, n)
	},
	"debug": func(n int) string {
		return fmt.Sprintf("2026-03-01T10:00:00.000Z [DEBUG] provider: attempt %d: %s\n{\n  \"status\": \"RUNNING\"\n}\n", n, busy)
	},
	"json": func(n int) string {
		return fmt.Sprintf(`{"@level":"info","@message":"%s: Still creating... [%ds elapsed]","@module":"terraform.ui","hook":{"action":"create"},"type":"apply_progress"}`+"\n", address, n)
	},
	"prose": func(n int) string { return "compiling the package " + numbered(n) + " for a test\n" },
	"distinct errors": func(n int) string {
		return "Error: test " + numbered(n) + " did not pass in the time that it was given\n"
	},
	"one line":       func(n int) string { return "word " + numbered(n) + " " },
	"no spaces":      func(int) string { return "xxxxxxxxxxxxxxxx" },
	"errors in JSON": func(n int) string { return frames["json"]("test " + numbered(n) + " did not pass") },
	"near misses": func(n int) string {
		return "Error: googleapi " + numbered(n) + strings.Repeat(" the network \"a\" quota label name operation service account (1) machine type", 40) + "\nsecond line\n"
	},
	"successes that outdate nothing": func(n int) string {
		if n < 2000 {
			return box("google_container_cluster.c"+numbered(n), []string{"", "Google GKE failed", "googleapi: Error "}[n%3]+numbered(n))
		}
		return "Destroy complete!\nApply complete!\nmake: *** failed\n"
	},
	"a conversation": func(n int) string {
		return "I see `a b " + numbered(n) + "` and \"c d e\"\n```\nError: " + numbered(n) + "\n```\n"
	},
	"colour codes":  func(int) string { return "[0m[[[1;" },
	"escaped lines": func(n int) string { return `\nError: ` + numbered(n) + `\n on a line 1\n` },
	"short lines":   func(int) string { return "ok 1\n" },
}

func filler(line func(int) string, size int) []byte {
	var b []byte
	for n := 0; len(b) < size; n++ {
		b = append(b, line(n)...)
	}
	return b
}

func TestAnErrorIsFoundAnywhereInALargeLog(t *testing.T) {
	for name, line := range bulk {
		if name == "successes that outdate nothing" {
			continue // Its own errors are as much Google's as the one that is looked for.
		}
		half := filler(line, 400<<10)
		result, _ := Log(bytes.NewReader(slices.Concat(half, []byte("Error: "+quota+" "), []byte(line(0)[len(line(0))-1:]), half)))
		if got := ids(result.Causes); !slices.Equal(got, []cause.ID{cause.QuotaSSD}) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func BenchmarkLog200MB(b *testing.B) {
	const part, parts = 4 << 20, 50
	for name, line := range bulk {
		b.Run(name, func(b *testing.B) {
			chunk := filler(line, part)
			b.SetBytes(part * parts)
			b.ReportAllocs()
			for b.Loop() {
				var readers []io.Reader
				for range parts {
					readers = append(readers, bytes.NewReader(chunk))
				}
				result, err := Log(io.MultiReader(append(readers, strings.NewReader("\n"+box(address, quota)))...))
				if err != nil || len(result.Causes) != 1 {
					b.Fatal(result, err)
				}
			}
		})
	}
}

// TestPublicReports holds the rules to real messages, bare and in every frame.
func TestPublicReports(t *testing.T) {
	for _, name := range []string{"reports.jsonl", "day-two.jsonl"} {
		t.Run(name, func(t *testing.T) { checkReports(t, testenv.Shared(t, "failures", name)) })
	}
}

func checkEveryFrame(t *testing.T, message string, want cause.ID) {
	// The reports' own boxes and snippets cannot be wrapped again.
	message = regexp.MustCompile(`(?s)\n[│ ]*(?:with|on) \S+(?:,| line).*|[│╷╵]|^Plan: [^\n]*|^\S+: (?:Still modifying|Modifying|Destruction)[^\n]*`).ReplaceAllString(message, "")
	for name, frame := range frames {
		if name == "cleanup after" && strings.Contains(message, ".delete)") {
			continue // A delete that failed is made good by one that works.
		}
		if got := ids(Text(frame(strings.TrimSpace(message)))); len(message) > 20 && (len(got) == 0 || got[0] != want) {
			t.Errorf("%s, as %s\n got %v, want %s", message, name, got, want)
		}
	}
}

func checkReports(t *testing.T, path string) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	total, first := 0, 0
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var report struct {
			Cause   cause.ID
			Message string
		}
		if err := json.Unmarshal(lines.Bytes(), &report); err != nil {
			t.Fatal(err)
		}
		if report.Message == "" {
			continue
		}
		got := ids(Text(report.Message))
		if total++; !slices.Contains(got, report.Cause) {
			t.Errorf("%s\n got %v, want %s", report.Message, got, report.Cause)
			continue
		}
		if got[0] == report.Cause {
			first++
		}
		checkEveryFrame(t, report.Message, got[0])
	}
	if t.Logf("%d of %d have their label first", first, total); first*100 < total*95 {
		t.Error("that is under 95%")
	}
}

func FuzzLog(f *testing.F) {
	for _, frame := range frames {
		if log := frame(quota); len(log) < 2000 {
			f.Add(log)
		}
	}
	for _, tell := range tellings {
		f.Add("I ran it.\n" + tell(busy))
	}
	f.Fuzz(func(t *testing.T, log string) {
		result, err := Log(strings.NewReader(log))
		if err != nil || result.Causes == nil {
			t.Fatal(result, err)
		}
		shown := strings.Join(result.Unexplained, "")
		for _, c := range result.Causes {
			if _, ok := cause.Lookup(c.Cause); !ok {
				t.Errorf("%q is not in the catalogue", c.Cause)
			}
			shown += c.Message + c.Fix + c.Evidence + c.Address
		}
		if strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("control characters in %q", shown)
		}
	})
}
