package fields_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/tf/model"
)

// evaluate returns an expression over a resource's attributes, as JSON.
func evaluate(t *testing.T, source string, attribute func(string) (cty.Value, bool)) string {
	t.Helper()
	name := strings.FieldsFunc(source, func(r rune) bool { return r == '.' || r == '[' })[0]
	root, ok := attribute(name)
	if !ok {
		return "no such attribute"
	}
	expression, diags := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	v, more := expression.Value(&hcl.EvalContext{Variables: map[string]cty.Value{name: root}})
	switch {
	case diags.HasErrors() || more.HasErrors():
		t.Fatal(diags, more)
	case v.HasMark(model.Sensitive):
		return "sensitive"
	case !v.IsWhollyKnown():
		return "unknown"
	}
	data, err := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestClusterAttributes(t *testing.T) {
	c := cluster(t, lines(`min_master_version = "1.34"; initial_node_count = 2; node_locations = ["us-central1-b"]; description = var.secret
		resource_labels = { a = "b" }; workload_identity_config { workload_pool = "w" }; node_config { machine_type = "e2-small" }`))
	live := liveCluster(t, `"resourceLabels": {"a": "b", "theirs": "c"}, "masterAuth": {"clientKey": "key"}, "nodePools": [`+plainPool+`],
		"fleet": {"project": "1", "membership": "//gkehub.googleapis.com/projects/1/locations/global/memberships/m"}`)
	for source, want := range map[string][3]string{ // before it exists, in a whole reply, in an empty one
		`id`:                     {`"projects/p/locations/us-central1-a/clusters/c"`},
		`name`:                   {`"c"`},
		`min_master_version`:     {`"1.34"`},
		`initial_node_count`:     {`2`},
		`deletion_protection`:    {`true`},
		`node_locations`:         {`["us-central1-b"]`},
		`resource_labels`:        {`{"a":"b"}`},
		`description`:            {`sensitive`},
		`nonsense`:               {`no such attribute`},
		`endpoint`:               {`unknown`, `"127.0.0.1"`, `""`},
		`master_version`:         {`unknown`, `"1.34.2-gke.100"`, `""`},
		`effective_labels`:       {`unknown`, `{"a":"b","theirs":"c"}`, `{}`},
		`node_pool[*].name`:      {`unknown`, `["x"]`, `[]`},
		`fleet[*].membership_id`: {`[]`, `["m"]`, `[]`},

		`node_config[0].machine_type`:                {`"e2-small"`},
		`workload_identity_config[0].workload_pool`:  {`"w"`},
		`master_auth.0.cluster_ca_certificate`:       {`unknown`, `"Q0E="`, `""`},
		`master_auth.0.client_key`:                   {`unknown`, `sensitive`, `sensitive`},
		`private_cluster_config[0].private_endpoint`: {`unknown`, `"10.0.0.2"`, `""`},
	} {
		if want[1] == "" {
			want[1], want[2] = want[0], want[0]
		}
		for i, have := range []*container.Cluster{nil, live, {}} {
			if got := evaluate(t, source, func(name string) (cty.Value, bool) { return fields.ClusterAttribute(c, have, name) }); got != want[i] {
				t.Errorf("%s, case %d: got %s, want %s", source, i, got, want[i])
			}
		}
	}
}

func TestPoolAttributes(t *testing.T) {
	p := pool(t, lines(`name_prefix = "x"; node_count = 3`))
	live := livePool(t, `"instanceGroupUrls": ["zones/z/instanceGroupManagers/g"]`)
	for source, want := range map[string][2]string{
		`id`:                             {`unknown`, `"projects/p/locations/us-central1-a/clusters/c/nodePools/x"`},
		`cluster`:                        {`"c"`, `"c"`},
		`node_count`:                     {`3`, `3`},
		`version`:                        {`unknown`, `"1.34.2-gke.100"`},
		`autoscaling`:                    {`[]`, `[]`},
		`managed_instance_group_urls`:    {`unknown`, `["zones/z/instanceGroups/g"]`},
		`node_config[0].service_account`: {`unknown`, `"default"`},
	} {
		for i, have := range []*container.NodePool{nil, live} {
			if got := evaluate(t, source, func(name string) (cty.Value, bool) { return fields.PoolAttribute(testID, p, have, name) }); got != want[i] {
				t.Errorf("%s, case %d: got %s, want %s", source, i, got, want[i])
			}
		}
	}
}
