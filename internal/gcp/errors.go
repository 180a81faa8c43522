package gcp

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/api/googleapi"
)

// permanent is a fault of ours that trying again cannot fix.
type permanent struct{ error }

// asReply returns Google's reply in err, or an empty one.
func asReply(err error) *googleapi.Error {
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		return reply
	}
	return &googleapi.Error{}
}

// Code returns the HTTP status of Google's reply in err, or 0 if there was none.
func Code(err error) int { return asReply(err).Code }

// says reports whether Google's reply holds any of the lower-case phrases.
func says(err error, phrases ...string) bool {
	reply := asReply(err)
	words := strings.ToLower(reply.Message + " " + reply.Body)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
}

// IsNotFound reports whether Google said that something does not exist. A 404
// page from anything else on the way proves nothing.
func IsNotFound(err error) bool {
	return Code(err) == http.StatusNotFound && json.Valid([]byte(asReply(err).Body))
}

// IsBusy reports whether a write was refused only because of other work on the cluster.
func IsBusy(err error) bool {
	switch Code(err) {
	case http.StatusBadRequest, http.StatusConflict, http.StatusTooManyRequests:
		return says(err, "cluster_already_has_operation", "incompatible operation", "please wait and try again",
			"currently being created, deleted, updated or repaired", "too many operations", "concurrent operations")
	}
	return false
}

// isStale reports whether a write was refused because of what changed since
// the read that it rests on: it already exists, or an etag is old.
func isStale(err error) bool {
	switch Code(err) {
	case http.StatusConflict, http.StatusPreconditionFailed:
		return true
	case http.StatusBadRequest:
		return says(err, "fingerprint", "etag", "resource version", "resourceversion", "resource_version")
	}
	return false
}

// isRateLimit reports whether Google refused a request for the rate at which they came.
func isRateLimit(err error) bool {
	refused := Code(err) == http.StatusForbidden || Code(err) == http.StatusTooManyRequests
	return refused && says(err, "ratelimitexceeded", "rate_limit_exceeded")
}

// IsTransient reports whether the same request may succeed later. After such
// an error it is unknown whether a write took effect.
func IsTransient(err error) bool {
	switch Code(err) {
	case 0:
		return isLostReply(err) && !isFinal(err)
	case http.StatusTooManyRequests:
		// GKE also answers 429 when the project lacks CPUs, disks or addresses.
		return !says(err, "to satisfy request", "to satisfy the request", "does not have enough resources", "' exceeded. limit")
	case http.StatusForbidden:
		return isRateLimit(err)
	case http.StatusBadRequest:
		return says(err, "resourcenotready")
	case http.StatusRequestTimeout:
		return true
	case http.StatusNotImplemented:
		return false
	}
	return Code(err) >= http.StatusInternalServerError
}

// isLostReply reports whether a reply never came, or came garbled.
func isLostReply(err error) bool {
	return has[unanswered](err) || has[*json.SyntaxError](err) || isNetworkFault(err)
}

// isFinal reports whether a request failed on this side, in a way that would only recur.
func isFinal(err error) bool {
	return has[*CredentialsError](err) || has[permanent](err) ||
		has[*tls.CertificateVerificationError](err) || errors.Is(err, context.Canceled)
}

// has reports whether err is, or wraps, an error of type E.
func has[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// unanswered is any fault between sending a request and having its reply.
type unanswered struct{ error }

func (u unanswered) Unwrap() error { return u.error }

func isNetworkFault(err error) bool {
	return has[net.Error](err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Message returns err in Google's own words, without the client's wrapping
// and dump of details. It is not cleaned.
func Message(err error) string {
	if noCredentials, ok := errors.AsType[*CredentialsError](err); ok && errors.Is(err, errNoCredentials) {
		return noCredentials.Error() // Which request needed them is beside the point.
	}
	whole := err.Error()
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		words := reply.Message
		if words == "" {
			words = http.StatusText(reply.Code)
		}
		return strings.Replace(whole, reply.Error(), fmt.Sprintf("Error %d: %s", reply.Code, words), 1)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return strings.Replace(whole, request.Error(), request.Err.Error(), 1)
	}
	return whole
}
