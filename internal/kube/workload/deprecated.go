package workload

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"slipway/internal/kube"
)

// DeprecatedAPI is a deprecated version of a resource that some client has
// called since the API server last started.
type DeprecatedAPI struct {
	Group, Version, Resource string
	// RemovedIn is the minor version that no longer serves it, such as "1.32".
	// It is "" if no removal is planned.
	RemovedIn string
}

// String returns a name such as "flowcontrol.apiserver.k8s.io/v1beta3 flowschemas".
func (a DeprecatedAPI) String() string { return path.Join(a.Group, a.Version) + " " + a.Resource }

var (
	deprecatedSample = regexp.MustCompile(`(?m)apiserver_requested_deprecated_apis\{(.*)\} +1(\.0*)?(\s|$)`)
	sampleLabel      = regexp.MustCompile(`(\w+)="([^"]*)"`)
)

func readDeprecatedAPIs(ctx context.Context, client *kube.Client) ([]DeprecatedAPI, error) {
	metrics, err := client.Text(ctx, "/metrics")
	return deprecatedAPIsIn(metrics), err
}

// deprecatedAPIsIn picks one metric out of the several megabytes that the API
// server publishes.
func deprecatedAPIsIn(metrics []byte) []DeprecatedAPI {
	var apis []DeprecatedAPI
	for _, sample := range deprecatedSample.FindAllSubmatch(metrics, -1) {
		label := map[string]string{}
		for _, pair := range sampleLabel.FindAllStringSubmatch(string(sample[1]), -1) {
			label[pair[1]] = pair[2]
		}
		apis = append(apis, DeprecatedAPI{label["group"], label["version"], label["resource"], label["removed_release"]})
	}
	// A resource has one sample for each of its subresources.
	slices.SortFunc(apis, func(a, b DeprecatedAPI) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(apis)
}
