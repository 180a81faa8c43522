package workload

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
)

func decoded[T any](t *testing.T, object string) *T {
	t.Helper()
	var fact T
	if err := json.Unmarshal([]byte(object), &fact); err != nil {
		t.Fatal(err)
	}
	return &fact
}

func TestAPodIsReadAsTheSchedulerReadsIt(t *testing.T) {
	pod := decoded[Pod](t, `{"metadata":{"namespace":"shop","name":"web-7d9-x","labels":{"app":"web","pod-template-hash":"7d9"},
		"creationTimestamp":null,"annotations":{"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes":"a,scratch"},
		"ownerReferences":[{"kind":"ConfigMap","name":"c"},{"kind":"ReplicaSet","name":"web-7d9","controller":true}]},
	"spec":{"nodeName":"n","nodeSelector":{"tier":"web"},"tolerations":[{"key":"spot","operator":"Exists"}],
		"affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[
			{"topologyKey":"kubernetes.io/hostname","labelSelector":{"matchLabels":{"app":"web"}}}]}},
		"initContainers":[{"image":"init","resources":{"requests":{"cpu":"2"}}},
			{"image":"proxy","restartPolicy":"Always","resources":{"requests":{"memory":"1Gi"}}}],
		"containers":[{"image":"web","resources":{"requests":{"cpu":"500m","memory":"1Gi","nvidia.com/gpu":"1"}},
			"volumeMounts":[{"name":"scratch","mountPath":"/data"}]}],
		"volumes":[{"name":"scratch","emptyDir":{}},{"name":"token","projected":{}}]},
	"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True","lastTransitionTime":null}]}}`)

	if got, want := pod.Workload(), (Workload{"Deployment", "shop", "web"}); got != want {
		t.Errorf("workload: got %v, want %v", got, want)
	}
	if want := (Resources{MilliCPU: 2000, Memory: 2 << 30, GPUs: 1, Pods: 1}); pod.Requests != want {
		t.Errorf("requests: got %+v, want %+v", pod.Requests, want)
	}
	if !pod.Moves() || !pod.Serving() || pod.Bare() || len(ExclusionsSelecting([]*Pod{pod})[pod]) != 1 {
		t.Errorf("got %+v", pod)
	}
	if len(pod.Volumes) != 1 || !pod.Volumes[0].Disposable || pod.Volumes[0].WrittenAt[0] != "/data" {
		t.Errorf("volumes: got %+v", pod.Volumes)
	}
	web := map[string]string{"tier": "web"}
	for name, c := range map[string]struct {
		node Node
		want bool
	}{
		"its label":         {Node{Labels: web}, true},
		"no label":          {Node{}, false},
		"a tolerated taint": {Node{Labels: web, Taints: []corev1.Taint{{Key: "spot", Effect: "NoSchedule"}}}, true},
		"another taint":     {Node{Labels: web, Taints: []corev1.Taint{{Key: "gpu", Effect: "NoSchedule"}}}, false},
		"a preference":      {Node{Labels: web, Taints: []corev1.Taint{{Key: "gpu", Effect: "PreferNoSchedule"}}}, true},
	} {
		if got := pod.Placement.Allows(&c.node); got != c.want {
			t.Errorf("a node with %s: got %v", name, got)
		}
	}
}

func TestPodsThatStayWithTheirNodeOrHaveFinishedDoNotMove(t *testing.T) {
	for _, object := range []string{
		`{"metadata":{"ownerReferences":[{"kind":"DaemonSet","name":"agent","controller":true}]}}`,
		`{"metadata":{"annotations":{"kubernetes.io/config.mirror":""}}}`,
		`{"status":{"phase":"Succeeded"}}`,
	} {
		if decoded[Pod](t, object).Moves() {
			t.Errorf("moves: %s", object)
		}
	}
}

func TestDeprecatedAPIsArePickedFromTheMetrics(t *testing.T) {
	got := deprecatedAPIsIn([]byte(`# HELP apiserver_requested_deprecated_apis [STABLE]
apiserver_requested_deprecated_apis{group="batch",removed_release="1.25",resource="cronjobs",subresource="",version="v1beta1"} 1
apiserver_requested_deprecated_apis{group="batch",removed_release="1.25",resource="cronjobs",subresource="status",version="v1beta1"} 1
apiserver_requested_deprecated_apis{group="",removed_release="",resource="endpoints",subresource="",version="v1"} 0
`))
	if len(got) != 1 || got[0] != (DeprecatedAPI{"batch", "v1beta1", "cronjobs", "1.25"}) {
		t.Errorf("got %v", got)
	}
}

