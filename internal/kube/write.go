package kube

import (
	"context"
	"encoding/json"
	"net/http"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// jsonObject is the body of a request.
type jsonObject = map[string]any

// NodePatch is a change to one node.
type NodePatch struct {
	// Cordoned is nil to leave the cordon as it is.
	Cordoned *bool
	// Annotations are set, or with a nil value removed.
	Annotations map[string]*string
}

// PatchNode changes a node. It fails with status 409 if the node is no longer at resourceVersion.
func (c *Client) PatchNode(ctx context.Context, name, resourceVersion string, patch NodePatch) error {
	metadata := jsonObject{}
	if resourceVersion != "" {
		metadata["resourceVersion"] = resourceVersion
	}
	if len(patch.Annotations) > 0 {
		metadata["annotations"] = patch.Annotations
	}
	body := jsonObject{"metadata": metadata}
	if patch.Cordoned != nil {
		body["spec"] = jsonObject{"unschedulable": *patch.Cordoned}
	}
	request := c.request(http.MethodPatch, Query{Resource: Nodes}).Name(name)
	_, err := c.write(ctx, request, string(types.MergePatchType), body)
	return err
}

// Evict asks the Eviction API to let a pod go. The UID spares a later pod of
// the same name, such as a StatefulSet makes: that gives status 409.
func (c *Client) Evict(ctx context.Context, namespace, name, uid string) error {
	body := jsonObject{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": jsonObject{"namespace": namespace, "name": name}}
	if uid != "" {
		body["deleteOptions"] = jsonObject{"preconditions": jsonObject{"uid": uid}}
	}
	request := c.request(http.MethodPost, Query{Resource: Pods, Namespace: namespace}).Name(name).SubResource("eviction")
	_, err := c.write(ctx, request, "application/json", body)
	return err
}

// Right is something that one may do to a resource of the core group, in every namespace.
type Right struct {
	Verb        string `json:"verb"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource,omitempty"`
}

var accessReviews = Resource{Group: "authorization.k8s.io", Version: "v1", Resource: "selfsubjectaccessreviews"}

// Denies reports whether the cluster says that we lack a right. A cluster that
// does not answer the question denies nothing. Asking changes nothing.
func (c *Client) Denies(ctx context.Context, right Right) bool {
	question := jsonObject{
		"apiVersion": accessReviews.GroupVersion().String(), "kind": "SelfSubjectAccessReview",
		"spec": jsonObject{"resourceAttributes": right},
	}
	reply, err := c.write(ctx, c.request(http.MethodPost, Query{Resource: accessReviews}), "application/json", question)
	var review struct {
		Status struct {
			Allowed *bool `json:"allowed"`
		} `json:"status"`
	}
	if err != nil || json.Unmarshal(reply, &review) != nil {
		return false
	}
	return review.Status.Allowed != nil && !*review.Status.Allowed
}

func (c *Client) write(ctx context.Context, request *rest.Request, contentType string, body jsonObject) ([]byte, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	reply, err := send(ctx, request.SetHeader("Content-Type", contentType).Body(encoded))
	return reply, c.failure(ctx, err)
}
