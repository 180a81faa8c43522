package leftover

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/kube"
	"slipway/internal/spec"
)

// parallelReads bounds how many projects or clusters are asked at once.
const parallelReads = 64

// liveCluster is a cluster that exists, in whatever state.
type liveCluster struct {
	id  spec.ID
	api *container.Cluster
	// contents is nil unless its Kubernetes API has answered.
	contents *kube.CloudUse
}

// marks returns the marks that the cluster's resources are known to carry.
func (c *liveCluster) marks() []mark {
	var marks []mark
	if c.api.Id != "" {
		marks = append(marks, clusterMark(c.api.Id))
	}
	if c.contents == nil {
		return marks
	}
	marks = append(marks, namespaceMark(c.contents.SystemNamespaceUID))
	for _, uid := range c.contents.LoadBalancerUIDs {
		marks = append(marks, serviceMark(uid))
	}
	return marks
}

// mayBe reports whether a reference could mean this cluster.
func (c *liveCluster) mayBe(ref clusterRef) bool {
	// Resources carry an ID as hexadecimal digits, so one of another form cannot be compared.
	if ref.id != "" && isHexadecimal(shorten(c.api.Id)) {
		return shorten(ref.id) == shorten(c.api.Id)
	}
	// A name in a network tag may be cut short, and a missing one fits any cluster.
	sameName := strings.HasPrefix(c.id.Cluster, ref.name) && (ref.id != "" || ref.name == c.id.Cluster)
	return sameName && (ref.location == "" || ref.location == c.id.Location)
}

func isHexadecimal(id string) bool { return id != "" && strings.Trim(id, "0123456789abcdef") == "" }

// mayHaveNode reports whether GKE could have given one of this cluster's VMs that name.
func (c *liveCluster) mayHaveNode(vm string) bool {
	// A long cluster name is cut short in its nodes' names, but never below this.
	const keptOfName = 10
	start := (c.id.Cluster + "-")[:min(len(c.id.Cluster)+1, keptOfName)]
	return strings.HasPrefix(vm, "gke-"+start) || strings.HasPrefix(vm, "gk3-"+start)
}

// mayBeOn reports whether the cluster could be on a network, given by its link.
func (c *liveCluster) mayBeOn(network string) bool {
	return network == "" || c.api.Network == "" || path.Base(c.api.Network) == path.Base(network)
}

// mayHaveTakenOver reports whether the cluster could not be asked for its volumes,
// and there are signs that it has taken a disk over: the disk is older than the
// cluster, and has been attached in one of its zones since the cluster was made.
func (c *liveCluster) mayHaveTakenOver(disk *resource) bool {
	if c.contents != nil || c.id.Project != disk.project || disk.LastAttachTimestamp == "" || !c.mayHaveNodesIn(disk.location) {
		return false
	}
	made := c.api.CreateTime
	return !isKnownToPrecede(made, disk.CreationTimestamp) && !isKnownToPrecede(disk.LastAttachTimestamp, made)
}

// mayHaveNodesIn reports whether the cluster could have a node in a zone, or in a region.
func (c *liveCluster) mayHaveNodesIn(location string) bool {
	zones := slices.Clone(c.api.Locations)
	for _, pool := range c.api.NodePools {
		zones = append(zones, pool.Locations...)
	}
	return len(zones) == 0 || slices.ContainsFunc(zones, func(zone string) bool {
		return zone == location || strings.HasPrefix(zone, location+"-")
	})
}

func isKnownToPrecede(earlier, later string) bool {
	first, firstErr := time.Parse(time.RFC3339, earlier)
	second, secondErr := time.Parse(time.RFC3339, later)
	return firstErr == nil && secondErr == nil && first.Before(second)
}

// listClusters returns all of a project's clusters, or an error if that is not certain.
func listClusters(ctx context.Context, client *gcp.Client, project string) ([]*liveCluster, error) {
	listing, err := client.ListClusters(ctx, project)
	if err != nil {
		return nil, err
	}
	if !listing.Complete {
		return nil, fmt.Errorf("GKE could not list every cluster of project %s", project)
	}
	var clusters []*liveCluster
	for id, api := range listing.Clusters {
		clusters = append(clusters, &liveCluster{id: id, api: api})
	}
	return clusters, nil
}

// listGuests returns the clusters of the projects that share this project's networks.
// With an error, it returns those that it could read.
func listGuests(ctx context.Context, client *gcp.Client, project string) ([]*liveCluster, error) {
	projects, err := serviceProjects(ctx, client, project)
	lists, errs := make([][]*liveCluster, len(projects)), make([]error, len(projects))
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i, guest := range projects {
		reads.Go(func() error {
			lists[i], errs[i] = listClusters(ctx, client, guest)
			return nil
		})
	}
	_ = reads.Wait() // The errors are in errs.
	return slices.Concat(lists...), errors.Join(append(errs, err)...)
}

// serviceProjects returns the projects attached to a Shared VPC host, and none for any other project.
func serviceProjects(ctx context.Context, client *gcp.Client, project string) ([]string, error) {
	type attached struct{ ID string }
	type page struct {
		Resources     []attached
		NextPageToken string
	}
	request := gcp.ComputeRequest(http.MethodGet, project, "getXpnResources")
	found, err := gcp.Pages(ctx, client, request, func(p *page) ([]attached, string) { return p.Resources, p.NextPageToken })
	if err != nil && isKnownNotToBeHost(ctx, client, project, err) {
		return nil, nil
	}
	var projects []string
	for _, guest := range found {
		projects = append(projects, guest.ID)
	}
	return projects, err
}

// isKnownNotToBeHost reports whether a project has no service projects, given the error from listing them.
func isKnownNotToBeHost(ctx context.Context, client *gcp.Client, project string, listErr error) bool {
	reply, err := gcp.Send[struct{ XpnProjectStatus string }](ctx, client, gcp.ComputeRequest(http.MethodGet, project))
	if err == nil {
		return reply.XpnProjectStatus != "HOST"
	}
	saysSo := gcp.Code(listErr) == http.StatusBadRequest && strings.Contains(strings.ToLower(gcp.Message(listErr)), "not a shared vpc host")
	// An endpoint that serves neither call has no Shared VPC.
	return saysSo || (isNotServed(listErr) && isNotServed(err))
}

// readContents asks each cluster which disks and load balancers it uses. One that
// does not answer keeps nil contents.
func readContents(ctx context.Context, client *gcp.Client, clusters []*liveCluster) {
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for _, c := range clusters {
		reads.Go(func() error {
			api, err := kube.Connect(ctx, c.api, client)
			if err != nil {
				return err
			}
			defer api.Close()
			c.contents, err = api.CloudUse(ctx)
			return err
		})
	}
	_ = reads.Wait() // The rules allow for a cluster whose contents are unknown.
}
