package sim

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"fmt"
	"strings"
)

// Footprint describes a cluster, live or deleted, for which Kubernetes has made
// resources in Compute Engine. Its methods add them to a project, under the names
// that Google's controllers give.
type Footprint struct {
	// ID is the cluster's ID: 64 hexadecimal digits.
	Name, ID      string
	Zone, Network string
}

// DeletedCluster returns the footprint of a cluster that does not exist, on the default network.
func DeletedCluster(name string) Footprint {
	return Footprint{Name: name, ID: digest(64, "deleted", name), Zone: "us-central1-a", Network: "default"}
}

// NodeTag returns the network tag of the cluster's nodes.
func (f Footprint) NodeTag() string { return fmt.Sprintf("gke-%s-%s-node", f.Name, f.ID[:8]) }

// NamespaceUID returns the UID of the cluster's kube-system namespace.
func (f Footprint) NamespaceUID() string { return f.uid("kube-system") }

func (f Footprint) uid(object string) string {
	digits := digest(32, f.ID, object)
	return strings.Join([]string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}, "-")
}

// ingressUID is the identifier that the ConfigMap kube-system/ingress-uid holds.
func (f Footprint) ingressUID() string { return digest(16, f.ID, "ingress-uid") }

// namespaceHash is the part of a "k8s2-" name that stands for the cluster.
func (f Footprint) namespaceHash() string {
	sum := sha256.Sum256([]byte(f.NamespaceUID()))
	var hash strings.Builder
	for _, b := range sum[:8] {
		hash.WriteByte("0123456789abcdefghijklmnopqrstuvwxyz"[b%36])
	}
	return hash.String()
}

// AddVolume adds the disk of a persistent volume claim, and returns its name.
func (f Footprint) AddVolume(p *Project, namespace, claim string, sizeGB int) string {
	name := "pvc-" + f.uid(namespace+"/"+claim)
	id, _ := hex.DecodeString(f.ID)
	p.AddResource("zones/"+f.Zone+"/disks/"+name, document{
		"sizeGb":      fmt.Sprint(sizeGB),
		"description": fmt.Sprintf(`{"kubernetes.io/created-for/pvc/name":%q,"kubernetes.io/created-for/pvc/namespace":%q}`, claim, namespace),
		"labels": document{
			"goog-gke-cluster-id-base32": strings.ToLower(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(id)),
			"goog-k8s-cluster-name":      f.Name, "goog-k8s-cluster-location": f.Zone, "goog-gke-volume": "",
		},
	})
	return name
}

// AddLoadBalancer adds the parts of a Service of type LoadBalancer, given as
// NAMESPACE/NAME, and returns the name that most of them have.
func (f Footprint) AddLoadBalancer(p *Project, service string) string {
	name := ("a" + strings.ReplaceAll(f.uid(service), "-", ""))[:32]
	region := "regions/" + regionOf(f.Zone)
	rule, pool := region+"/forwardingRules/"+name, region+"/targetPools/"+name
	check := "global/httpHealthChecks/k8s-" + f.ingressUID() + "-node"
	description := fmt.Sprintf(`{"kubernetes.io/service-name":%q}`, service)
	node := p.link(fmt.Sprintf("/zones/%s/instances/gke-%s-apps-%s-x1z2", f.Zone, f.Name, digest(8, f.ID, "pool")))

	p.AddResource(rule, document{"description": description, "target": p.link("/" + pool)})
	p.AddResource(pool, document{"description": description, "instances": []string{node}, "healthChecks": []string{p.link("/" + check)}})
	p.AddResource(check, document{})
	p.AddResource(region+"/addresses/"+name, document{"description": description, "status": "IN_USE", "users": []string{p.link("/" + rule)}})
	f.addFirewallRule(p, "k8s-fw-"+name, description)
	f.addFirewallRule(p, "k8s-"+f.ingressUID()+"-node-http-hc", "")
	return name
}

// AddEndpointGroup adds the network endpoint group of a Service, and returns its name.
func (f Footprint) AddEndpointGroup(p *Project, namespace, service string) string {
	name := fmt.Sprintf("k8s1-%s-%s-%s-80-%s", f.ingressUID()[:8], namespace, service, digest(8, f.ID, namespace, service))
	p.AddResource("zones/"+f.Zone+"/networkEndpointGroups/"+name, document{
		"description": fmt.Sprintf(`{"cluster-uid":%q,"namespace":%q,"service-name":%q,"port":"80"}`, f.NamespaceUID(), namespace, service),
		"network":     p.networkLink(f.Network), "size": 0,
	})
	return name
}

// AddIngress adds the parts of an Ingress with one Service behind it.
func (f Footprint) AddIngress(p *Project, namespace, name string) {
	backend := f.AddEndpointGroup(p, namespace, name)
	group := "zones/" + f.Zone + "/networkEndpointGroups/" + backend
	service, check := "global/backendServices/"+backend, "global/healthChecks/"+backend
	suffix := fmt.Sprintf("%s-%s-%s-%s", f.namespaceHash(), namespace, name, digest(8, f.ID, "ingress", name))
	proxy, urlMap := "global/targetHttpProxies/k8s2-tp-"+suffix, "global/urlMaps/k8s2-um-"+suffix
	description := fmt.Sprintf(`{"kubernetes.io/ingress-name":"%s/%s"}`, namespace, name)

	p.AddResource("global/forwardingRules/k8s2-fr-"+suffix, document{"description": description, "target": p.link("/" + proxy)})
	p.AddResource(proxy, document{"description": description, "urlMap": p.link("/" + urlMap)})
	p.AddResource(urlMap, document{"defaultService": p.link("/" + service)})
	p.AddResource(service, document{"backends": []document{{"group": p.link("/" + group)}}, "healthChecks": []string{p.link("/" + check)}})
	p.AddResource(check, document{})
	f.addFirewallRule(p, "k8s-fw-l7--"+f.ingressUID(), "GCE L7 firewall rule")
}

func (f Footprint) addFirewallRule(p *Project, name, description string) {
	p.AddResource("global/firewalls/"+name, document{
		"description": description, "direction": "INGRESS", "network": p.networkLink(f.Network), "targetTags": []string{f.NodeTag()},
	})
}

func leftoverScenarios() []Scenario {
	return []Scenario{{
		Name:        "leftovers",
		Description: "A deleted cluster, old-shop, has left a disk, a load balancer and an Ingress.",
		project: func(p *Project) {
			gone := DeletedCluster("old-shop")
			gone.AddVolume(p, "shop", "data-db-0", 200)
			gone.AddLoadBalancer(p, "shop/gateway")
			gone.AddIngress(p, "shop", "web")
		},
	}}
}
