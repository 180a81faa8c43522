package facts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"google.golang.org/api/googleapi"

	"slipway/internal/gcp"
)

// request is one read. Replies are decoded into this package's own small
// types, since the official ones cannot tell false from left out.
type request struct {
	service, path string
	// body is JSON. With one, the request is a POST.
	body string
	// permission is what the read needs, "" for nothing.
	permission string
	// meansAbsent recognises the message for "there is no such thing".
	// Without it, no reply proves absence.
	meansAbsent func(message string) bool
}

// pathOf joins collections and names, which alternate. A name comes from the
// user, and is escaped so that it stays one step whatever it holds.
func pathOf(steps ...string) string {
	for i := 1; i < len(steps); i += 2 {
		steps[i] = url.PathEscape(steps[i])
	}
	return strings.Join(steps, "/")
}

// jsonBody returns an object with one member.
func jsonBody[T string | []string](name string, value T) string {
	body, _ := json.Marshal(map[string]T{name: value}) // Strings always encode.
	return string(body)
}

// computeRequest returns a Compute Engine read below a project.
func computeRequest(permission, project string, steps ...string) request {
	steps = append([]string{"compute/v1/projects", project}, steps...)
	return request{service: "compute", permission: permission, path: pathOf(steps...)}
}

// resourceRequest returns a read of one Compute Engine resource. That is absent only
// if the reply says so of this very resource, and not of the project or zone around it.
func resourceRequest(permission, project string, steps ...string) request {
	r := computeRequest(permission, project, steps...)
	collection, name := path.Base(steps[len(steps)-2]), steps[len(steps)-1]
	r.meansAbsent = func(message string) bool { return saysMissing(message, collection+"/"+name) }
	return r
}

func (r request) withQuery(query url.Values) request {
	r.path += "?" + query.Encode()
	return r
}

func (r request) host() string { return r.service + ".googleapis.com" }

func (r request) question() string { return r.service + "/" + r.path + r.body }

func (r request) call() gcp.Request {
	call := gcp.Request{Method: http.MethodGet, URL: "https://" + r.host() + "/" + r.path}
	if r.body != "" {
		call.Method, call.Body = http.MethodPost, []byte(r.body)
	}
	return call
}

// failure returns the fact that a failed request leaves.
func failure[T any](r request, err error) Fact[T] {
	if missing, ok := errors.AsType[*gcp.CredentialsError](err); ok {
		return anonymous[T](missing)
	}
	if r.provesAbsence(err) {
		return Fact[T]{Absent: true, Status: gcp.Code(err)}
	}
	return Fact[T]{Why: r.whyFailed(err), Status: gcp.Code(err)}
}

func (r request) provesAbsence(err error) bool {
	reply, ok := errors.AsType[*googleapi.Error](err)
	if !ok || r.meansAbsent == nil {
		return false
	}
	mayBeAbsent := reply.Code == http.StatusNotFound || reply.Code == http.StatusBadRequest
	return mayBeAbsent && r.meansAbsent(reply.Message)
}

func (r request) whyFailed(err error) string {
	switch status := gcp.Code(err); {
	case status == http.StatusUnauthorized:
		return "Google rejected the credentials"
	case status == http.StatusForbidden && serviceDisabled(err):
		return r.host() + " is not enabled in the project, or in the caller's quota project"
	case status == http.StatusForbidden && r.permission != "" && !gcp.IsTransient(err):
		return "needs the permission " + r.permission
	case status != 0:
		return fmt.Sprintf("%s answered %d %s", r.host(), status, http.StatusText(status))
	case errors.Is(err, context.DeadlineExceeded):
		return r.host() + " did not answer in time"
	}
	return r.host() + " could not be read: " + gcp.Message(err)
}

func serviceDisabled(err error) bool {
	reply, ok := errors.AsType[*googleapi.Error](err)
	return ok && (strings.Contains(reply.Body, "SERVICE_DISABLED") || strings.Contains(reply.Body, "accessNotConfigured"))
}

// incomplete returns the fact left by a reply that lacks what was asked for.
func incomplete[T any](r request) Fact[T] {
	return Fact[T]{Why: "the reply of " + r.host() + " was incomplete"}
}

// get reads one reply. extract reports false for one that is too incomplete to use.
func get[R, T any](c Cloud, r request, extract func(R) (T, bool)) Fact[T] {
	return ask(c, r.question(), func(ctx context.Context, client *gcp.Client) Fact[T] {
		reply, err := gcp.Send[R](ctx, client, r.call())
		if err != nil {
			return failure[T](r, err)
		}
		if value, usable := extract(*reply); usable {
			return known(value)
		}
		return incomplete[T](r)
	})
}

// wholeReply is the extract for a reply that is of use however little it holds.
func wholeReply[T any](reply T) (T, bool) { return reply, true }

// listPages reads every page of a list. open returns a page's items and the next one's token.
func listPages[P, T any](c Cloud, r request, open func(*P) ([]T, string)) Fact[[]T] {
	return ask(c, r.question(), func(ctx context.Context, client *gcp.Client) Fact[[]T] {
		all, err := gcp.Pages(ctx, client, r.call(), open)
		if err != nil {
			return failure[[]T](r, err)
		}
		return known(all)
	})
}

// computePage is a page of a Compute Engine list.
type computePage[I any] struct {
	Items         I
	NextPageToken string
}

// list reads a Compute Engine list.
func list[T any](c Cloud, r request) Fact[[]T] {
	return listPages(c, r, func(page *computePage[[]T]) ([]T, string) { return page.Items, page.NextPageToken })
}

// listNames reads the names in a Compute Engine list.
func listNames(c Cloud, r request) Fact[[]string] {
	return listPages(c, r, func(page *computePage[[]struct{ Name string }]) (names []string, next string) {
		for _, item := range page.Items {
			names = append(names, item.Name)
		}
		return names, page.NextPageToken
	})
}

// listAggregated reads a Compute Engine list over all regions. items returns those of one region.
func listAggregated[R, T any](c Cloud, r request, items func(R) []T) Fact[[]T] {
	return listPages(c, r, func(page *computePage[map[string]R]) (all []T, next string) {
		for _, region := range page.Items {
			all = append(all, items(region)...)
		}
		return all, page.NextPageToken
	})
}

// Integer is a whole number, which Google's APIs write with or without quotes.
type Integer int64

// UnmarshalJSON reads either form.
func (n *Integer) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(bytes.Trim(data, `"`), (*int64)(n))
}
