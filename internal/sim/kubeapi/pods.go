package kubeapi

import (
	"fmt"
	"slices"
)

func (c *Cluster) pods() []object {
	objects := c.systemPods()
	for _, pod := range c.State.Pods {
		objects = append(objects, c.appPod(pod))
	}
	return objects
}

// systemPods returns the one pod of each of GKE's own workloads.
func (c *Cluster) systemPods() []object {
	unschedulable := condition("PodScheduled", false, "Unschedulable")
	if i := slices.IndexFunc(c.Nodes, func(n Node) bool { return n.Taint != "" }); i >= 0 {
		const message = "0/%d nodes are available: 1 node(s) had untolerated taint {%s: true}."
		unschedulable["message"] = fmt.Sprintf(message, len(c.Nodes), c.Nodes[i].Taint)
	}
	var objects []object
	for _, w := range c.Workloads {
		phase := either(w.Ready, "Running", "Pending")
		objects = append(objects, object{
			namespace: w.Namespace,
			name:      w.Name + "-0",
			status:    fields{"phase": phase, "conditions": []fields{either(w.Ready, condition("Ready", true, ""), unschedulable)}},
			cells:     []string{either(w.Ready, "1/1", "0/1"), phase, ""},
		})
	}
	return objects
}

func (c *Cluster) podUID(pod *Pod) string { return c.uid("Pod", fmt.Sprint(pod.Serial)) }

func (c *Cluster) appPod(pod *Pod) object {
	app := c.State.app(pod.App)
	o := object{
		namespace: app.Namespace,
		name:      pod.Name,
		labels:    map[string]string{"app": app.Name},
		metadata:  fields{"uid": c.podUID(pod), "creationTimestamp": timestamp(pod.Created)},
		spec:      c.podSpec(pod, app),
	}
	ownerKind, ownerName := app.Kind, app.Name
	if app.Kind == Deployment {
		ownerKind, ownerName = "ReplicaSet", app.Name+"-"+templateHash
		o.labels["pod-template-hash"] = templateHash
	}
	if app.Kind != BarePod {
		uid := c.uid(ownerKind, app.Namespace+"/"+ownerName)
		o.metadata["ownerReferences"] = []fields{{"apiVersion": "apps/v1", "kind": ownerKind, "name": ownerName, "uid": uid, "controller": true}}
	}

	var shown string
	o.status, shown = c.podStatus(pod, app)
	if pod.isTerminating() {
		o.metadata["deletionTimestamp"], shown = timestamp(pod.GoneAt), "Terminating"
	}
	o.cells = []string{either(pod.isReadyAt(c.Now), "1/1", "0/1"), shown, pod.Node}
	return o
}

func (c *Cluster) podSpec(pod *Pod, app *App) fields {
	container := fields{"name": app.Name, "image": app.Name + ":1", "resources": fields{"requests": app.Requests.quantities()}}
	spec := fields{"containers": []fields{container}}
	if pod.Node != "" {
		spec["nodeName"] = pod.Node
	}
	if len(app.Selector) > 0 {
		spec["nodeSelector"] = app.Selector
	}
	if app.toleratesAll() {
		spec["tolerations"] = []fields{{"operator": "Exists"}}
	}
	switch {
	case app.ZonalDisk:
		_, claim, _ := c.diskNames(app.Namespace + "/" + pod.Name)
		spec["volumes"] = []fields{{"name": "data", "persistentVolumeClaim": fields{"claimName": claim}}}
		container["volumeMounts"] = []fields{{"name": "data", "mountPath": "/data"}}
	case app.EmptyDir != "":
		spec["volumes"] = []fields{{"name": "data", "emptyDir": fields{}}}
		container["volumeMounts"] = []fields{{"name": "data", "mountPath": app.EmptyDir}}
	}
	return spec
}

// podStatus returns a pod's status, and the word that kubectl shows for it.
func (c *Cluster) podStatus(pod *Pod, app *App) (status fields, shown string) {
	waiting := func(phase, reason string) (fields, string) {
		container := fields{"name": app.Name, "state": fields{"waiting": fields{"reason": reason}}}
		conditions := []fields{condition("Ready", false, "ContainersNotReady")}
		return fields{"phase": phase, "conditions": conditions, "containerStatuses": []fields{container}}, reason
	}
	switch {
	case pod.Node == "":
		unschedulable := condition("PodScheduled", false, "Unschedulable")
		unschedulable["message"] = fmt.Sprintf("0/%d nodes are available.", len(c.Nodes))
		return fields{"phase": "Pending", "conditions": []fields{unschedulable}}, "Pending"
	case pod.ReadyAt.IsZero():
		return waiting("Running", "CrashLoopBackOff")
	case c.Now.Before(pod.ReadyAt):
		return waiting("Running", "ContainerCreating")
	}
	return fields{"phase": "Running", "conditions": []fields{condition("Ready", pod.isReadyAt(c.Now), "")}}, "Running"
}
