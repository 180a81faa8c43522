package hazard

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"slipway/internal/kube/workload"
)

// failingWebhooks finds the webhooks that would refuse the pods that replace
// evicted ones, because their own backends are down.
func failingWebhooks(s *scene) []Hazard {
	if len(s.leaving) == 0 {
		return nil
	}
	var hazards []Hazard
	for _, webhook := range s.facts.Webhooks {
		backendsUnknown := webhook.Backends == nil && !webhook.ServiceMissing
		if backendsUnknown || !slices.ContainsFunc(s.facts.Pods, func(pod *workload.Pod) bool { return mayIntercept(webhook, pod) }) {
			continue
		}
		if hazard, fails := s.webhookHazard(webhook); fails {
			hazards = append(hazards, hazard)
		}
	}
	return hazards
}

func (s *scene) webhookHazard(webhook *workload.Webhook) (Hazard, bool) {
	backends := 0
	for _, pod := range s.facts.Pods {
		if isBackend(webhook, pod) {
			backends++
		}
	}
	if backends == 0 {
		return Hazard{
			Pool:    s.leaving[0].pool.Live.Name,
			Subject: webhook.Service.String(),
			Message: fmt.Sprintf("webhook %s has no ready backend and fails closed, so it refuses the pods that would replace evicted ones.",
				webhook.Name),
			Fix: fmt.Sprintf("Repair its backend, or delete the webhook configuration %s if it is no longer used.", webhook.Configuration),
		}, true
	}

	var leaving []leaver
	for _, pod := range s.leaving {
		if isBackend(webhook, pod.Pod) {
			leaving = append(leaving, pod)
		}
	}
	if len(leaving) < backends {
		return Hazard{}, false
	}
	role := "it is the only backend of"
	if backends > 1 {
		if !s.stopTogether(leaving) {
			return Hazard{}, false
		}
		role = "its replicas stop together, and are the only backends of"
	}
	return leaving[0].hazard(
		fmt.Sprintf("%s webhook %s (Service %s), which refuses new pods while it is down.", role, webhook.Name, webhook.Service),
		"Run two replicas on different nodes with a PodDisruptionBudget, and leave its own namespace out of the webhook's namespaceSelector. "+
			"Or set failurePolicy: Ignore."), true
}

func isBackend(webhook *workload.Webhook, pod *workload.Pod) bool {
	if webhook.Backends == nil || pod.Namespace != webhook.Service.Namespace {
		return false
	}
	return pod.Serving() && webhook.Backends.Matches(labels.Set(pod.Labels))
}

// mayIntercept reports whether the webhook could be asked about one of the
// user's pods. Of a namespace's labels only its name is known, so a requirement
// on any other is taken to be met.
func mayIntercept(webhook *workload.Webhook, pod *workload.Pod) bool {
	if pod.System() || !webhook.Objects.Matches(labels.Set(pod.Labels)) {
		return false
	}
	requirements, _ := webhook.Namespaces.Requirements()
	for _, requirement := range requirements {
		if requirement.Key() == corev1.LabelMetadataName && !requirement.Matches(labels.Set{corev1.LabelMetadataName: pod.Namespace}) {
			return false
		}
	}
	return true
}
