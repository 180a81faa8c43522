// Package workload holds compact facts about what runs on a cluster: its
// nodes, pods, disruption budgets, disks and webhooks. It reads them from the
// Kubernetes API, a page at a time, and keeps only what is needed to say
// whether a pod can move. It never writes.
package workload

import (
	"context"
	"slices"
	"sync"

	"slipway/internal/kube"
)

// Name identifies an object of a namespace.
type Name struct {
	Namespace, Name string
}

// String returns NAMESPACE/NAME.
func (n Name) String() string { return n.Namespace + "/" + n.Name }

// A Part is a kind of fact that is read, or fails to be read, as a whole. Its
// value names it in a message.
type Part string

// The parts of Facts.
const (
	Nodes   Part = "nodes"
	Pods    Part = "pods"
	Budgets Part = "disruption budgets"
	// Disks is read only if a pod has a claim, so it needs Pods.
	Disks           Part = "persistent volumes"
	Webhooks        Part = "admission webhooks"
	NetworkPolicies Part = "network policies"
	DeprecatedAPIs  Part = "the API server's metrics"
)

// Facts is what runs on one cluster.
type Facts struct {
	Nodes   []*Node
	Pods    []*Pod
	Budgets []*Budget
	// Disks holds the bound persistent volumes, by the name of their claim.
	Disks           map[Name]*Disk
	Webhooks        []*Webhook
	NetworkPolicies []Name
	DeprecatedAPIs  []DeprecatedAPI
	// Unread says why a part that was asked for is missing.
	Unread map[Part]error
}

// Read reads the given parts side by side. A part that cannot be read whole is
// left empty and named in Unread; the others are still returned.
func Read(ctx context.Context, client *kube.Client, parts ...Part) *Facts {
	facts := &Facts{Unread: map[Part]error{}}
	var lock sync.Mutex
	read := func(part Part) {
		if err := facts.read(ctx, client, part); err != nil {
			lock.Lock()
			defer lock.Unlock()
			facts.Unread[part] = err
		}
	}

	var readers sync.WaitGroup
	for _, part := range slices.Compact(slices.Sorted(slices.Values(parts))) {
		if part != Disks {
			readers.Go(func() { read(part) })
		}
	}
	readers.Wait()
	if slices.Contains(parts, Disks) && slices.ContainsFunc(facts.Pods, (*Pod).hasClaim) {
		read(Disks)
	}
	return facts
}

// read fills in the one field that holds a part.
func (f *Facts) read(ctx context.Context, client *kube.Client, part Part) (err error) {
	switch part {
	case Nodes:
		f.Nodes, err = listAll[Node](ctx, client, kube.Nodes)
	case Pods:
		f.Pods, err = listPods(ctx, client)
	case Budgets:
		f.Budgets, err = listAll[Budget](ctx, client, kube.Budgets)
	case Disks:
		f.Disks, err = listDisks(ctx, client)
	case Webhooks:
		f.Webhooks, err = listWebhooks(ctx, client)
	case NetworkPolicies:
		f.NetworkPolicies, err = listNetworkPolicies(ctx, client)
	case DeprecatedAPIs:
		f.DeprecatedAPIs, err = readDeprecatedAPIs(ctx, client)
	}
	return err
}
