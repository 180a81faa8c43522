package kube

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/types"
)

var namespaces = Resource{Version: "v1", Resource: "namespaces"}

// annotated is any object, of which only the annotations are wanted.
type annotated struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
}

// NamespaceAnnotations returns the annotations of a namespace. It needs the right to list them.
func (c *Client) NamespaceAnnotations(ctx context.Context, name string) (annotations map[string]string, err error) {
	err = Each(ctx, c, Query{Resource: namespaces, Fields: "metadata.name=" + name}, func(namespace *annotated) {
		annotations = namespace.Metadata.Annotations
	})
	return annotations, err
}

// AnnotateNamespace sets an annotation of a namespace, or with a nil value removes it.
func (c *Client) AnnotateNamespace(ctx context.Context, name, key string, value *string) error {
	body := jsonObject{"metadata": jsonObject{"annotations": map[string]*string{key: value}}}
	request := c.request(http.MethodPatch, Query{Resource: namespaces}).Name(name)
	_, err := c.write(ctx, request, string(types.MergePatchType), body)
	return err
}
