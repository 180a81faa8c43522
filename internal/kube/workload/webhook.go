package workload

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"slipway/internal/kube"
)

// Webhook is an admission webhook that runs in the cluster, is asked about new
// pods, and refuses them when it does not answer. No other kind is read.
type Webhook struct {
	// Name is the webhook's own, and Configuration that of the object that holds it.
	Name, Configuration string
	Service             Name
	// ServiceMissing is true if the Service does not exist.
	ServiceMissing bool
	// Backends selects the pods behind the Service, in its namespace. It is nil
	// if the Service is missing or has no selector.
	Backends labels.Selector
	// Namespaces and Objects select the pods that the webhook is asked about.
	Namespaces, Objects labels.Selector
}

type webhookConfigurationObject struct {
	Metadata metadata        `json:"metadata"`
	Webhooks []webhookObject `json:"webhooks"`
}

type webhookObject struct {
	Name          string `json:"name"`
	FailurePolicy string `json:"failurePolicy"`
	ClientConfig  struct {
		Service *metadata `json:"service"`
	} `json:"clientConfig"`
	Rules      []admissionRule       `json:"rules"`
	Namespaces *metav1.LabelSelector `json:"namespaceSelector"`
	Objects    *metav1.LabelSelector `json:"objectSelector"`
}

type admissionRule struct {
	Operations []string `json:"operations"`
	Groups     []string `json:"apiGroups"`
	Resources  []string `json:"resources"`
}

func (r admissionRule) coversNewPods() bool {
	covers := func(listed []string, wanted string) bool {
		return slices.Contains(listed, wanted) || slices.Contains(listed, "*") || slices.Contains(listed, "*/*")
	}
	return covers(r.Operations, "CREATE") && covers(r.Groups, "") && covers(r.Resources, "pods")
}

func (o *webhookConfigurationObject) failingClosed() []*Webhook {
	orEverything := func(written *metav1.LabelSelector) labels.Selector {
		if written == nil {
			return labels.Everything()
		}
		return selectorOf(written)
	}
	var webhooks []*Webhook
	for _, hook := range o.Webhooks {
		if hook.FailurePolicy == "Ignore" || hook.ClientConfig.Service == nil {
			continue
		}
		if !slices.ContainsFunc(hook.Rules, admissionRule.coversNewPods) {
			continue
		}
		webhooks = append(webhooks, &Webhook{
			Name:          hook.Name,
			Configuration: o.Metadata.Name,
			Service:       hook.ClientConfig.Service.name(),
			Namespaces:    orEverything(hook.Namespaces),
			Objects:       orEverything(hook.Objects),
		})
	}
	return webhooks
}

func listWebhooks(ctx context.Context, client *kube.Client) ([]*Webhook, error) {
	var webhooks []*Webhook
	for _, kind := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		resource := kube.Resource{Group: "admissionregistration.k8s.io", Version: "v1", Resource: kind}
		err := kube.Each(ctx, client, kube.Query{Resource: resource}, func(configuration *webhookConfigurationObject) {
			webhooks = append(webhooks, configuration.failingClosed()...)
		})
		if err != nil {
			return nil, err
		}
	}
	// GKE keeps its own webhooks available.
	webhooks = slices.DeleteFunc(webhooks, func(w *Webhook) bool { return kube.IsSystemNamespace(w.Service.Namespace) })
	if err := findBackends(ctx, client, webhooks); err != nil {
		return nil, err
	}
	return webhooks, nil
}

type serviceObject struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Selector map[string]string `json:"selector"`
	} `json:"spec"`
}

// findBackends reads the Services of the namespaces in which webhooks run.
func findBackends(ctx context.Context, client *kube.Client, webhooks []*Webhook) error {
	selectors := map[Name]map[string]string{}
	namespaceRead := map[string]bool{}
	for _, webhook := range webhooks {
		if namespace := webhook.Service.Namespace; !namespaceRead[namespace] {
			namespaceRead[namespace] = true
			query := kube.Query{Resource: kube.Resource{Version: "v1", Resource: "services"}, Namespace: namespace}
			err := kube.Each(ctx, client, query, func(s *serviceObject) { selectors[s.Metadata.name()] = s.Spec.Selector })
			if err != nil {
				return err
			}
		}
		selector, exists := selectors[webhook.Service]
		webhook.ServiceMissing = !exists
		if len(selector) > 0 {
			webhook.Backends = labels.SelectorFromValidatedSet(selector)
		}
	}
	return nil
}
