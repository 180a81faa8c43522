package kube

import (
	"cmp"
	"context"
	"net/http"

	"slipway/internal/base/text"
)

var configConnectorContexts = Resource{Group: "core.cnrm.cloud.google.com", Version: "v1beta1", Resource: "configconnectorcontexts"}

type configConnectorContext struct {
	Spec struct {
		GoogleServiceAccount string `json:"googleServiceAccount"`
	} `json:"spec"`
}

// ConfigConnectorIdentity returns the Google service account that Config
// Connector acts as in a namespace, or "" if it has none yet.
func (c *Client) ConfigConnectorIdentity(ctx context.Context, namespace string) (account string, err error) {
	err = Each(ctx, c, Query{Resource: configConnectorContexts, Namespace: namespace}, func(found *configConnectorContext) {
		account = cmp.Or(account, found.Spec.GoogleServiceAccount)
	})
	if StatusCode(err) == http.StatusNotFound {
		return "", nil
	}
	return text.Line(account), err
}
