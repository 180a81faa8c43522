package gcp

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"slipway/internal/base/httplog"
)

// customEndpoints gives, for each service of ours that the provider lets users
// move, the default URL that its custom endpoint stands for.
var customEndpoints = map[string]string{
	"container":        "container/v1/",
	"compute":          "compute/compute/v1/",
	"resource_manager": "cloudresourcemanager/v1/",
	"service_usage":    "serviceusage/v1/",
	"cloud_billing":    "cloudbilling/v1/",
	"org_policy":       "orgpolicy/v2/",
	"iam_beta":         "iam/v1/",
	"iam_credentials":  "iamcredentials/v1/",
	"kms":              "cloudkms/v1/",
	"storage":          "storage/storage/v1/",
}

// router sends a request for a Google host to where the user wants it. It is
// the last step before the network, and lets nothing else through.
type router struct {
	base string
	// moved maps "SERVICE/VERSION/" to the URL that replaces it.
	moved map[string]string
	next  http.RoundTripper
	log   *httplog.Log
}

func newRouter(base string, custom map[string]string, next http.RoundTripper, log *httplog.Log) (*router, error) {
	r := &router{base: strings.TrimSuffix(base, "/"), moved: map[string]string{}, next: next, log: log}
	if base != "" {
		return r, checkEndpoint("SLIPWAY_ENDPOINT", base)
	}
	for service, endpoint := range custom {
		prefix, used := customEndpoints[service]
		if !used || endpoint == "" {
			continue
		}
		if err := checkEndpoint(service+"_custom_endpoint", endpoint); err != nil {
			return nil, err
		}
		r.moved[prefix] = strings.TrimSuffix(endpoint, "/") + "/"
		if service == "storage" {
			// Uploads have a path of their own on the same host.
			r.moved["storage/upload/storage/v1/"] = strings.TrimSuffix(r.moved[prefix], "storage/v1/") + "upload/storage/v1/"
		}
	}
	return r, nil
}

func checkEndpoint(setting, endpoint string) error {
	u, err := url.Parse(endpoint)
	switch {
	case err != nil, u.Host == "", u.Scheme != "https" && u.Scheme != "http":
		return fmt.Errorf("%s is not an https:// URL", setting)
	case u.Scheme == "http" && !IsLoopback(endpoint):
		return fmt.Errorf("%s is %s, which would send credentials in clear: plain HTTP is allowed only on loopback, so use https://",
			setting, u.Redacted())
	}
	return nil
}

// IsLoopback reports whether the URL names this machine.
func IsLoopback(endpoint string) bool {
	u, err := url.Parse(endpoint)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname()) // A name gives the zero address, which is not loopback.
	return u.Hostname() == "localhost" || address.IsLoopback()
}

// serviceOf returns S for a request to https://S.googleapis.com, or "".
func serviceOf(req *http.Request) string {
	if service, google := strings.CutSuffix(req.URL.Host, ".googleapis.com"); google && req.URL.Scheme == "https" {
		return service
	}
	return ""
}

func (r *router) RoundTrip(req *http.Request) (*http.Response, error) {
	service := serviceOf(req)
	if service == "" {
		return nil, permanent{fmt.Errorf("refusing to send credentials to %s, which is not a Google API", req.URL.Host)}
	}
	if target := r.target(service + req.URL.RequestURI()); target != "" {
		u, err := url.Parse(target)
		if err != nil {
			return nil, permanent{err}
		}
		req = req.Clone(req.Context())
		req.URL, req.Host = u, ""
	}
	return r.log.Wrap(r.next, logDetail(service)).RoundTrip(req)
}

// target returns the URL that the user wants in place of "SERVICE/PATH", or "".
func (r *router) target(path string) string {
	if r.base != "" {
		return r.base + "/" + path
	}
	for prefix, endpoint := range r.moved {
		if rest, found := strings.CutPrefix(path, prefix); found {
			return endpoint + rest
		}
	}
	return ""
}

// logDetail keeps out of the log the bodies that carry tokens or a user's files.
func logDetail(service string) httplog.Detail {
	switch service {
	case "oauth2", "sts", "iamcredentials", "storage":
		return httplog.WithoutBodies
	}
	return httplog.WithBodies
}

// tokenExchange routes the requests of Google's auth library. Those for other
// hosts are the ones that the user's credentials file itself names.
type tokenExchange struct{ *router }

func (t tokenExchange) RoundTrip(req *http.Request) (*http.Response, error) {
	if serviceOf(req) != "" {
		return t.router.RoundTrip(req)
	}
	return t.log.Wrap(t.next, httplog.WithoutBodies).RoundTrip(req)
}