func TestTheIndexFindsEveryBudgetThatSelectsAPod(t *testing.T) {
	pod := &Pod{Namespace: "shop", Labels: map[string]string{"app": "web", "release": "r"}}
	for selector, want := range map[string]int{
		`null`: 0, `{}`: 1, `{"matchLabels":{"app":"web","release":"r"}}`: 1, `{"matchLabels":{"app":"web","release":"other"}}`: 0,
		`{"matchExpressions":[{"key":"app","operator":"In","values":["db","web"]}]}`: 1,
		`{"matchExpressions":[{"key":"app","operator":"NotIn","values":["db"]}]}`:    1,
		`{"matchExpressions":[{"key":"app","operator":"Sideways"}]}`:                 0,
	} {
		var budgets []*Budget
		for _, namespace := range []string{"shop", "other"} {
			budgets = append(budgets, decoded[Budget](t, `{"metadata":{"namespace":"`+namespace+`"},"spec":{"selector":`+selector+`}}`))
		}
		if got := IndexBudgets(budgets).Selecting(pod); len(got) != want {
			t.Errorf("%s: got %v", selector, got)
		}
	}
}

func TestABudgetThatIsOnlySpentMayAllowLater(t *testing.T) {
	for object, want := range map[string]bool{
		`{"status":{"expectedPods":3,"currentHealthy":3,"desiredHealthy":3}}`:                        true,
		`{"status":{"expectedPods":3,"currentHealthy":2,"desiredHealthy":3}}`:                        true,
		`{"status":{"expectedPods":3,"currentHealthy":2,"desiredHealthy":2}}`:                        false,
		`{"status":{"expectedPods":3,"currentHealthy":3,"desiredHealthy":2,"disruptionsAllowed":1}}`: false,
		`{"status":{"expectedPods":3,"currentHealthy":3,"desiredHealthy":2}}`:                        false,
		`{"spec":{"maxUnavailable":1}}`:                                                              false,
		`{"metadata":{"generation":2},"status":{"expectedPods":3,"desiredHealthy":3}}`:               true,
		`{"metadata":{"generation":1},"spec":{"maxUnavailable":1}}`:                                  false,
		`{"metadata":{"generation":1},"spec":{"maxUnavailable":0}}`:                                  true,
	} {
		if got := decoded[Budget](t, object).NeverAllows(); got != want {
			t.Errorf("%s: got %v", object, got)
		}
	}
}

func TestWhichPodsAnExclusionSelects(t *testing.T) {
	const web = `"labelSelector":{"matchLabels":{"app":"web"}}`
	away := func(term string) string {
		return `"affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[{"topologyKey":"k"` + term + `}]}}`
	}
	for spec, want := range map[string]string{
		away(`,` + web):                                               "shop",
		away(`,"namespaces":["blog"],` + web):                         "blog",
		away(`,"namespaceSelector":{},` + web):                        "shop blog",
		away(`,"namespaceSelector":{"matchLabels":{"a":"b"}},` + web): "",
		away(``): "",
		`"containers":[{"ports":[{"hostPort":80,"protocol":"TCP"}]}]`:    "shop blog",
		`"containers":[{"ports":[{"hostPort":80,"protocol":"UDP"}]}]`:    "",
		`"containers":[{"ports":[{"hostPort":80,"hostIP":"10.0.0.1"}]}]`: "",
		`"containers":[{"ports":[{"containerPort":80}]}]`:                "",
	} {
		pods := []*Pod{decoded[Pod](t, `{"metadata":{"namespace":"shop"},"spec":{`+spec+`}}`)}
		for _, namespace := range []string{"shop", "blog"} {
			pods = append(pods, &Pod{Namespace: namespace, Labels: map[string]string{"app": "web"}, Exclusions: []*Exclusion{HostPort(80, "")}})
		}
		shared := sharedExclusions{}
		for _, pod := range pods {
			shared.share(pod)
		}
		var got []string
		for _, pod := range pods[1:] {
			if slices.ContainsFunc(ExclusionsSelecting(pods)[pod], func(e *Exclusion) bool { return slices.Contains(pods[0].Exclusions, e) }) {
				got = append(got, pod.Namespace)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestADiskFindsItsZoneUnderAnyLabel(t *testing.T) {
	for _, onNode := range ZoneLabels {
		node := decoded[Node](t, `{"metadata":{"labels":{"`+onNode+`":"us-east4-a"}}}`)
		for _, onDisk := range ZoneLabels {
			if node.Zone() != "us-east4-a" || !NewPlacement(map[string]string{onDisk: "us-east4-a"}, nil, nil).Selects(node) {
				t.Errorf("a node with %s does not suit %s", onNode, onDisk)
			}
		}
	}
}
