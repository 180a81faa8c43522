//go:build peers

package controlplane

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"slipway/internal/sim"
)

// The harness has a client of its own, so that it shares no mistake with slipway's.

// Do makes a request as the administrator. body and reply are JSON values, and
// may be nil. A PATCH is a merge patch.
func (p *Plane) Do(method, path string, body, reply any) error {
	response, err := p.send(context.Background(), method, path, body)
	if err != nil {
		return err
	}
	defer response.Close()
	if reply == nil {
		_, err = io.Copy(io.Discard, response)
		return err
	}
	return json.NewDecoder(response).Decode(reply)
}

func (p *Plane) send(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, "https://"+p.Address+path, &encoded)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+sim.Token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		message, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, message)
	}
	return response.Body, nil
}

// Apply creates the objects of a YAML manifest, and the namespaces that they
// name. When t ends it deletes them, with every pod in those namespaces.
func (p *Plane) Apply(t testing.TB, manifest string) {
	t.Helper()
	var created, namespaces []string
	t.Cleanup(func() { p.remove(created, namespaces) })
	for document := range strings.SplitSeq(manifest, "\n---") {
		var object unstructured.Unstructured
		must(t, yaml.Unmarshal([]byte(document), &object.Object))
		if object.Object == nil {
			continue
		}
		if namespace := object.GetNamespace(); namespace != "" && !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
			// It may be there from an earlier test. Any other fault shows in the next request.
			_ = p.Do(http.MethodPost, "/api/v1/namespaces", map[string]any{"metadata": map[string]any{"name": namespace}}, nil)
		}
		must(t, p.Do(http.MethodPost, collectionOf(object), object.Object, nil))
		created = append(created, collectionOf(object)+"/"+object.GetName())
	}
}

// remove deletes objects and what their controllers made, since no garbage collector runs.
func (p *Plane) remove(objects, namespaces []string) {
	for _, namespace := range namespaces {
		objects = append(objects, "/apis/apps/v1/namespaces/"+namespace+"/replicasets", "/api/v1/namespaces/"+namespace+"/pods")
	}
	for _, object := range objects {
		// The test may have deleted it, or the plane may have stopped.
		_ = p.Do(http.MethodDelete, object+"?gracePeriodSeconds=0&propagationPolicy=Background", nil, nil)
	}
}

func collectionOf(object unstructured.Unstructured) string {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	root := path.Join("/apis", resource.Group, resource.Version)
	if resource.Group == "" {
		root = "/api/v1"
	}
	if object.GetNamespace() != "" {
		root += "/namespaces/" + object.GetNamespace()
	}
	return root + "/" + resource.Resource
}
