package recognize

import (
	"slices"
	"strings"
)

// scope is what a message is about, from the nearest to a cluster to the
// farthest. Other software says "already exists" and "timed out" too, and
// advice about clusters would mislead there.
type scope int

const (
	// gkeOnly is a cluster or a pool, and any message that gives no sign of its subject.
	gkeOnly scope = iota
	// foundation is what clusters are built on: the project, its accounts, networks and VMs.
	foundation
	// anyGoogle is any other Google product.
	anyGoogle
	anything
)

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// scopeOf tells what a message is about from its address, or failing that from its words.
// One from work on a known cluster is about that cluster, whatever it is named.
func scopeOf(in Context, message string) scope {
	if about, ok := scopeOfAddress(in.Address); ok {
		return about
	}
	if about, ok := scopeOfAddress(addressInDetail(message)); ok {
		return about
	}
	if in.Cluster != "" {
		return gkeOnly
	}
	return scopeOfWords(message)
}

// addressInDetail returns the resource that Terraform names in the detail of its errors about a provider.
func addressInDetail(message string) string {
	if !containsAny(message, "the plan for ", "changes to ", "value for ") {
		return ""
	}
	return capture(message, `(?:expanding the plan for|applying changes to|planned an invalid value for) (\S+)`)
}

// scopeOfAddress reads a Terraform address, a Pulumi type or a gcloud command.
// It reports false for none, and for what only runs commands or templates.
func scopeOfAddress(address string) (scope, bool) {
	kind := kindOfAddress(address)
	switch {
	case kind == "", runsOtherTools(kind):
		return 0, false
	case !containsAny(kind, "google", "gcp:", "gcloud."):
		return anything, true
	case containsAny(kind, "google_container_", ":container", ".container.", ".anthos."):
		return gkeOnly, true
	case containsAny(strings.ToLower(kind), foundationKinds...):
		return foundation, true
	}
	return anyGoogle, true
}

// kindOfAddress returns the resource type or the command in an address, without the names that a user chose.
func kindOfAddress(address string) string {
	if !strings.ContainsAny(address, ".:") {
		return ""
	}
	modules := pattern(`^(?:module\.[\w-]+(?:\[[^\]]*\])?(?:\.|$))*(?:data\.)?`).FindString(address)
	kind, _, _ := strings.Cut(address[len(modules):], " ")
	if !strings.HasPrefix(kind, "gcloud.") {
		kind, _, _ = strings.Cut(kind, ".")
	}
	return kind
}

func runsOtherTools(kind string) bool {
	return kind == "null_resource" || kind == "terraform_data" ||
		strings.HasPrefix(kind, "command:") || strings.Contains(kind, ".deployment-manager.")
}

func scopeOfWords(message string) scope {
	folded := fold(message)
	fromGoogle := containsAny(folded, "googleapi", "responseerror", "google compute engine", "gcloud.", "cnrm.cloud.google.com")
	switch {
	case containsAny(folded, gkeWords...):
		return gkeOnly
	case containsAny(folded, otherProducts...):
		return anyGoogle
	case !fromGoogle && containsAny(folded, otherSoftware...):
		return anything
	}
	// The Google provider names the kind of resource: "Error creating Topic: ".
	const named = `Error (?:creating|updating|deleting|reading|waiting (?:for|to) [A-Za-z]+) ([A-Z][\w ]{2,30}?)(?::| ")`
	kind := strings.ToLower(capture(message, named))
	switch {
	case kind == "", containsAny(kind, "cluster", "pool", "gke", "container", "operation"):
		return gkeOnly
	case containsAny(kind, foundationNouns...):
		return foundation
	}
	return anyGoogle
}

// foundationKinds are parts of the types and commands of what clusters are built on.
var foundationKinds = []string{
	"compute", "project", "service_", "serviceaccount", ".services.", "iam.", "kms", "gke", "client_", "billing", "auth.", "config.", "org",
}

// foundationNouns are the provider's words for the same things.
var foundationNouns = []string{
	"network", "route", "firewall", "address", "instance", "disk", "peering", "project", "service", "iam", "key", "membership", "connection",
}

// gkeWords are words by which a message about GKE gives itself away.
var gkeWords = []string{
	"gke cluster", "gke node", "gcloud.container", "containercluster", "containernodepool", "container.googleapis.com",
	"container.clusters.", "google container ", " in igm", `instance "gke-`, `instance "gk3-`, "krmapihost",
}

// otherProducts are words by which Google's other products give themselves away.
var otherProducts = []string{
	" dataproc ", "dataproc.googleapis", "bigquery.googleapis", "query bytes", "400 syntax error", " cloud sql ", "sqladmin.",
	"error, failed to create instance", "error, failed to delete instance", " alloydb ", " spanner ", " firestore ",
	" cloud function", "batch error", " bucket ", "sql.cnrm.", "storage.cnrm.", "bigquery.cnrm.", "pubsub.cnrm.", "redis.cnrm.",
}

// otherSoftware are words by which other clouds and tools give themselves away.
var otherSoftware = []string{
	// Other clouds.
	" eks ", " eks:", " ec2", " rds ", "arn:aws", "amazonaws.com", "when calling the ", "statuscode: ", "status code: 4",
	"invalidsubnet.", "invalidparameter", "azure ", "azure.", "azurerm", " aks ", "microsoft.", "/subscriptions/", `code="`,
	"hcloud", "digitalocean", "openstack",
	// Kubernetes and Helm.
	"error from server", "admission webhook", "calling webhook", "authorization.k8s.io", "nodes are available", "pod sandbox",
	"pull image", "rfc 1123", "kubeadm", "installation failed", "upgrade failed: ", "helm ", "failedattachvolume", "failedscheduling",
	"condition on deployments", "condition on pods", "condition on jobs", "condition on statefulsets", "condition on daemonsets",
	" is invalid: spec", "spec.selector", "statefulset spec",
	// Terraform itself, whose errors about files and plugins say what to do.
	"unsupported argument", "unsupported block type", "unsupported attribute", "missing required argument", "reference to undeclared",
	"invalid value for variable", "invalid value for input variable", "invalid function argument", "invalid for each",
	"invalid count argument", "install provider", "available provider packages", "download module", "terraform core version",
	// Whatever else runs in a CI job.
	"response from daemon", "npm err", "npm error", "fatal: authentication", "fatal: unable to access", "api.github.com",
	"rate limit exceeded for ", "foreign key", "unique constraint", "not-null constraint", "sqlstate",
}
