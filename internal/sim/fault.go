package sim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Fault is something that goes wrong. Make one with a function such as Refuse,
// narrow it with methods such as On and Times, and pass it to Inject:
//
//	cloud.Inject(sim.LoseReply().On("clusters.create").Times(1))
//
// Unless narrowed, it applies to every request for good.
type Fault struct {
	conditions []func(Request) bool
	// Of the requests that meet the conditions, the first skip are let through.
	// The next times are hit, or all if that is 0. With a period, that repeats.
	skip, times, period int
	// remembered is the key under which the world counts a scenario's fault.
	remembered string

	before  func(*Cloud, *call) error
	after   func(*call, []byte) []byte
	outcome *Outcome
}

// Refuse answers with an HTTP error, and does not carry out the request.
func Refuse(status int) Fault { return RefuseWith(status, "") }

// RefuseWith is Refuse with a message of one's own.
func RefuseWith(status int, message string) Fault {
	return Fault{before: func(_ *Cloud, call *call) error {
		refused := refusal(status)
		if status == http.StatusForbidden && call.route.permission != "" {
			refused = forbidden("Required %q permission(s) for \"projects/%s\".", call.route.permission, call.vars["project"])
		}
		refused.Message = cmp.Or(message, refused.Message)
		refused.Errors[0].Message = refused.Message
		return refused
	}}
}

// LoseReply carries out the request and then drops the connection.
func LoseReply() Fault {
	return Fault{after: func(call *call, body []byte) []byte {
		call.Lost = true
		return body
	}}
}

// Delay holds the request for a modelled duration before it is carried out.
func Delay(d time.Duration) Fault {
	return Fault{before: func(c *Cloud, call *call) error {
		pause(call.http, c.wall(d))
		return nil
	}}
}

// Before calls fn before the request is carried out. fn may use the Cloud, block, or kill the client.
func Before(fn func(Request)) Fault {
	return Fault{before: func(_ *Cloud, call *call) error {
		fn(call.Request)
		return nil
	}}
}

// After calls fn when the request has been carried out and its reply is yet to be sent.
func After(fn func(Request)) Fault {
	return Fault{after: func(call *call, body []byte) []byte {
		call.afterHooks = append(call.afterHooks, fn)
		return body
	}}
}

// End makes the operation that a request starts end as o says. A request that
// starts none does not count, and the project's own state comes first.
func End(o Outcome) Fault { return Fault{outcome: &o} }

// DropFields removes fields from successful replies. A path such as
// "maintenancePolicy.window" matches at any depth, and passes through lists.
func DropFields(paths ...string) Fault {
	return DropFieldsIf(func(path string) bool {
		return slices.ContainsFunc(paths, func(p string) bool { return strings.HasSuffix("."+path, "."+p) })
	})
}

// DropFieldsIf removes the fields that drop picks. It is given whole paths,
// such as "clusters.nodePools.status", in a repeatable order.
func DropFieldsIf(drop func(path string) bool) Fault {
	return Fault{after: func(call *call, body []byte) []byte {
		if call.Status != http.StatusOK {
			return body
		}
		reply := convert[any](json.RawMessage(body))
		dropFields(reply, "", drop)
		return encode(reply)
	}}
}

func dropFields(value any, prefix string, drop func(string) bool) {
	if items, ok := value.([]any); ok {
		for _, item := range items {
			dropFields(item, prefix, drop)
		}
	}
	doc := asDocument(value)
	for _, name := range slices.Sorted(maps.Keys(doc)) {
		if drop(prefix + name) {
			delete(doc, name)
		} else {
			dropFields(doc[name], prefix+name+".", drop)
		}
	}
}

// MissingZones leaves locations out of the lists of clusters and operations,
// and names them in missingZones. With no argument, every location is missing.
func MissingZones(locations ...string) Fault {
	return Fault{before: func(_ *Cloud, call *call) error {
		call.missing = &missingZones{locations}
		return nil
	}}.On("clusters.list", "operations.list").Service("container")
}

// ExpireTokens answers 401 to an access token once a modelled lifetime has passed since its first use.
func ExpireTokens(lifetime time.Duration) Fault {
	var firstUse sync.Map
	return Fault{before: func(c *Cloud, call *call) error {
		first, _ := firstUse.LoadOrStore(call.Token(), call.Time)
		if call.Token() != "" && call.Time.Sub(first.(time.Time)) >= c.wall(lifetime) {
			return refusal(http.StatusUnauthorized).withInfo("ACCESS_TOKEN_EXPIRED", "googleapis.com", nil)
		}
		return nil
	}}
}

// If narrows the fault to the requests that meet a condition, which may use the Cloud.
func (f Fault) If(condition func(Request) bool) Fault {
	f.conditions = append(slices.Clip(f.conditions), condition)
	return f
}

// On narrows it to calls such as "clusters.create", "nodePools.update" or "operations.get".
func (f Fault) On(calls ...string) Fault {
	return f.If(func(r Request) bool { return slices.Contains(calls, r.Call) })
}

// Service narrows it to services such as "container" or "compute".
func (f Fault) Service(services ...string) Fault {
	return f.If(func(r Request) bool { return slices.Contains(services, r.Service) })
}

// Reads narrows it to requests that change nothing.
func (f Fault) Reads() Fault { return f.If(func(r Request) bool { return !r.Write }) }

// Writes narrows it to requests that change something.
func (f Fault) Writes() Fault { return f.If(func(r Request) bool { return r.Write }) }

// Named narrows it to requests whose path has the name, or that create a cluster or pool of that name.
func (f Fault) Named(name string) Fault {
	return f.If(func(r Request) bool {
		cluster, pools := r.Creates()
		for _, pool := range pools {
			if pool.Name == name {
				return true
			}
		}
		segments := strings.FieldsFunc(r.Path, func(c rune) bool { return c == '/' || c == ':' })
		return orZero(cluster).Name == name || slices.Contains(segments, name)
	})
}

// Skip lets the first n requests that it would hit pass.
func (f Fault) Skip(n int) Fault {
	f.skip = n
	return f
}

// Times ends the fault once it has hit n requests.
func (f Fault) Times(n int) Fault {
	f.times = n
	return f
}

// Bursts hits the first n of every period requests.
func (f Fault) Bursts(n, period int) Fault {
	f.times, f.period = n, period
	return f
}
