package recognize

import (
	"regexp"
	"slices"
	"strings"
	"sync"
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

func hasAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// scopeOf tells what a message is about from its address, or failing that from its words.
// One from work on a known cluster is about that cluster, whatever it is named.
func scopeOf(in Context, message string) scope {
	if about, ok := scopeOfAddress(in.Address); ok {
		return about
	}
	if in.Cluster != "" {
		return gkeOnly
	}
	return scopeOfWords(message)
}

// moduleSteps matches the modules that an address starts with, whose names say nothing.
var moduleSteps = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:module\.[\w-]+(?:\[[^\]]*\])?(?:\.|$))*(?:data\.)?`)
})

// scopeOfAddress reads a Terraform address, a Pulumi type or a gcloud command.
// It reports false for none, and for what only runs commands or templates.
func scopeOfAddress(address string) (scope, bool) {
	if !strings.ContainsAny(address, ".:") {
		return 0, false
	}
	rest := address[len(moduleSteps().FindString(address)):]
	kind, _, _ := strings.Cut(rest, " ")
	if !strings.HasPrefix(kind, "gcloud.") {
		kind, _, _ = strings.Cut(kind, ".")
	}
	switch {
	case kind == "", kind == "null_resource", kind == "terraform_data", strings.HasPrefix(kind, "command:"), strings.Contains(kind, ".deployment-manager."):
		return 0, false
	case !hasAny(kind, "google", "gcp:", "gcloud."):
		return anything, true
	case hasAny(kind, "google_container_", ":container", ".container.", ".anthos."):
		return gkeOnly, true
	case hasAny(strings.ToLower(kind), "compute", "project", "service_", "serviceaccount", ".services.", "iam.", "kms", "gke", "client_", "billing", "auth.", "config.", "org"):
		return foundation, true
	}
	return anyGoogle, true
}

// namedKind captures the kind of resource in the Google provider's "Error creating Topic: ".
var namedKind = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Error (?:creating|updating|deleting|reading|waiting (?:for|to) [A-Za-z]+) ([A-Z][\w ]{2,30}?)(?::| ")`)
})

func scopeOfWords(message string) scope {
	folded := fold(message)
	fromGoogle := hasAny(folded, "googleapi", "responseerror", "google compute engine", "gcloud.")
	switch {
	case hasAny(folded, "gke cluster", "gke node", "gcloud.container", "containercluster", "containernodepool", "container.googleapis.com", "container.clusters.", "google container ", " in igm", `instance "gke-`, `instance "gk3-`, "krmapihost"):
		return gkeOnly
	case hasAny(folded, otherProducts()...):
		return anyGoogle
	case !fromGoogle && hasAny(folded, otherSoftware()...):
		return anything
	}
	if m := namedKind().FindStringSubmatch(message); m != nil {
		switch kind := strings.ToLower(m[1]); {
		case hasAny(kind, "cluster", "pool", "gke", "container", "operation"):
		case hasAny(kind, "network", "route", "firewall", "address", "instance", "disk", "peering", "project", "service", "iam", "key", "membership", "connection"):
			return foundation
		default:
			return anyGoogle
		}
	}
	return gkeOnly
}

// otherProducts are words by which Google's other products give themselves away.
func otherProducts() []string {
	return []string{
		" dataproc ", "dataproc.googleapis", "bigquery.googleapis", "query bytes", "400 syntax error", " cloud sql ", "sqladmin.",
		"error, failed to create instance", "error, failed to delete instance", " alloydb ", " spanner ", " firestore ", " cloud function", "batch error", " bucket ",
	}
}

// otherSoftware are words by which other clouds and tools give themselves away.
func otherSoftware() []string {
	return []string{
		// Other clouds.
		" eks ", " eks:", " ec2", " rds ", "arn:aws", "amazonaws.com", "when calling the ", "statuscode: ", "status code: 4", "invalidsubnet.", "invalidparameter",
		"azure ", "azure.", "azurerm", " aks ", "microsoft.", "/subscriptions/", `code="`, "hcloud", "digitalocean", "openstack",
		// Kubernetes and Helm.
		"error from server", "admission webhook", "calling webhook", "authorization.k8s.io", "nodes are available", "pod sandbox", "pull image",
		"rfc 1123", "kubeadm", "installation failed", "upgrade failed: ", "helm ", "failedattachvolume", "failedscheduling",
		"condition on deployments", "condition on pods", "condition on jobs", "condition on statefulsets", "condition on daemonsets",
		// Terraform itself, whose errors about files and plugins say what to do.
		"unsupported argument", "unsupported block type", "unsupported attribute", "missing required argument", "reference to undeclared",
		"invalid value for variable", "invalid value for input variable", "invalid function argument", "invalid for each", "invalid count argument",
		"install provider", "available provider packages", "download module", "terraform core version",
		// Whatever else runs in a CI job.
		"response from daemon", "npm err", "npm error", "fatal: authentication", "fatal: unable to access", "api.github.com", "rate limit exceeded for ",
		"foreign key", "unique constraint", "not-null constraint", "sqlstate",
	}
}

// complains reports whether the words around a match say that something went
// wrong. Documentation, listings and command lines name the same things as
// errors do.
func complains(folded string, at span, outright bool) bool {
	const near = 160
	words := folded[max(0, at.start-near):min(len(folded), at.end+near)]
	if outright && hasAny(folded, `"code": 404`, `"code":404`) {
		return false // In a trace of requests, this is how a client learns that it has something to create.
	}
	if hasAny(words, "error:", "error 4", "error 5", "error waiting", "errors:", "failed", "denied", "exceeded", "violated", "exhausted", "insufficient",
		"gce stockout", "state:stockout", "code=", "message:", `message":`, "detail:", "forbidden", "badrequest", "try again") {
		return true
	}
	return !outright && hasAny(words, "error", "fail", "not ", `n"t `, "no ", "must ", "should ", "invalid", "unsupported", "require", "missing", "violat", "exceed",
		"timeout", "timed out", "conflict", "overlap", "already", "unhealthy", "currently", "unavailable", "incompatible", "removed", "disabled", "deleted",
		"expired", "too ", "only ", "unable", "crash", "panic", "in progress", "prohibited", "is short", "more than", "less than", "at least", "without", "to reserve", "problem", "has state", "is closing")
}
