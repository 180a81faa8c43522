package kubeapi

import (
	"encoding/json"
	"net/http"
	"slices"
)

const accessReviewPath = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"

// write carries out the few writes that a drain needs.
func (c *Cluster) write(r request) reply {
	aboutPod := r.resource.kind == podResource.kind
	switch {
	case r.Method == http.MethodPost && r.URL.Path == accessReviewPath:
		review := fields{"kind": "SelfSubjectAccessReview", "apiVersion": "authorization.k8s.io/v1", "status": fields{"allowed": true}}
		return reply{code: http.StatusCreated, body: review}
	case r.Method == http.MethodPatch && r.resource.kind == nodeResource.kind:
		return c.patchNode(r)
	case r.Method == http.MethodPatch && r.resource.plural == "namespaces":
		return c.annotateNamespace(r)
	case r.Method == http.MethodPost && aboutPod && r.subresource == "eviction":
		return c.evict(r)
	case r.Method == http.MethodDelete && aboutPod:
		return c.deletePod(r)
	}
	return failure(http.StatusMethodNotAllowed,
		"a simulated cluster only lets nodes be cordoned, nodes and namespaces be annotated, and pods be evicted or deleted")
}

// mergePatch is the part of a merge patch that is simulated. A null removes what it names.
type mergePatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable json.RawMessage `json:"unschedulable"`
	} `json:"spec"`
}

func (c *Cluster) patchNode(r request) reply {
	node := c.node(r.name)
	if node == nil {
		return notFound(r)
	}
	var patch mergePatch
	if err := json.Unmarshal(r.body, &patch); err != nil {
		return failure(http.StatusBadRequest, err.Error())
	}
	current := c.render(nodeResource, c.markedNode(*node))["metadata"].(fields)["resourceVersion"]
	if expected := patch.Metadata.ResourceVersion; expected != "" && expected != current {
		return failure(http.StatusConflict, "the object has been modified; please apply your changes to the latest version and try again")
	}

	marks := c.State.Marks[node.Name]
	if patch.Spec.Unschedulable != nil {
		marks.Cordoned = string(patch.Spec.Unschedulable) == "true"
	}
	marks.Annotations = merged(marks.Annotations, patch.Metadata.Annotations)
	c.State.Marks = with(c.State.Marks, node.Name, marks)
	if !marks.Cordoned && len(marks.Annotations) == 0 {
		delete(c.State.Marks, node.Name)
	}
	c.reconcile(c.Now)
	return success(c.render(nodeResource, c.markedNode(*node)))
}

func (c *Cluster) annotateNamespace(r request) reply {
	var patch mergePatch
	if err := json.Unmarshal(r.body, &patch); err != nil {
		return failure(http.StatusBadRequest, err.Error())
	}
	if !slices.ContainsFunc(c.namespaces(), func(o object) bool { return o.name == r.name }) {
		return notFound(r)
	}
	annotations := merged(c.State.NamespaceAnnotations[r.name], patch.Metadata.Annotations)
	c.State.NamespaceAnnotations = with(c.State.NamespaceAnnotations, r.name, annotations)
	return success(c.render(r.resource, c.namespace(r.name)))
}

// merged applies a merge patch to annotations, which may be nil.
func merged(annotations map[string]string, patch map[string]*string) map[string]string {
	for key, value := range patch {
		if value == nil {
			delete(annotations, key)
		} else {
			annotations = with(annotations, key, *value)
		}
	}
	return annotations
}

// pod returns the app's pod that a request names, or nil.
func (c *Cluster) pod(r request) *Pod {
	i := slices.IndexFunc(c.State.Pods, func(pod *Pod) bool { return pod.Name == r.name && c.State.app(pod.App).Namespace == r.namespace })
	if i < 0 {
		return nil
	}
	return c.State.Pods[i]
}

type eviction struct {
	DeleteOptions struct {
		DryRun        []string `json:"dryRun"`
		Preconditions struct {
			UID string `json:"uid"`
		} `json:"preconditions"`
	} `json:"deleteOptions"`
}

func (c *Cluster) evict(r request) reply {
	var asked eviction
	if err := json.Unmarshal(r.body, &asked); err != nil {
		return failure(http.StatusBadRequest, err.Error())
	}
	pod, uid := c.pod(r), asked.DeleteOptions.Preconditions.UID
	switch {
	case pod == nil:
		return notFound(r)
	case uid != "" && uid != c.podUID(pod):
		return failure(http.StatusConflict, "Precondition failed: the UID in the precondition is not that of the pod")
	case len(c.State.app(pod.App).Budgets) > 1:
		return failure(http.StatusInternalServerError,
			"This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.")
	case !c.State.budgetAllows(pod, c.Now):
		refusal := failure(http.StatusTooManyRequests, "Cannot evict pod as it would violate the pod's disruption budget.")
		refusal.body["details"] = fields{"causes": []fields{{"reason": "DisruptionBudget"}}}
		return refusal
	}
	if len(asked.DeleteOptions.DryRun) == 0 && !r.URL.Query().Has("dryRun") {
		c.terminate(pod)
	}
	return reply{code: http.StatusCreated, body: fields{"kind": "Status", "apiVersion": "v1", "status": "Success", "code": http.StatusCreated}}
}

func (c *Cluster) deletePod(r request) reply {
	pod := c.pod(r)
	if pod == nil {
		return notFound(r)
	}
	c.terminate(pod)
	return success(c.render(podResource, c.appPod(pod)))
}

// terminate starts a pod's graceful shutdown, and lets its controller replace it.
func (c *Cluster) terminate(pod *Pod) {
	goneAt := c.Now.Add(c.wall(stopTime))
	c.State.stop(pod, c.Now, goneAt)
	c.reconcile(c.Now)
}
