package impact

import (
	"hash/fnv"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"slipway/internal/sim"
)

func TestRepliesThatLackFieldsGiveNoPanicAndNoFalseError(t *testing.T) {
	t.Parallel()
	s := build(t, folder{})
	s.Cloud.Deploy("main", sim.Shop()...)
	var seed atomic.Int64
	s.Cloud.Inject(sim.DropFieldsIf(func(path string) bool {
		hash := fnv.New32()
		_, _ = hash.Write([]byte(strconv.FormatInt(seed.Load(), 10) + path))
		return !strings.HasSuffix(path, "name") && hash.Sum32()>>8%8 == 0
	}).Service("container"))

	for _, edited := range []folder{{nodes: "spot = true"}, {nodes: billingLabel, cluster: "enable_intranode_visibility = true"}} {
		s.edit(edited)
		for round := range int64(12) {
			seed.Store(round)
			for _, finding := range s.report("check").Findings {
				if finding.Severity == "error" && strings.HasPrefix(finding.Message, "shop/") {
					t.Errorf("seed %d: %+v", round, finding)
				}
			}
		}
	}
}
