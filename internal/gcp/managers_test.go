package gcp

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"slipway/internal/spec"
)

// growingGroups answers for a zone whose instance groups g0, g1 and so on all have one size.
type growingGroups struct {
	count          int
	size, requests atomic.Int64
}

func (z *growingGroups) RoundTrip(req *http.Request) (*http.Response, error) {
	z.requests.Add(1)
	size := z.size.Load()
	time.Sleep(50 * time.Millisecond)
	if path.Base(req.URL.Path) != "instanceGroupManagers" {
		return replyWith(http.StatusOK, fmt.Sprintf(`{"targetSize":%d}`, size)), nil
	}
	items := make([]string, z.count)
	for i := range items {
		items[i] = fmt.Sprintf(`{"name":"g%d","targetSize":%d}`, i, size)
	}
	return replyWith(http.StatusOK, `{"items":[`+strings.Join(items, ",")+`]}`), nil
}

func TestAFleetSharesListingsOfItsGroupsAndGetsNoStaleOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		zone := &growingGroups{count: 1000}
		client := connect(t, Options{Transport: zone}, &spec.Access{AccessToken: "t"})
		var reads sync.WaitGroup
		for i := range zone.count {
			group, sizeBefore := Group{"p", "z", fmt.Sprint("g", i)}, zone.size.Add(1)
			reads.Go(func() {
				manager := client.Managers(t.Context(), []Group{group})[group]
				if manager == nil || manager.TargetSize < sizeBefore {
					t.Errorf("%s: got %+v, but its size was %d before the read", group.Name, manager, sizeBefore)
				}
			})
			time.Sleep(300 * time.Microsecond)
		}
		reads.Wait()
		if sent := zone.requests.Load(); sent > 100 {
			t.Errorf("%d requests for %d groups", sent, zone.count)
		}
	})
}
