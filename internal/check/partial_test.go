package check_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// behind serves a simulated cloud, but for the requests that front answers, which it reports.
func behind(t *testing.T, front func(http.ResponseWriter, *http.Request, *sim.Cloud) bool, setups ...setup) *testenv.Env {
	cloud := newCloud(t, sim.Options{}, setups...)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !front(w, r, cloud) {
			cloud.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	e := testenv.Offline(t)
	e.Set(sim.Environ(server.URL, testenv.Speed)...)
	return e
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":{"code":%d,"message":%q}}`, status, message)
}

// partial serves only the paths that match, and words every 404 in its own way.
func partial(t *testing.T, served string, words func(path string) string, setups ...setup) *testenv.Env {
	pattern := regexp.MustCompile(served)
	return behind(t, func(w http.ResponseWriter, r *http.Request, cloud *sim.Cloud) bool {
		reply := httptest.NewRecorder()
		if reply.Code = http.StatusNotFound; pattern.MatchString(r.URL.Path) {
			cloud.ServeHTTP(reply, r)
		}
		if reply.Code == http.StatusNotFound || reply.Code == http.StatusBadRequest {
			refuse(w, http.StatusNotFound, words(r.URL.Path))
			return true
		}
		w.WriteHeader(reply.Code)
		fmt.Fprint(w, reply.Body)
		return true
	}, setups...)
}

// fewReads has no list of regions, machine types, networks or subnets, and no read of a network.
const fewReads = `^/(container|cloudresourcemanager|serviceusage|cloudbilling|iam)/|/(regions|machineTypes|acceleratorTypes|regions/[^/]+/subnetworks)/[^/]+$|/global/routes$`

func terse(string) string { return "not found" }

func asGoogle(path string) string {
	return "The resource '" + path[max(strings.Index(path, "projects/"), 0):] + "' was not found"
}

func TestATerse404CountsWhereAnotherReadBearsItOut(t *testing.T) {
	t.Parallel()
	noNetwork := edit(func(p *sim.Project) { clear(p.Networks) })
	deleted := edit(func(p *sim.Project) {
		delete(p.Accounts, p.DefaultAccount())
		p.Bindings.Revoke("roles/editor", "serviceAccount:"+p.DefaultAccount())
		p.Bindings.Grant("roles/editor", "deleted:serviceAccount:"+p.DefaultAccount()+"?uid=1")
	})
	sparse := fault(sim.DropFields("zones", "network").On("regions.get", "subnetworks.get"))
	for name, c := range map[string]situation{
		"no network at all":     {cause: cause.NetworkMissing, files: cluster(""), cloud: with(noNetwork)},
		"a network":             {cause: cause.NetworkMissing, files: cluster(`network = "nope"`)},
		"a subnet":              {cause: cause.NetworkMissing, files: cluster(`network = "vpc"; subnetwork = "nope"`), cloud: with(vpc(roomy))},
		"a region":              {cause: cause.LocationUnknown, files: cluster(`location = "europe-wset1"`)},
		"a machine":             {cause: cause.MachineTypeUnknown, files: cluster(`node_config { machine_type = "e2-standrd-4" }`)},
		"a machine, any zone":   {cause: cause.MachineTypeUnknown, files: regional(`node_config { machine_type = "e2-standrd-4" }`), cloud: with(sparse)},
		"a GPU":                 {cause: cause.HardwareNotInZone, files: cluster(`node_config { machine_type = "n1-standard-4"; guest_accelerator { type = "nvidia-none"; count = 1 } }`)},
		"an account":            {cause: cause.DefaultSAMissing, files: cluster(asNodeAccount)},
		"the default account":   {cause: cause.DefaultSAMissing, files: cluster(""), cloud: with(deleted)},
		"the subnet's own part": {cause: cause.CIDRConflict, files: cluster(inVPC + `; ip_allocation_policy { cluster_ipv4_cidr_block = "10.0.0.0/16" }`), cloud: with(vpc(roomy), sparse)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if report := run(t, partial(t, fewReads, terse, c.cloud...), c.files); len(report.Findings) != 1 || !slices.Equal(causes(report, check.Error), []cause.ID{c.cause}) {
				t.Errorf("want only the error %s; got %+v", c.cause, report)
			}
		})
	}
}

func TestAnEndpointThatServesLittleRaisesNothingOnASoundFolder(t *testing.T) {
	t.Parallel()
	echo := func(path string) string { return path + " not found" }
	for _, served := range []string{fewReads, `^/container/.*/(clusters|serverConfig)$`} {
		for _, words := range []func(string) string{terse, echo, asGoogle} {
			e := partial(t, served, words, richCloud()...)
			for _, files := range []string{cluster(""), rich()} {
				if report := run(t, e, files); len(report.Findings) > 0 {
					t.Errorf("%s, with %q: %+v", served, words("/x"), report.Findings)
				}
			}
		}
	}
}

