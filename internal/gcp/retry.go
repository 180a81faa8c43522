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

	"golang.org/x/time/rate"
	"google.golang.org/api/googleapi"

	"slipway/internal/base/clock"
)

const (
	maxInFlight = 96
	// attemptLimit is the wall time that one request may take.
	attemptLimit = time.Minute
	// writeLimit is the same for a write to GKE, which answers with an operation
	// at once, and is looked for if it does not.
	writeLimit = 30 * time.Second
	// A read is retried for this long when Google answers that it is in
	// trouble, and when nothing answers.
	retryReplies = time.Minute
	retryNetwork = 10 * time.Second
	// retryAdvisory takes the place of retryReplies for an advisory read.
	retryAdvisory = 15 * time.Second
	// GKE allows a project 3,000 requests a minute. No minute holds more than
	// quotaBurst + 60 × quotaRate, which leaves room for polls and other tools.
	quotaRate  = 35
	quotaBurst = 600
)

// retrier paces requests, and repeats the reads that fail for a passing reason.
type retrier struct {
	clock clock.Clock
	quota *quota
	slots chan struct{}
	next  http.RoundTripper
	// failing holds the kinds of advisory read whose last try was given up.
	failing sync.Map
}

type advisoryKind struct{}

// advisory marks reads that a run can do without. An outage of one kind of
// them is sat out briefly and once, and not again at every step.
func advisory(ctx context.Context, kind string) context.Context {
	return context.WithValue(ctx, advisoryKind{}, kind)
}

// limit returns how long req is retried for.
func (r *retrier) limit(req *http.Request, answered bool) time.Duration {
	kind := req.Context().Value(advisoryKind{})
	switch _, failing := r.failing.Load(kind); {
	case failing:
		return 0
	case !answered:
		return retryNetwork
	case kind != nil:
		return retryAdvisory
	}
	return retryReplies
}

// note remembers how an advisory read ended.
func (r *retrier) note(req *http.Request, fault error) {
	switch kind := req.Context().Value(advisoryKind{}); {
	case kind == nil || req.Context().Err() != nil:
	case fault != nil && IsTransient(fault):
		r.failing.Store(kind, true)
	default:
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

func (r *retrier) RoundTrip(req *http.Request) (*http.Response, error) {
	backoff, waited := newBackoff(), time.Duration(0)
	for began := time.Now(); ; {
		resp, fault := r.attempt(req)
		limit := r.limit(req, resp != nil)
		// Time spent on requests counts as it is; only pauses are modelled.
		spent := time.Since(began) - r.clock.Wall(waited) + waited
		if fault != nil && isRead(req) && replayable(req) && IsTransient(fault) && req.Context().Err() == nil && (spent < limit || waited == 0) {
			pause := max(backoff.Pause(), retryAfter(fault))
			waited += pause
			if r.clock.Sleep(req.Context(), pause) == nil {
				continue
			}
		}
		r.note(req, fault)
		if resp != nil {
			return resp, nil
		}
		return nil, fault
	}
}

// attempt sends req once and reads the whole reply, so that one cut short is a
// fault. A reply that is not a success comes with its error.
func (r *retrier) attempt(req *http.Request) (*http.Response, error) {
	if err := r.quota.wait(req, r.clock); err != nil {
		return nil, err
	}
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
		return nil, unanswerable{err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, unanswerable{err}
	}
	if content := bytes.TrimSpace(body); resp.StatusCode == http.StatusOK && req.URL.Query().Get("alt") == "json" && len(content) > 0 && content[0] != '{' {
		// Google's clients would hand their caller a nil for a body of "null".
		return nil, unanswerable{errNotAnObject}
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		body = withoutToken(body, resp.Request)
	}
	reply := *resp
	reply.Body = io.NopCloser(bytes.NewReader(body))
	return &reply, googleapi.CheckResponseWithBody(resp, body)
}

var errNotAnObject = errors.New("the reply is not a JSON object, so it is not Google's: check the proxy and endpoint settings")

func replayable(req *http.Request) bool {
	return req.Body == nil || req.Body == http.NoBody || req.GetBody != nil
}

// resend returns a copy of req with its body rewound.
func resend(ctx context.Context, req *http.Request) (*http.Request, error) {
	again := req.Clone(ctx)
	if req.GetBody == nil {
		return again, nil
	}
	var err error
	again.Body, err = req.GetBody()
	return again, err
}

// retryAfter returns the pause that a reply asks for, within reason.
func retryAfter(err error) time.Duration {
	seconds, _ := strconv.Atoi(asReply(err).Header.Get("Retry-After"))
	return time.Duration(min(seconds, 30)) * time.Second
}

// quota keeps each project's GKE requests under Google's limit.
type quota struct {
	projects sync.Map // project → *rate.Limiter
}

type sharedPoll struct{}

// wait returns when req may be sent. The poll that serves a whole project
// never queues, or a fleet's creates would delay noticing their own ends.
func (q *quota) wait(req *http.Request, c clock.Clock) error {
	if serviceOf(req) != "container" || req.Context().Value(sharedPoll{}) != nil {
		return nil
	}
	limiter, _ := q.projects.LoadOrStore(projectOf(req), rate.NewLimiter(rate.Every(c.Wall(time.Second/quotaRate)), quotaBurst))
	delay := limiter.(*rate.Limiter).Reserve().Delay()
	if delay == 0 {
		return nil
	}
	return c.Sleep(req.Context(), c.Modelled(delay))
}
