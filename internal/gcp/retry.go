package gcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"google.golang.org/api/googleapi"

	"slipway/internal/base/clock"
	"slipway/internal/base/redact"
)

const (
	maxInFlight = 96
	// attemptLimit is the wall time that one request may take.
	attemptLimit = time.Minute
	// writeLimit is the same for a write to GKE, which answers with an operation
	// at once, and is looked for if it does not.
	writeLimit = 30 * time.Second
)

// How long a read is retried for.
const (
	// retryReplies is for when Google answers that it is in trouble.
	retryReplies = time.Minute
	// retryAdvisory takes its place for a read that a run can do without.
	retryAdvisory = 15 * time.Second
	// retryNetwork is for when nothing answers.
	retryNetwork = 10 * time.Second
	// retryRateLimit outlasts a refill of Compute Engine's limits.
	retryRateLimit = 90 * time.Second
)

// retrier paces requests, and repeats the reads that fail for a transient reason.
type retrier struct {
	clock clock.Clock
	pacer *pacer
	// slots has an element for each request in flight.
	slots chan struct{}
	next  http.RoundTripper
	// failing holds the kinds of advisory read whose last try was given up.
	failing sync.Map
}

type advisoryKind struct{}

// asOptionalRead marks advisory reads: those that a run can do without. An outage of one kind of
// them is waited for briefly and once, and not again at every step.
func asOptionalRead(ctx context.Context, kind string) context.Context {
	return context.WithValue(ctx, advisoryKind{}, kind)
}

func (r *retrier) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, fault := r.sendUntilSettled(req)
	r.rememberOutage(req, fault)
	if resp != nil {
		return resp, nil
	}
	return nil, fault
}

// sendUntilSettled returns the last attempt at req. A read gets at least two.
func (r *retrier) sendUntilSettled(req *http.Request) (*http.Response, error) {
	backoff, began := newBackoff(), time.Now()
	var paused time.Duration
	for {
		held, err := r.waitForTurn(req)
		if err != nil {
			return nil, err
		}
		resp, fault := r.attempt(req)
		if isComputeRateLimit(req, fault) {
			r.pacer.pauseUntilRefill(req)
		}
		isRetry := paused > 0
		if isRetry {
			paused += held
		}
		// Against the simulator, the clock shortens pauses but not requests. A pause counts at its full length.
		inRequests := time.Since(began) - r.clock.Wall(paused)
		spent := inRequests + paused
		outOfTime := isRetry && spent >= r.retryLimit(req, resp, fault)
		if outOfTime || !mayRetry(req, fault) {
			return resp, fault
		}
		pause := max(backoff.Pause(), retryAfter(fault))
		paused += pause
		if r.clock.Sleep(req.Context(), pause) != nil {
			return resp, fault
		}
	}
}

// waitForTurn returns when the pacer lets req go, and how long it was held by r.clock.
func (r *retrier) waitForTurn(req *http.Request) (time.Duration, error) {
	asked := time.Now()
	err := r.pacer.wait(req)
	return r.clock.Since(asked), err
}

func mayRetry(req *http.Request, fault error) bool {
	if fault == nil || req.Context().Err() != nil {
		return false
	}
	return isRead(req) && replayable(req) && IsTransient(fault)
}

// isComputeRateLimit reports whether Compute Engine refused req for its rate, without saying when to try again.
func isComputeRateLimit(req *http.Request, fault error) bool {
	return serviceOf(req) == "compute" && isRateLimit(fault) && retryAfter(fault) == 0
}

// retryLimit returns how long req is retried for, given its latest attempt.
func (r *retrier) retryLimit(req *http.Request, resp *http.Response, fault error) time.Duration {
	kind := req.Context().Value(advisoryKind{})
	_, failing := r.failing.Load(kind)
	switch {
	case failing:
		return 0
	case resp == nil:
		return retryNetwork
	case isComputeRateLimit(req, fault):
		return retryRateLimit
	case kind != nil:
		return retryAdvisory
	}
	return retryReplies
}

// rememberOutage records whether an advisory read was given up.
func (r *retrier) rememberOutage(req *http.Request, fault error) {
	kind := req.Context().Value(advisoryKind{})
	if kind == nil || req.Context().Err() != nil {
		return
	}
	if fault != nil && IsTransient(fault) {
		r.failing.Store(kind, true)
	} else {
		r.failing.Delete(kind)
	}
}

// isRead reports whether req changes nothing. Some reads are POSTs, but not in
// the services that slipway writes to.
func isRead(req *http.Request) bool {
	switch serviceOf(req) {
	case "container", "krmapihosting", "storage":
		return req.Method == http.MethodGet
	}
	return true
}

// attempt sends req once and reads the whole reply, so that one cut short is a
// fault. A reply that is not a success comes with its error.
func (r *retrier) attempt(req *http.Request) (*http.Response, error) {
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-req.Context().Done():
		return nil, context.Cause(req.Context())
	}
	limit := attemptLimit
	if serviceOf(req) == "container" && !isRead(req) {
		limit = writeLimit
	}
	ctx, cancel := context.WithTimeout(req.Context(), limit)
	defer cancel()
	resp, err := r.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return nil, unanswered{err}
	}
	body, err := bufferBody(resp)
	if err != nil {
		return nil, unanswered{err}
	}
	if resp.StatusCode == http.StatusOK && req.URL.Query().Get("alt") == "json" && !isObjectOrEmpty(body) {
		// Google's clients would hand their caller a nil for a body of "null".
		return nil, unanswered{errNotAnObject}
	}
	return resp, googleapi.CheckResponseWithBody(resp, body)
}

// bufferBody reads a reply's body and puts a copy in its place. A refusal loses any token that it repeats.
func bufferBody(resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode >= http.StatusMultipleChoices {
		body = []byte(redact.Bearer(string(body), resp.Request))
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}

func isObjectOrEmpty(body []byte) bool {
	content := bytes.TrimSpace(body)
	return len(content) == 0 || content[0] == '{'
}

var errNotAnObject = errors.New("the reply is not a JSON object, so it is not Google's: check the proxy and endpoint settings")

// replayable reports whether req's body can be sent again.
func replayable(req *http.Request) bool {
	return req.Body == nil || req.Body == http.NoBody || req.GetBody != nil
}

// retryAfter returns the pause that a reply asks for, within reason.
func retryAfter(err error) time.Duration {
	const longestSeconds = 30
	seconds, _ := strconv.Atoi(asReply(err).Header.Get("Retry-After"))
	return time.Duration(min(seconds, longestSeconds)) * time.Second
}
