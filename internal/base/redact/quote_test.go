package redact

import (
	"slices"
	"strings"
	"testing"
)

func TestQuoteLeavesOutWhatIsNotKnownToBeSafe(t *testing.T) {
	named := []string{
		`db=%`, `db="%"`, `db = "%"`, `db = %`, `X='a %'`, `tool -k % next`, `tool --anything % next`, `tool --anything=% next`, `tool -x "a %"`,
		`the value "%" is wrong`, `["%", "other"]`, `{"db": "%"}`, `password % was refused`, `postgres://me:%@db/x`, `https://hooks.example/T0/%`,
		`-var db=%`, `["tool", "-k", "%"]`, `Get "https://storage.googleapis.com/b/o?signature=%": EOF`,
	}
	bare := []string{`refused % today`, `echo % | tool`, `-p%`}
	for _, secret := range []string{"swordfish", "Sunshine", "SECRET", "hunter2", "Zq7xK2mP", "correct-horse-staple", "p@ss=w0rd!", "31415926", "TOP_SECRET"} {
		for _, form := range slices.Concat(named, bare) {
			if got := Quote(strings.ReplaceAll(form, "%", secret)); strings.Contains(got, secret) {
				t.Errorf("%s shows %s", form, got)
			}
		}
	}
}

func TestQuoteLeavesOutAValueThatLooksSafe(t *testing.T) {
	for _, secret := range []string{"network", "4711", "10.1.2.3"} {
		if got := Quote("refused " + secret); !strings.Contains(got, secret) {
			t.Fatalf("%s does not look safe: %s", secret, got)
		}
		for _, form := range []string{`tool -k % next`, `password % was refused`, `pin % was refused`, `db => %`} {
			if got := Quote(strings.ReplaceAll(form, "%", secret)); strings.Contains(got, secret) {
				t.Errorf("%s shows %s", form, got)
			}
		}
	}
}

func TestQuoteKeepsAGoogleURLWithoutItsQuery(t *testing.T) {
	for _, address := range []string{
		"https://cloudkms.googleapis.com/v1/projects/shop/locations/us/keyRings",
		"https://container.googleapis.com/v1/projects/shop/locations/us-east1/clusters/main:setAddons",
	} {
		want := `Post "` + address + `?[redacted]": connection refused`
		if got := Quote(`Post "` + address + `?alt=json&keyRingId=main-keys": connection refused`); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestQuoteKeepsGooglesWords(t *testing.T) {
	for _, line := range []string{
		`Error: googleapi: Error 403: Insufficient regional quota to satisfy request: resource "N2D_CPUS": request requires '12.0', forbidden`,
		`ERROR: (gcloud.container.clusters.create) ResponseError: code=400, message=Network "shared-1" does not exist.`,
		`Not all instances running in IGM after 35m2.5s. Current errors: [GCE_STOCKOUT]: Instance 'gke-a-1' creation failed in us-east1-b`,
		`Required 'compute.subnetworks.use' permission for 'projects/host-1/regions/us-east1/subnetworks/s'`,
		`Node version "1.33.1-gke.1" doesn't suit e2-standard-4 or 10.0.0.0/28., badRequest`,
		`Get "http://localhost/api/v1/namespaces/x": dial tcp [::1]:80: connect: connection refused`,
		`Unfortunately 3 node(s) couldn't proceed, because a problem occurred while attempting to fulfill the requirements`,
		`rpc error: code = NotFound desc = Cluster not found`,
		`one of --zone or --region must be given for node_config.0.disk_type`,
	} {
		if got := Quote(line); got != line {
			t.Errorf("got  %s\nwant %s", got, line)
		}
	}
}
