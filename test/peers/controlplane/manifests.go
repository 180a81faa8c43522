//go:build peers

package controlplane

import (
	"cmp"
	"fmt"
)

// App describes a workload, for Apply. Its pods have the label app=Name.
type App struct {
	// Kind is "Deployment" unless it says "StatefulSet" or "DaemonSet".
	Kind            string
	Namespace, Name string
	Replicas        int
	// Budget is the rule of its disruption budget, such as "minAvailable: 2", or "".
	Budget string
	// Annotations and Spec are entries of a YAML flow mapping for its pods, such as "nodeSelector: {team: a}".
	Annotations, Spec string
	// Claim names the volume claim template of a StatefulSet, or is "".
	Claim string
}

// String returns the app's manifest.
func (a App) String() string {
	kind := cmp.Or(a.Kind, "Deployment")
	ofKind := fmt.Sprintf("replicas: %d,", a.Replicas)
	if kind == "DaemonSet" {
		ofKind = ""
	}
	if a.Claim != "" {
		const claimSpec = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
		ofKind += fmt.Sprintf(" volumeClaimTemplates: [{metadata: {name: %s}, spec: %s}],", a.Claim, claimSpec)
	}
	manifest := fmt.Sprintf(`
---
{apiVersion: apps/v1, kind: %[1]s, metadata: {namespace: %[2]s, name: %[3]s}, spec: {%[4]s selector: {matchLabels: {app: %[3]s}},
 template: {metadata: {labels: {app: %[3]s}, annotations: {%[5]s}},
  spec: {containers: [{name: main, image: unused, resources: {requests: {cpu: 10m, memory: 16Mi}}}], %[6]s}}}}
`, kind, a.Namespace, a.Name, ofKind, a.Annotations, a.Spec)
	if a.Budget != "" {
		manifest += Budget(a.Namespace, a.Name, a.Name, a.Budget)
	}
	return manifest
}

// Budget returns the manifest of a disruption budget over the pods with the label app.
func Budget(namespace, name, app, rule string) string {
	return fmt.Sprintf(`
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: %s, name: %s}, spec: {selector: {matchLabels: {app: %s}}, %s}}
`, namespace, name, app, rule)
}
