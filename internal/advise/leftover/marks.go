package leftover

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"encoding/json"
	"path"
	"regexp"
	"strings"
	"sync"

	"slipway/internal/base/lazy"
)

// mark is an identifier that only the resources of one cluster carry.
type mark string

// markSize is how many characters of an ID or a UID Kubernetes and GKE put in names.
const markSize = 8

// shorten returns the part of an ID or a UID that goes in names.
func shorten(id string) string { return id[:min(len(id), markSize)] }

// clusterMark is for a cluster's ID, whose start is in its nodes' network tag.
func clusterMark(id string) mark { return mark("cluster/" + shorten(id)) }

// serviceMark is for a LoadBalancer Service, whose parts are all named "a" and its UID.
func serviceMark(uid string) mark {
	const size = 31
	digits := strings.ReplaceAll(uid, "-", "")
	return mark("service/" + digits[:min(len(digits), size)])
}

// ingressMark is for the UID in the ConfigMap kube-system/ingress-uid.
func ingressMark(uid string) mark { return mark("ingress/" + shorten(uid)) }

// hashMark is for the hash that follows "k8s2-" in a name.
func hashMark(hash string) mark { return mark("hash/" + hash) }

// namespaceMark is for the UID of the kube-system namespace, from which that hash is made.
func namespaceMark(uid string) mark {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyz"
	sum := sha256.Sum256([]byte(uid))
	hash := make([]byte, markSize)
	for i := range hash {
		hash[i] = digits[int(sum[i])%len(digits)]
	}
	return hashMark(string(hash))
}

// namePattern finds a mark in the names that Kubernetes gives.
type namePattern struct {
	pattern *regexp.Regexp
	mark    func(found string) mark
}

var namePatterns = sync.OnceValue(func() []namePattern {
	return []namePattern{
		{regexp.MustCompile(`^(?:k8s-(?:fw-)?)?a([0-9a-f]{31})(?:-|$)`), serviceMark},
		{regexp.MustCompile(`^k8s-([0-9a-f]{16})-node`), ingressMark},
		{regexp.MustCompile(`^k8s-.*--([0-9a-f]{8,16})0?$`), ingressMark},
		{regexp.MustCompile(`^k8s1-([0-9a-f]{8})-`), ingressMark},
		{regexp.MustCompile(`^k8s2-(?:(?:tcp|udp|l3|fr|fs|tp|ts|um|rm|cr)-)?([0-9a-z]{8})-`), hashMark},
	}
})

// nodeTagPattern matches the network tag that GKE gives a cluster's nodes, and
// ruleNamePattern the firewall rules that it makes with the cluster. Both hold the
// cluster's name, which may be cut short, and the start of its ID.
var (
	nodeTagPattern  = lazy.Regexp(`^gk[e3]-(.+)-([0-9a-f]{8})-node$`)
	ruleNamePattern = lazy.Regexp(`^gk[e3]-(.+)-([0-9a-f]{8})-(?:all|vms|master|ssh|inkubelet|exkubelet|mcsd|ipv6-all)$`)
)

// description is what Kubernetes writes, as JSON, in a resource's description.
type description struct {
	// ClusterUID is the UID of the kube-system namespace. Endpoint groups have it.
	ClusterUID string `json:"cluster-uid"`
	Service    string `json:"kubernetes.io/service-name"`
	GKEService string `json:"networking.gke.io/service-name"`
	Ingress    string `json:"kubernetes.io/ingress-name"`
	Claim      string `json:"kubernetes.io/created-for/pvc/name"`
	Namespace  string `json:"kubernetes.io/created-for/pvc/namespace"`
}

// clusterRef is how a resource names a cluster. Any part may be missing.
type clusterRef struct {
	// id is the cluster's ID, or its first characters.
	id             string
	name, location string
}

// clues is what one resource says about whose it is.
type clues struct {
	marks    []mark
	clusters []clusterRef
	// madeByCluster is true if GKE or Kubernetes made the resource, and not a person.
	madeByCluster bool
	// goesWithCluster is true for what GKE itself deletes with the cluster.
	goesWithCluster bool
	// hasNamespaceUID is true if the resource names its cluster's kube-system namespace.
	hasNamespaceUID bool
	// object is the Service, Ingress or claim that the resource was made for, or "".
	object string
}

// cluesOf reads a resource's name, description, labels and targets.
func cluesOf(r *resource) clues {
	var said description
	_ = json.Unmarshal([]byte(r.Description), &said) // Most descriptions are prose, which says nothing here.
	c := clues{object: said.object(), hasNamespaceUID: said.ClusterUID != ""}
	if c.hasNamespaceUID {
		c.marks = append(c.marks, namespaceMark(said.ClusterUID))
	}
	for _, p := range namePatterns() {
		if match := p.pattern.FindStringSubmatch(r.Name); match != nil {
			c.marks = append(c.marks, p.mark(match[1]))
		}
	}
	c.madeByCluster = len(c.marks) > 0 || strings.HasPrefix(r.Name, "gkegw1-")
	switch {
	case r.is(Disk):
		c.addDiskLabels(r)
	case r.is(FirewallRule):
		c.addFirewallTargets(r)
	}
	// Resources that share a mark are taken to be of one cluster. A firewall rule that
	// serves several clusters therefore gets none of their marks.
	if len(c.clusters) == 1 && c.clusters[0].id != "" {
		c.marks = append(c.marks, clusterMark(c.clusters[0].id))
	}
	return c
}

func (d description) object() string {
	switch {
	case d.Claim != "":
		return "claim " + path.Join(d.Namespace, d.Claim)
	case d.Ingress != "":
		return "Ingress " + d.Ingress
	case d.Service != "":
		return "Service " + d.Service
	case d.GKEService != "":
		return "Service " + d.GKEService
	}
	return ""
}

// addDiskLabels reads the labels that GKE puts on the disks of volumes and nodes.
func (c *clues) addDiskLabels(disk *resource) {
	ref := clusterRef{name: disk.Labels["goog-k8s-cluster-name"], location: disk.Labels["goog-k8s-cluster-location"]}
	for _, label := range []string{"cluster-id-gke-io", "goog-gke-cluster-id-base32"} {
		id, err := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(strings.ToUpper(disk.Labels[label]))
		if err == nil && len(id) > 0 {
			ref.id = hex.EncodeToString(id)
		}
	}
	if ref.id != "" || ref.name != "" {
		c.clusters = append(c.clusters, ref)
	}
	_, isBootDisk := disk.Labels["goog-gke-node"]
	c.goesWithCluster = isBootDisk
	c.madeByCluster = len(c.clusters) > 0 || c.object != ""
}

// addFirewallTargets reads the clusters whose nodes a rule applies to.
func (c *clues) addFirewallTargets(rule *resource) {
	for _, tag := range rule.TargetTags {
		if match := nodeTagPattern().FindStringSubmatch(tag); match != nil {
			c.clusters = append(c.clusters, clusterRef{name: match[1], id: match[2]})
		}
	}
	if match := ruleNamePattern().FindStringSubmatch(rule.Name); match != nil && c.targetsOnly(match[2], rule) {
		c.madeByCluster, c.goesWithCluster = true, true
	}
	if strings.HasPrefix(rule.Name, "k8s-") && len(c.clusters) > 0 {
		c.madeByCluster = true
	}
}

// targetsOnly reports whether a rule's one target is the nodes of the cluster with that ID.
func (c *clues) targetsOnly(id string, rule *resource) bool {
	return len(rule.TargetTags) == 1 && len(c.clusters) == 1 && c.clusters[0].id == id
}
