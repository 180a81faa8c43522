package fields

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/testenv"
	"slipway/internal/tf/model"
)

// asWritten returns the arguments that would make the request with these attributes.
func asWritten(block *argument, attributes map[string]cty.Value) cty.Value {
	for name, v := range attributes {
		v, _ = v.Unmark()
		attributes[name] = v
		switch a := block.byName[name]; {
		case a.is(output) || v.RawEquals(cty.EmptyTupleVal):
			delete(attributes, name)
		case !a.isBlock() && !a.is(required) && v.RawEquals(a.plainCty(a.zero)): // The request left it out.
			delete(attributes, name)
		case a.isBlock():
			var items []cty.Value
			for _, item := range v.AsValueSlice() {
				items = append(items, asWritten(a, item.AsValueMap()))
			}
			attributes[name] = cty.TupleVal(items)
		}
	}
	return cty.ObjectVal(attributes)
}

// Whatever real GKE made of a create request, asking for the same again must
// show no change.
func TestRealRepliesAreNoChange(t *testing.T) {
	logs, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "recordings"), "*.log"))
	compared := 0
	for _, log := range logs {
		content, err := os.ReadFile(log)
		if err != nil {
			t.Fatal(err)
		}
		var asked createRequest
		for exchange := range strings.SplitSeq(string(content), "\n---\n") {
			changes, isResult := asked.compare(t, exchange)
			if isResult {
				compared++
			}
			if len(changes) > 0 {
				t.Errorf("%s: %+v", filepath.Base(log), changes)
			}
		}
	}
	if compared < len(logs) {
		t.Errorf("only %d creates were compared, in %d recordings", compared, len(logs))
	}
	t.Logf("%d creates compared", compared)
}

// createRequest is the last create in a recording whose result has not been seen.
type createRequest struct {
	Cluster  *container.Cluster
	NodePool *container.NodePool
}

// compare takes in one request or reply. If that shows the result of the
// create, it returns how the two differ.
func (asked *createRequest) compare(t *testing.T, exchange string) (changes []spec.Change, isResult bool) {
	_, body, _ := strings.Cut(exchange, "\n{")
	decoder := json.NewDecoder(strings.NewReader("{" + body))
	switch {
	case strings.HasPrefix(strings.TrimSpace(exchange), "POST https://container"):
		*asked = createRequest{}
		_ = decoder.Decode(asked) // Other posts leave both nil.
	case !strings.Contains(body, `"status": "RUNNING"`) || strings.Contains(body, `"operationType"`):
	case asked.Cluster != nil && strings.Contains(body, `"currentMasterVersion"`):
		have := &container.Cluster{}
		if err := decoder.Decode(have); err != nil {
			t.Fatal(err)
		}
		written := clusterTable().attributes(reflect.ValueOf(asked.Cluster))
		want, _ := Cluster(&model.Instance{Body: &model.Value{Cty: asWritten(clusterTable(), written)}}, Lenient)
		changes = DiffCluster(want, have, nil)
		if len(have.NodePools) > 0 {
			changes = append(changes, DiffPool(want.Pools[0], have.NodePools[0], nil, nil)...)
		}
		asked.Cluster = nil
		return changes, true
	case asked.NodePool != nil && !strings.Contains(body, `"nodePools"`) && strings.Contains(body, `"instanceGroupUrls"`):
		have := &container.NodePool{}
		if err := decoder.Decode(have); err != nil {
			t.Fatal(err)
		}
		written := asWritten(poolTable(), poolTable().attributes(reflect.ValueOf(asked.NodePool)))
		want, _ := Pool(&model.Instance{Body: &model.Value{Cty: written}}, Lenient)
		asked.NodePool = nil
		return DiffPool(want, have, nil, nil), true
	}
	return nil, false
}