func TestKeys(t *testing.T) {
	t.Parallel()
	const key = "projects/demo-project/locations/us-central1/keyRings/r/cryptoKeys/k"
	secrets, disks := cluster(`database_encryption { state = "ENCRYPTED"; key_name = "`+key+`" }`), cluster(`node_config { boot_disk_kms_key = "`+key+`" }`)
	diskAgent := strings.Replace(gkeAgent(), "container-engine-robot", "compute-system", 1)
	for name, c := range map[string]struct {
		files, state, onKey, onRing string
		want                        check.Severity
	}{
		"granted on the key":  {secrets, "ENABLED", gkeAgent(), "", ""},
		"granted on the ring": {secrets, "ENABLED", "", gkeAgent(), ""},
		"not granted":         {secrets, "ENABLED", diskAgent, "", check.Warning},
		"granted in the run":  {secrets + `resource "google_kms_crypto_key_iam_member" "g" { role = "roles/cloudkms.cryptoKeyEncrypterDecrypter"; member = "` + gkeAgent() + `" }`, "ENABLED", "", "", ""},
		"disks":               {disks, "ENABLED", diskAgent, "", ""},
		"disks, GKE's agent":  {disks, "ENABLED", gkeAgent(), "", check.Warning},
		"disabled":            {secrets, "DISABLED", gkeAgent(), "", check.Error},
		"missing":             {disks, "", "", "", check.Error},
		"made in the run":     {disks + `resource "google_kms_crypto_key" "k" { name = "k" }`, "", "", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := behind(t, func(w http.ResponseWriter, r *http.Request, _ *sim.Cloud) bool {
				const policy = `{"bindings":[{"role":"roles/cloudkms.cryptoKeyEncrypterDecrypter","members":[%q]}]}`
				switch path, isKMS := strings.CutPrefix(r.URL.Path, "/cloudkms/v1/"); {
				case !isKMS:
					return false
				case c.state == "":
					refuse(w, http.StatusNotFound, "CryptoKey "+key+" not found.")
				case path == key:
					fmt.Fprintf(w, `{"primary":{"state":%q}}`, c.state)
				case path == key+":getIamPolicy":
					fmt.Fprintf(w, policy, c.onKey)
				default:
					fmt.Fprintf(w, policy, c.onRing)
				}
				return true
			})
			report := run(t, e, c.files)
			found := of(report, cause.KMSPermission)
			if len(found) != len(report.Findings) || unchecked(report, cause.KMSPermission, "") || severityOf(found) != c.want || len(found) > 1 {
				t.Errorf("want %q; got %+v", c.want, report)
			}
		})
	}
}

func TestAFixedTokenThatIsAboutToExpire(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		token, left string
		warns       bool
	}{{"ya29.secret", `"300"`, true}, {"ya29.secret", "3500", false}, {"not-googles", "300", false}} {
		e := behind(t, func(w http.ResponseWriter, r *http.Request, _ *sim.Cloud) bool {
			asked := r.RequestURI == "/oauth2/tokeninfo" && r.Header.Get("Authorization") == "Bearer "+c.token
			if asked {
				fmt.Fprintf(w, `{"expires_in":%s}`, c.left)
			}
			return asked
		})
		e.Set("GOOGLE_OAUTH_ACCESS_TOKEN=" + c.token)
		report := run(t, e, cluster(""))
		found := of(report, cause.CredentialsRejected)
		if report.Failed() || len(report.Unchecked) > 0 || c.warns != (len(found) == 1) || (c.warns && !strings.Contains(found[0].Message, "5 minutes")) {
			t.Errorf("%+v: %+v", c, report)
		}
	}
}

func TestAutopilotConflictsAreSaidOnceWhereTheyAreWritten(t *testing.T) {
	t.Parallel()
	e := testenv.Offline(t)
	if found := run(t, e, autopilot(`network_policy { enabled = true }`), "--offline").Findings; len(found) != 1 || found[0].Cause != cause.AutopilotIncompatible || found[0].Line != 5 {
		t.Errorf("%+v", found)
	}
	const planned = `"name":"c","location":"us-central1","enable_autopilot":true,"enable_shielded_nodes":true,"network_policy":[{"enabled":%t}]`
	for _, on := range []bool{true, false} {
		if report := run(t, e, plan(change(clusterAddress, "create", "", fmt.Sprintf(planned, on))), "--offline"); report.Failed() != on {
			t.Errorf("%t: %+v", on, report.Findings)
		}
	}
}
