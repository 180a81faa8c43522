package eval_test

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
)

func TestRangingOverAResourceAsksOnlyForWhatIsUsed(t *testing.T) {
	for _, c := range []struct{ arguments, want string }{
		{"for_each = cloud_cluster.c\nv = each.value.zone", "zone"},
		{"for_each = cloud_cluster.c\nv = lookup(each.value, \"zone\")", "zone costly"},
		{"for_each = { a = 1 }\nv = one([for k, c in cloud_cluster.c : c.zone])", "zone"},
		{"for_each = { for k, c in cloud_cluster.c : k => c }\nv = each.value.zone", "zone costly"},
		{"for_each = { a = 1 }\nv = one([for c in cloud_cluster.c : try(c.absent, c.zone)])", "zone costly"},
	} {
		dir := files{"main.tf": "resource \"cloud_cluster\" \"c\" {\nfor_each = { a = 1 }\n}\nresource \"cloud_pool\" \"p\" {\n" + c.arguments + "\n}"}.write(t)
		asked := ""
		o := read(t, dir, eval.Options{}, func(*model.Instance) *eval.Attributes {
			return &eval.Attributes{Names: []string{"zone", "costly"}, Get: func(name string) (cty.Value, string, hcl.Diagnostics) {
				asked += " " + name
				return cty.StringVal("z"), "", nil
			}}
		}).clean()
		pool := o.instance(`cloud_pool.p["a"]`)
		equal(t, c.arguments, []string{asked[1:], flat(pool.Body)}, []string{c.want, "v=z"})
		equal(t, "dependencies", pool.DependsOn, []string{`cloud_cluster.c["a"]`})
	}
}
