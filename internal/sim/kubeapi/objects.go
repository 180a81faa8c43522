package kubeapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file turns a Cluster into the objects of each resource. Pods have a file of their own.

// maxPods is GKE's usual limit for a node.
const maxPods = 110

// Object returns the node as its kubelet registers it.
func (n Node) Object() map[string]any {
	o := n.object()
	metadata := fields{"name": o.name, "labels": o.labels}
	return fields{"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": o.spec, "status": o.status}
}

func (n Node) object() object {
	spec := fields{}
	if taints := n.allTaints(); len(taints) > 0 {
		spec["taints"] = taints
	}
	allocatable := n.Allocatable.quantities()
	allocatable["pods"] = fmt.Sprint(maxPods)
	return object{
		name:   n.Name,
		labels: n.allLabels(),
		spec:   spec,
		status: fields{
			"conditions":  []fields{condition("Ready", n.Ready, either(n.Ready, "KubeletReady", "KubeletNotReady"))},
			"nodeInfo":    fields{"kubeletVersion": "v" + n.Version},
			"capacity":    allocatable,
			"allocatable": allocatable,
		},
		cells: []string{either(n.Ready, "Ready", "NotReady"), "v" + n.Version},
	}
}

func (r Resources) quantities() fields {
	quantities := fields{"cpu": fmt.Sprintf("%dm", r.MilliCPU), "memory": fmt.Sprintf("%dMi", r.MemoryMiB)}
	if r.GPUs > 0 {
		quantities["nvidia.com/gpu"] = fmt.Sprint(r.GPUs)
	}
	return quantities
}

func (c *Cluster) nodes() []object {
	var objects []object
	for _, node := range c.Nodes {
		objects = append(objects, c.markedNode(node))
	}
	return objects
}

// markedNode returns a node with its cordon and annotations.
func (c *Cluster) markedNode(node Node) object {
	o := node.object()
	if annotations := c.State.Marks[node.Name].Annotations; len(annotations) > 0 {
		o.metadata = fields{"annotations": annotations}
	}
	if c.isCordoned(node, c.Now) {
		o.spec["unschedulable"] = true
		o.spec["taints"] = append(slices.Clone(node.allTaints()), Taint{Key: "node.kubernetes.io/unschedulable", Effect: "NoSchedule"})
		o.cells[0] += ",SchedulingDisabled"
	}
	return o
}

func (c *Cluster) namespaces() []object {
	names := map[string]bool{"default": true, "kube-system": true}
	for _, workload := range c.Workloads {
		names[workload.Namespace] = true
	}
	for _, app := range c.State.Apps {
		names[app.Namespace] = true
	}
	for _, context := range c.contexts() {
		names[context.namespace] = true
	}
	var objects []object
	for name := range maps.Keys(names) {
		objects = append(objects, c.namespace(name))
	}
	return objects
}

func (c *Cluster) namespace(name string) object {
	o := object{name: name, status: fields{"phase": "Active"}, cells: []string{"Active"}}
	if annotations := c.State.NamespaceAnnotations[name]; len(annotations) > 0 {
		o.metadata = fields{"annotations": annotations}
	}
	return o
}

// controllers returns the Deployments, StatefulSets or DaemonSets.
func (c *Cluster) controllers(kind string) []object {
	var objects []object
	for _, workload := range c.Workloads {
		if workload.Kind == kind {
			objects = append(objects, controller(kind, workload.Namespace, workload.Name, either(workload.Ready, 1, 0), 1))
		}
	}
	for _, app := range c.State.Apps {
		if app.Kind == kind {
			wanted := either(kind == DaemonSet, len(c.State.podsOf(app)), app.Replicas)
			objects = append(objects, controller(kind, app.Namespace, app.Name, c.State.Ready(app, c.Now), wanted))
		}
	}
	return objects
}

func controller(kind, namespace, name string, ready, wanted int) object {
	spec := fields{"replicas": wanted}
	status := fields{
		"observedGeneration": 1, "replicas": wanted, "updatedReplicas": wanted, "readyReplicas": ready, "availableReplicas": ready,
	}
	switch whole := ready >= wanted; kind {
	case Deployment:
		status["conditions"] = []fields{
			condition("Available", whole, either(whole, "MinimumReplicasAvailable", "MinimumReplicasUnavailable")),
			condition("Progressing", true, either(whole, "NewReplicaSetAvailable", "ReplicaSetUpdated")),
		}
	case StatefulSet:
		status["currentReplicas"] = wanted
	case DaemonSet:
		spec = fields{}
		status = fields{
			"observedGeneration": 1, "desiredNumberScheduled": wanted, "currentNumberScheduled": wanted,
			"updatedNumberScheduled": wanted, "numberReady": ready, "numberAvailable": ready,
		}
	}
	return object{namespace: namespace, name: name, spec: spec, status: status, cells: []string{fmt.Sprintf("%d/%d", ready, wanted)}}
}

func (c *Cluster) budgets() []object {
	var objects []object
	for _, app := range c.State.Apps {
		for _, budget := range app.Budgets {
			spec := fields{"selector": fields{"matchLabels": fields{"app": app.Name}}}
			if budget.MinAvailable > 0 {
				spec["minAvailable"] = budget.MinAvailable
			} else {
				spec["maxUnavailable"] = budget.MaxUnavailable
			}
			ready, desired := c.State.Ready(app, c.Now), budget.desired(app)
			allowed := max(ready-desired, 0)
			status := fields{
				"observedGeneration": 1, "expectedPods": app.Replicas,
				"currentHealthy": ready, "desiredHealthy": desired, "disruptionsAllowed": allowed,
			}
			cells := []string{fmt.Sprint(allowed)}
			objects = append(objects, object{namespace: app.Namespace, name: budget.Name, spec: spec, status: status, cells: cells})
		}
	}
	return objects
}

// diskNames returns the names of the claim and the volume of the pod NAMESPACE/POD.
func (c *Cluster) diskNames(pod string) (namespace, claim, volume string) {
	namespace, name, _ := strings.Cut(pod, "/")
	claim = "data-" + name
	return namespace, claim, "pvc-" + c.uid("PersistentVolumeClaim", namespace+"/"+claim)
}

func (c *Cluster) claims() []object {
	var objects []object
	for pod := range c.State.DiskZones {
		namespace, claim, volume := c.diskNames(pod)
		objects = append(objects, object{namespace: namespace, name: claim, spec: fields{"volumeName": volume}, status: fields{"phase": "Bound"}})
	}
	return objects
}

func (c *Cluster) volumes() []object {
	var objects []object
	for pod, zone := range c.State.DiskZones {
		namespace, claim, volume := c.diskNames(pod)
		inZone := fields{"key": "topology.gke.io/zone", "operator": "In", "values": []string{zone}}
		spec := fields{
			"claimRef":     fields{"namespace": namespace, "name": claim},
			"csi":          fields{"driver": "pd.csi.storage.gke.io", "volumeHandle": "projects/UNSPECIFIED/zones/" + zone + "/disks/" + volume},
			"nodeAffinity": fields{"required": fields{"nodeSelectorTerms": []fields{{"matchExpressions": []fields{inZone}}}}},
		}
		objects = append(objects, object{name: volume, spec: spec, status: fields{"phase": "Bound"}})
	}
	return objects
}

func (c *Cluster) contexts() []object {
	if c.ConfigConnector == "" {
		return nil
	}
	return []object{{
		namespace: "config-control",
		name:      "configconnectorcontext.core.cnrm.cloud.google.com",
		spec:      fields{"googleServiceAccount": c.ConfigConnector},
		status:    fields{"healthy": true},
	}}
}
