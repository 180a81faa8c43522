package chaos

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"slipway/internal/base/clock"
)

// fate is how a run is cut short. The zero fate lets it finish.
type fate struct {
	// at counts requests, or with writes only those that change something.
	at     int
	writes bool
	// after lets that request be carried out first.
	after bool
	// gently is Ctrl-C. Otherwise the process is dead at once.
	gently bool
	// latency decides how long each request takes to arrive.
	latency chance
}

// randomFate aims at writes as often as at reads, since there are far fewer.
func (w *world) randomFate() fate {
	f := fate{after: w.dice.oneIn(2), gently: w.dice.oneIn(4), latency: chance(w.dice.Uint64())}
	switch w.dice.upTo(5) {
	case 0, 1:
		f.at, f.writes = 1+w.dice.upTo(3<<w.dice.upTo(3)), true
	case 2, 3:
		f.at = 1 + w.dice.upTo(10<<w.dice.upTo(4))
	}
	return f
}

// network is one run's way to the cloud, which its fate cuts.
type network struct {
	world      *world
	fate       fate
	kill       context.CancelFunc
	interrupts chan<- os.Signal

	mu      sync.Mutex
	counted int
	dead    bool
}

var errDead = errors.New("the process is dead")

// maxLatency is a modelled third of a second.
const maxLatency = time.Second / 3 / speed

func (n *network) RoundTrip(req *http.Request) (*http.Response, error) {
	description, err := describe(req)
	if err != nil {
		return nil, err
	}
	// The fake clock moves only when all goroutines wait. Giving each request an
	// instant of its own therefore puts concurrent requests in a repeatable order.
	latency := time.Duration(1 + n.fate.latency.upTo(int(maxLatency), description))
	if err := (clock.Clock{}).Sleep(req.Context(), latency); err != nil {
		return nil, err
	}
	n.world.tracef("%s", description)

	dead, fatal := n.count(req)
	if dead {
		return nil, errDead
	}
	if !fatal {
		return n.world.transport.RoundTrip(req)
	}
	if n.fate.after {
		if resp, err := n.world.transport.RoundTrip(req); err == nil {
			resp.Body.Close()
		}
	}
	if n.fate.gently {
		n.interrupts <- os.Interrupt
		<-req.Context().Done()
	} else {
		n.kill()
	}
	return nil, errDead
}

// describe returns what a request asks for, leaving out what is drawn at random.
func describe(req *http.Request) (string, error) {
	query := req.URL.Query()
	query.Del("requestId")
	description := req.Method + " " + req.URL.Path + "?" + query.Encode()
	if req.Body == nil {
		return description, nil
	}
	defer req.Body.Close()
	body, err := io.ReadAll(req.Body)
	req.Body = io.NopCloser(bytes.NewReader(body))
	return description + " " + string(body), err
}

// count reports whether the process is dead already, and whether req is the request that ends it.
func (n *network) count(req *http.Request) (dead, fatal bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.dead || (n.fate.writes && !isWrite(req)) {
		return n.dead, false
	}
	n.counted++
	fatal = n.counted == n.fate.at
	n.dead = fatal && !n.fate.gently
	return false, fatal
}

func isWrite(req *http.Request) bool {
	toKubernetes := req.URL.Scheme == "https"
	toGKE := strings.Contains(req.URL.Path, "/container/") || strings.Contains(req.URL.Path, "/krmapihosting/")
	return req.Method != http.MethodGet && (toKubernetes || toGKE)
}

func (n *network) isDead() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.dead
}
