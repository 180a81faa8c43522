package kubeapi

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// This file plays the controllers, the scheduler and the kubelets.

// How long a pod takes to become ready and to stop, in modelled time. Both are assumed.
const (
	startTime = 20 * time.Second
	stopTime  = 10 * time.Second
)

// templateHash ends the name of every Deployment's ReplicaSet.
const templateHash = "7c9f6d5b8"

// Advance plays out what happened between since and c.Now, in order. The
// cluster must have had its present nodes for all of that time.
func (c *Cluster) Advance(since time.Time) {
	for at := since; !at.IsZero() && at.Before(c.Now); at = c.nextChange(at) {
		c.reconcile(at)
	}
	c.reconcile(c.Now)
}

// Deploy adds apps, or changes those that exist. New pods that find a node are ready at once.
func (c *Cluster) Deploy(apps ...App) {
	state := &c.State
	lastSerial := state.Created
	for _, app := range apps {
		state.Apps = slices.DeleteFunc(state.Apps, func(other *App) bool { return other.String() == app.String() })
		state.Apps = append(state.Apps, &app)
		if app.Kind == BarePod && len(state.podsOf(&app)) == 0 {
			c.createPod(&app, app.Name, c.Now)
		}
	}
	c.reconcile(c.Now)
	for _, pod := range state.Pods {
		if pod.Serial > lastSerial && pod.Node != "" {
			pod.ReadyAt = c.Now
		}
	}
}

// nextChange returns the first moment after a given one at which something happens by itself, or zero.
func (c *Cluster) nextChange(after time.Time) (next time.Time) {
	var moments []time.Time
	for _, pod := range c.State.Pods {
		moments = append(moments, pod.ReadyAt, pod.GoneAt)
	}
	for _, node := range c.Nodes {
		moments = append(moments, node.ReadyAt)
		if node.Removal != nil {
			moments = append(moments, node.Removal.From, node.Removal.Until)
		}
	}
	moments = slices.DeleteFunc(moments, func(moment time.Time) bool { return !moment.After(after) })
	if len(moments) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(moments, time.Time.Compare)
}

// reconcile does all that is due at one moment.
func (c *Cluster) reconcile(now time.Time) {
	state := &c.State
	maps.DeleteFunc(state.Marks, func(name string, _ Marks) bool { return c.node(name) == nil })
	for _, pod := range state.Pods {
		c.followNode(pod, now)
	}
	state.Pods = slices.DeleteFunc(state.Pods, func(pod *Pod) bool { return pod.isTerminating() && !now.Before(pod.GoneAt) })
	for _, app := range state.Apps {
		c.replicate(app, now)
	}
	for _, pod := range state.Pods {
		if pod.Node == "" && !pod.isTerminating() {
			c.schedule(pod, now)
		}
	}
}

// followNode ends a pod whose node is gone, or is being emptied by GKE.
func (c *Cluster) followNode(pod *Pod, now time.Time) {
	if pod.Node == "" {
		return
	}
	node := c.node(pod.Node)
	vmStopped := node == nil || (node.Removal != nil && now.Equal(node.Removal.Until))
	if vmStopped {
		c.State.stop(pod, now, now)
		return
	}
	staysUntilVMStops := c.State.app(pod.App).toleratesAll()
	if !node.Removal.ActiveAt(now) || staysUntilVMStops {
		return
	}
	heldByBudget := node.Removal.Evicts && !c.State.budgetAllows(pod, now)
	if !heldByBudget {
		c.State.stop(pod, now, now.Add(c.wall(stopTime)))
	}
}

func (a *App) toleratesAll() bool { return a.ToleratesAll || a.Kind == DaemonSet }

// replicate creates the pods that an app lacks, and stops those that it has too many of.
func (c *Cluster) replicate(app *App, now time.Time) {
	pods := c.State.podsOf(app)
	switch app.Kind {
	case Deployment:
		pods = slices.DeleteFunc(pods, (*Pod).isTerminating)
		for range app.Replicas - len(pods) {
			c.createPod(app, fmt.Sprintf("%s-%s-%05d", app.Name, templateHash, c.State.Created+1), now)
		}
		for _, surplus := range pods[min(app.Replicas, len(pods)):] {
			surplus.GoneAt = now.Add(c.wall(stopTime))
		}
	case StatefulSet:
		// A pod's name is free only once the pod before it is gone.
		for i := range app.Replicas {
			name := fmt.Sprintf("%s-%d", app.Name, i)
			if !slices.ContainsFunc(pods, func(pod *Pod) bool { return pod.Name == name }) {
				c.createPod(app, name, now)
			}
		}
	case DaemonSet:
		for _, node := range c.Nodes {
			covered := slices.ContainsFunc(pods, func(pod *Pod) bool { return pod.Node == node.Name })
			if !covered && c.admits(node, app, now) {
				c.bind(c.createPod(app, fmt.Sprintf("%s-%05d", app.Name, c.State.Created+1), now), node, now)
			}
		}
	}
}

func (c *Cluster) createPod(app *App, name string, now time.Time) *Pod {
	c.State.Created++
	pod := &Pod{App: app.String(), Name: name, Serial: c.State.Created, Created: now}
	c.State.Pods = append(c.State.Pods, pod)
	return pod
}

// admits reports whether a node takes an app's pods, if it has the room.
func (c *Cluster) admits(node Node, app *App, now time.Time) bool {
	if now.Before(node.ReadyAt) || !labels.SelectorFromSet(app.Selector).Matches(labels.Set(node.allLabels())) {
		return false
	}
	if app.toleratesAll() {
		return true
	}
	repels := func(taint Taint) bool { return taint.Effect != "PreferNoSchedule" }
	return !c.isCordoned(node, now) && !slices.ContainsFunc(node.allTaints(), repels)
}

// schedule binds a pod to the node with the fewest pods that can take it, if there is one.
func (c *Cluster) schedule(pod *Pod, now time.Time) {
	used, count := map[string]Resources{}, map[string]int{}
	for _, other := range c.State.Pods {
		used[other.Node] = used[other.Node].plus(c.State.app(other.App).Requests)
		count[other.Node]++
	}
	app := c.State.app(pod.App)
	diskZone := c.State.DiskZones[app.Namespace+"/"+pod.Name]

	var best *Node
	for _, node := range c.Nodes {
		reachesDisk := diskZone == "" || diskZone == node.Zone
		hasRoom := used[node.Name].plus(app.Requests).fitsIn(node.Allocatable)
		if !reachesDisk || !hasRoom || !c.admits(node, app, now) {
			continue
		}
		if best == nil || count[node.Name] < count[best.Name] {
			best = &node
		}
	}
	if best != nil {
		c.bind(pod, *best, now)
	}
}

// bind starts a pod on a node.
func (c *Cluster) bind(pod *Pod, node Node, now time.Time) {
	app := c.State.app(pod.App)
	pod.Node = node.Name
	if !app.FailsOnRestart {
		pod.ReadyAt = now.Add(c.wall(startTime))
	}
	if app.ZonalDisk {
		c.State.DiskZones = with(c.State.DiskZones, app.Namespace+"/"+pod.Name, node.Zone)
	}
}
