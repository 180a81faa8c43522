// Package sim is a small Google Cloud as an http.Handler: GKE, and the parts of
// other services that GKE's clients read. It serves https://S.googleapis.com/X
// at /S/X.
//
// It shares no code with the rest of slipway, so that it stays an honest
// witness. Nothing runs in the background: each request first brings the world
// up to the present, which lets tests run it under testing/synctest.
package sim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"
)

// maxBody is the largest request that is read.
const maxBody = 8 << 20

// Options configure a Cloud. The zero value is a healthy cloud, in memory and in real time.
type Options struct {
	// Scenario names one of Scenarios, or several joined by commas.
	Scenario string
	// Speed is how many modelled seconds pass in a real one. Zero means 1.
	Speed float64
	// Latency delays each request, in real time.
	Latency time.Duration
	// Dir keeps the world on disk. Several processes may share it.
	Dir string
	// Kubernetes opens a loopback port for each cluster that is read, on which its
	// Kubernetes API answers until Close. Leave it off under testing/synctest.
	Kubernetes bool
	// LastingEndpoints reports each cluster's lasting endpoint even while another
	// process holds its port. That suits a kubeconfig, which outlives both.
	LastingEndpoints bool
	// Log receives each request once it is answered. When it is set, Requests keeps none.
	Log func(Request)
}

// Cloud is a simulated Google Cloud. It is safe for concurrent use.
type Cloud struct {
	options Options
	// endpoints gives a cluster its addresses and CA. It is called without the
	// lock, once for each version of a cluster that is served.
	endpoints func(*cluster) endpoints
	// claimEndpoint serves a cluster at its lasting endpoint, if that is free.
	claimEndpoint func(key string)
	closers       []func() error

	mu    sync.Mutex // guards world, store and kubernetesChanged
	world *world
	store *store // nil when the world lives in memory
	// kubernetesChanged wakes the watches of every cluster. It is nil while none waits.
	kubernetesChanged chan struct{}

	faults faultSet

	logMu sync.Mutex
	log   []Request
}

// New returns a Cloud, with the world found in options.Dir if there is one.
func New(options Options) (*Cloud, error) {
	options.Speed = cmp.Or(options.Speed, 1)
	if !(options.Speed > 0) || math.IsInf(options.Speed, 0) {
		return nil, fmt.Errorf("the simulator's speed must be a positive number, not %v", options.Speed)
	}
	if options.Latency < 0 {
		return nil, fmt.Errorf("the simulator's latency cannot be negative (%v)", options.Latency)
	}
	chosen, err := findScenarios(options.Scenario)
	if err != nil {
		return nil, err
	}
	c := &Cloud{options: options, endpoints: closedEndpoints, world: newWorld(chosen)}
	for _, s := range chosen {
		c.Inject(s.rememberedFaults()...)
	}
	if options.Dir != "" {
		c.store, err = openStore(options.Dir, c.world)
		if err != nil {
			return nil, err
		}
	}
	if options.Kubernetes {
		if err := c.serveKubernetes(); err != nil {
			return nil, fmt.Errorf("serving Kubernetes: %w", err)
		}
	}
	return c, nil
}

// Close stops whatever the Cloud started. Its world is already saved.
func (c *Cloud) Close() error {
	var errs []error
	for _, stop := range c.closers {
		errs = append(errs, stop())
	}
	return errors.Join(errs...)
}

// wall returns how long the modelled duration d really takes.
func (c *Cloud) wall(d time.Duration) time.Duration {
	return time.Duration(float64(d) / c.options.Speed)
}

// transact runs fn alone on an up-to-date world, and saves what it changed.
// Nothing is rolled back, so fn must find its errors before its first change.
func (c *Cloud) transact(fn func(now time.Time) error) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.store != nil {
		if err := c.store.begin(c.world); err != nil {
			return err
		}
		defer func() { err = cmp.Or(c.store.end(c.world), err) }()
	}
	now := time.Now()
	c.advance(now)
	return fn(now)
}

// ServeHTTP answers one API request.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body, lost := c.exchange(r)
	if lost {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", fmt.Sprint(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has left needs no reply.
}

const contentType = "application/json; charset=UTF-8"

// exchange takes a request through faults, its handler and the log.
func (c *Cloud) exchange(r *http.Request) (status int, body []byte, lost bool) {
	call, err := newCall(r)
	pause(r, c.options.Latency)
	if err == nil {
		err = c.faultsBefore(call)
	}
	if err == nil {
		body, err = c.answer(call)
	}
	call.Status = http.StatusOK
	if err != nil {
		call.Status, body = encodeError(err)
	}
	body = c.faultsAfter(call, body)
	c.record(call.Request)
	call.runAfterHooks()
	return call.Status, body, call.Lost
}

// answer runs the handler under the lock. Decoding and encoding happen outside it.
func (c *Cloud) answer(call *call) ([]byte, error) {
	if err := call.decode(); err != nil {
		return nil, err
	}
	var reply any
	err := c.transact(func(now time.Time) (err error) {
		call.now = now
		if err := c.authorize(call); err != nil {
			return err
		}
		reply, err = call.route.handle(c, call)
		return err
	})
	if err != nil {
		return nil, err
	}
	if later, ok := reply.(deferred); ok {
		reply = later()
	}
	body, ok := reply.(json.RawMessage)
	if !ok {
		body = encode(reply)
	}
	if wanted := call.Query.Get("fields"); wanted != "" {
		mask, rest := parseMask(wanted)
		if rest != "" {
			return nil, invalid("Invalid field selection %q.", wanted)
		}
		body = encode(mask.apply(convert[any](body)))
	}
	if call.beta() {
		body = bytes.ReplaceAll(body, []byte(gkeBase), []byte(strings.Replace(gkeBase, "/v1/", "/v1beta1/", 1)))
	}
	return body, nil
}

// deferred is a reply that is built after the lock is released. It may read
// only records, which never change once they are in the world.
type deferred func() any

// pause waits for the real duration d, or until the client leaves.
func pause(r *http.Request, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-r.Context().Done():
	}
}

// Transport returns a RoundTripper that reaches the Cloud without a socket,
// as testing/synctest requires. It takes both https://S.googleapis.com/X and
// http://ANY/S/X.
func (c *Cloud) Transport() http.RoundTripper { return transport{c} }

type transport struct{ cloud *Cloud }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	local := r.Clone(r.Context())
	if service, ok := strings.CutSuffix(r.URL.Host, ".googleapis.com"); ok {
		local.URL.Path = "/" + service + r.URL.Path
	}
	status, body, lost := t.cloud.exchange(local)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if lost {
		return nil, io.ErrUnexpectedEOF
	}
	return &http.Response{
		Status: fmt.Sprintf("%d %s", status, http.StatusText(status)), StatusCode: status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header:        http.Header{"Content-Type": {contentType}},
		Body:          io.NopCloser(bytes.NewReader(body)),
		ContentLength: int64(len(body)), Request: r,
	}, nil
}
