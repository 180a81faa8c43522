// Package httplog writes the log of --debug: each attempt at a request, and its
// reply. It shows only the headers, parameters and fields that are listed here
// as safe, so a new kind of secret is hidden without anyone thinking of it.
package httplog

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"slipway/internal/base/redact"
	"slipway/internal/base/text"
)

// Log is safe for concurrent use. A nil Log logs nothing.
type Log struct {
	attempts atomic.Int64

	mu sync.Mutex
	// out is nil while lines are held back.
	out  io.Writer
	held []string
}

// New returns a Log that writes to out.
func New(out io.Writer) *Log { return &Log{out: out} }

// Hold keeps lines back until Resume. It is for while the sensitive values that
// they may hold are not yet known.
func (l *Log) Hold() { l.Resume(nil) }

// Resume writes the lines that were held back to out, and all later ones.
func (l *Log) Resume(out io.Writer) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out = out
	l.flush()
}

func (l *Log) flush() {
	if l.out == nil {
		return
	}
	for _, line := range l.held {
		fmt.Fprintln(l.out, line)
	}
	l.held = nil
}

func (l *Log) write(attempt int64, words ...string) {
	line := fmt.Sprintf("%s [DEBUG] #%d %s", time.Now().Format("15:04:05.000"), attempt, text.Line(strings.Join(words, " ")))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = append(l.held, line)
	l.flush()
}

// Detail is how much of an exchange is logged.
type Detail int

const (
	// WithoutBodies is for streams, and for bodies that are secret as a whole. A refusal's body is still logged.
	WithoutBodies Detail = iota
	// WithBodies adds the safe fields of JSON bodies.
	WithBodies
)

// Wrap returns a transport that logs what it sends through next.
func (l *Log) Wrap(next http.RoundTripper, detail Detail) http.RoundTripper {
	if l == nil {
		return next
	}
	return transport{l, detail, next}
}

type transport struct {
	log    *Log
	detail Detail
	next   http.RoundTripper
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	attempt, began := t.log.attempts.Add(1), time.Now()
	t.log.write(attempt, req.Method, safeURL(req), safeHeaders(req.Header), t.requestBody(req))
	resp, err := t.next.RoundTrip(req)
	took := "after " + time.Since(began).Round(time.Millisecond).String()
	if err != nil {
		t.log.write(attempt, "failed", took+":", redact.String(redact.Bearer(err.Error(), req)))
		return nil, err
	}
	body := ""
	if t.detail == WithBodies || resp.StatusCode >= http.StatusBadRequest {
		body = safeBody([]byte(redact.Bearer(string(peek(resp)), req)))
	}
	t.log.write(attempt, fmt.Sprint(resp.StatusCode), http.StatusText(resp.StatusCode), took, safeHeaders(resp.Header), body)
	return resp, nil
}

func (t transport) requestBody(req *http.Request) string {
	if t.detail != WithBodies || req.GetBody == nil {
		return ""
	}
	body, err := req.GetBody()
	if err != nil {
		return ""
	}
	defer body.Close()
	content, _ := io.ReadAll(io.LimitReader(body, largestBody+1)) // The body is in memory.
	return safeBody(content)
}

// peek returns the start of a reply's body, and leaves the reply to be read as if it had not.
func peek(resp *http.Response) []byte {
	start, err := io.ReadAll(io.LimitReader(resp.Body, largestBody+1))
	var rest io.Reader = resp.Body
	if err != nil {
		rest = failingReader{err}
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), rest), resp.Body}
	return start
}

type failingReader struct{ err error }

func (f failingReader) Read([]byte) (int, error) { return 0, f.err }

var safeParameters = []string{
	"alt", "prettyPrint", "fields", "filter", "pageSize", "maxResults", "updateMask", "port",
	"limit", "watch", "resourceVersion", "fieldSelector", "labelSelector", "dryRun", "timeoutSeconds",
}

// safeURL returns a request's URL without its user and the values of unlisted parameters.
func safeURL(req *http.Request) string {
	var parameters []string
	for name, values := range req.URL.Query() {
		value := redact.Mark
		if slices.Contains(safeParameters, name) {
			value = strings.Join(values, ",")
		}
		parameters = append(parameters, name+"="+value)
	}
	slices.Sort(parameters)
	return text.Join("?", req.URL.Scheme+"://"+req.URL.Host+req.URL.Path, strings.Join(parameters, "&"))
}

func safeHeaders(header http.Header) string {
	var shown []string
	for _, name := range []string{"X-Goog-User-Project", "Retry-After", "Audit-Id"} {
		if value := header.Get(name); value != "" {
			shown = append(shown, "("+name+": "+value+")")
		}
	}
	return strings.Join(shown, " ")
}
