package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"slipway/internal/base/text"
)

// NotVerifiedError means that the API did not answer or refused, which says
// nothing about what runs in the cluster.
type NotVerifiedError struct {
	// Reason is a clean clause, such as "203.0.113.7 did not answer in time".
	Reason string
	Err    error
}

func (e *NotVerifiedError) Error() string { return "not verified: " + e.Reason }
func (e *NotVerifiedError) Unwrap() error { return e.Err }

// Reason returns why a call failed, as a clean clause.
func Reason(err error) string {
	if unverified, ok := errors.AsType[*NotVerifiedError](err); ok {
		return unverified.Reason
	}
	return text.Line(err.Error())
}

// StatusCode returns the HTTP status behind err, or 0 if the server gave none.
func StatusCode(err error) int {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return int(status.Status().Code)
	}
	return 0
}

// IsDeniedOrAbsent reports whether the cluster answered that it will not give what was
// asked for: we may not have it, or it is not served.
func IsDeniedOrAbsent(err error) bool {
	return StatusCode(err) == http.StatusForbidden || StatusCode(err) == http.StatusNotFound
}

// isBusy reports whether the server is up, but throttles us or has a fault of its own.
func isBusy(err error) bool {
	return StatusCode(err) == http.StatusTooManyRequests || StatusCode(err) >= http.StatusInternalServerError
}

// failure returns what the client's callers get for a request's error, which may be nil.
func (c *Client) failure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return &NotVerifiedError{Reason: text.Line("the Kubernetes endpoint " + c.host + " " + describeFailure(err)), Err: err}
}

// describeFailure says what the endpoint did, as the end of a sentence.
func describeFailure(err error) string {
	cause := err
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		cause = wrapped.Err
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[net.Error](err)

	switch code := StatusCode(err); {
	case code == http.StatusUnauthorized:
		return "did not accept our credentials"
	case code != 0:
		return fmt.Sprintf("answered %d: %.300s", code, cause)
	case badCertificate:
		return "has a certificate that cannot be trusted: " + cause.Error()
	case isNetwork && network.Timeout():
		return "did not answer in time; it may be private, or closed to this network"
	case isNetwork:
		return "cannot be reached from here: " + cause.Error()
	default:
		return fmt.Sprintf("gave an answer that cannot be read: %.300s", cause)
	}
}
