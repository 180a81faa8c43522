package kubeapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fields is a JSON object.
type fields = map[string]any

// object is one item of a resource.
type object struct {
	namespace, name string
	labels          map[string]string
	// metadata holds what goes beside the name and labels.
	metadata     fields
	spec, status fields
	// verbatim is the whole of an object from Extras.
	verbatim fields
	// cells are its row in kubectl's table, after the name.
	cells []string
}

func (o object) key() string { return o.namespace + "/" + o.name }

// resource is one kind of object that the API serves.
type resource struct {
	groupVersion, kind, plural, short string
	namespaced                        bool
	columns                           []string
	// simulated lists its objects. It is nil if they all come from Extras.
	simulated func(*Cluster) []object
}

var (
	nodeResource = resource{"v1", "Node", "nodes", "no", false, []string{"Status", "Version"}, (*Cluster).nodes}
	podResource  = resource{"v1", "Pod", "pods", "po", true, []string{"Ready", "Status", "Node"}, (*Cluster).pods}
)

// resources returns all that is served, with each group's resources together.
func resources() []resource {
	const admission = "admissionregistration.k8s.io/v1"
	controllers := func(kind, short string) resource {
		list := func(c *Cluster) []object { return c.controllers(kind) }
		return resource{"apps/v1", kind, strings.ToLower(kind) + "s", short, true, []string{"Ready"}, list}
	}
	return []resource{
		nodeResource,
		podResource,
		{"v1", "Namespace", "namespaces", "ns", false, []string{"Status"}, (*Cluster).namespaces},
		{"v1", "PersistentVolume", "persistentvolumes", "pv", false, nil, (*Cluster).volumes},
		{"v1", "PersistentVolumeClaim", "persistentvolumeclaims", "pvc", true, nil, (*Cluster).claims},
		{"v1", "Service", "services", "svc", true, nil, nil},
		{"v1", "ConfigMap", "configmaps", "cm", true, nil, nil},
		controllers(Deployment, "deploy"),
		controllers(StatefulSet, "sts"),
		controllers(DaemonSet, "ds"),
		{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", "pdb", true, []string{"Allowed disruptions"}, (*Cluster).budgets},
		{"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", "netpol", true, nil, nil},
		{"discovery.k8s.io/v1", "EndpointSlice", "endpointslices", "", true, nil, nil},
		{admission, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", "", false, nil, nil},
		{admission, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", "", false, nil, nil},
		{"core.cnrm.cloud.google.com/v1beta1", "ConfigConnectorContext", "configconnectorcontexts", "ccc", true, nil, (*Cluster).contexts},
	}
}

// root returns the path under which the resource's group is served.
func (res resource) root() string {
	return either(res.groupVersion == "v1", "/api/", "/apis/") + res.groupVersion
}

// objects returns every object of a resource, ordered by namespace and name.
func (c *Cluster) objects(res resource) []object {
	byKey := map[string]object{}
	if res.simulated != nil {
		for _, o := range res.simulated(c) {
			byKey[o.key()] = o
		}
	}
	for _, whole := range c.Extras.Objects {
		if extra := (unstructured.Unstructured{Object: whole}); extra.GetKind() == res.kind {
			o := object{namespace: extra.GetNamespace(), name: extra.GetName(), labels: extra.GetLabels(), verbatim: whole}
			o.cells = make([]string, len(res.columns))
			byKey[o.key()] = o
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b object) int { return cmp.Compare(a.key(), b.key()) })
}

// render returns an object as the API shows it.
func (c *Cluster) render(res resource, o object) fields {
	if o.verbatim != nil {
		return o.verbatim
	}
	metadata := fields{"name": o.name, "uid": c.uid(res.kind, o.key()), "generation": 1, "creationTimestamp": timestamp(c.Created)}
	maps.Copy(metadata, o.metadata)
	if o.namespace != "" {
		metadata["namespace"] = o.namespace
	}
	if o.labels != nil {
		metadata["labels"] = o.labels
	}
	whole := fields{
		"kind": res.kind, "apiVersion": res.groupVersion, "metadata": metadata,
		"spec": either(o.spec != nil, o.spec, fields{}), "status": o.status,
	}
	metadata["resourceVersion"] = versionOf(whole)
	return whole
}

func (c *Cluster) renderAll(res resource, objects []object) []fields {
	items := make([]fields, len(objects))
	for i, o := range objects {
		items[i] = c.render(res, o)
	}
	return items
}

// uid returns the UID of the cluster's object of a kind and identity.
func (c *Cluster) uid(kind, identity string) string {
	return uuid.NewSHA1(uuid.Nil, []byte(c.ID+"/"+kind+"/"+identity)).String()
}

// versionOf returns a resource version that follows from the content, so that
// it changes when the content does and needs no keeping.
func versionOf(content any) string {
	hash := fnv.New64a()
	_ = json.NewEncoder(hash).Encode(content) // The content is plain data, and a hash takes every write.
	return fmt.Sprint(hash.Sum64())
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func condition(kind string, holds bool, reason string) fields {
	return fields{"type": kind, "status": either(holds, "True", "False"), "reason": reason}
}
