package sim

import (
	"errors"
	"fmt"
	"net/http"
)

// apiError is a refusal in the form that Google's APIs give.
type apiError struct {
	Code    int           `json:"code"`
	Message string        `json:"message"`
	Errors  []errorItem   `json:"errors"`
	Status  string        `json:"status"`
	Details []errorDetail `json:"details,omitempty"`
}

type errorItem struct {
	Message string `json:"message"`
	Domain  string `json:"domain"`
	Reason  string `json:"reason"`
}

type errorDetail struct {
	Type     string            `json:"@type"`
	Reason   string            `json:"reason"`
	Domain   string            `json:"domain"`
	Metadata map[string]string `json:"metadata,omitempty"`
}

func (e *apiError) Error() string { return e.Message }

// withInfo adds a google.rpc.ErrorInfo.
func (e *apiError) withInfo(reason, domain string, metadata map[string]string) *apiError {
	e.Details = append(e.Details, errorDetail{"type.googleapis.com/google.rpc.ErrorInfo", reason, domain, metadata})
	return e
}

func newError(code int, status, reason, format string, args ...any) *apiError {
	message := fmt.Sprintf(format, args...)
	return &apiError{Code: code, Message: message, Status: status, Errors: []errorItem{{message, "global", reason}}}
}

func invalid(format string, args ...any) *apiError {
	return newError(http.StatusBadRequest, "INVALID_ARGUMENT", "badRequest", format, args...)
}

func precondition(format string, args ...any) *apiError {
	return newError(http.StatusBadRequest, "FAILED_PRECONDITION", "failedPrecondition", format, args...)
}

func unauthenticated(format string, args ...any) *apiError {
	return newError(http.StatusUnauthorized, "UNAUTHENTICATED", "authError", format, args...)
}

func forbidden(format string, args ...any) *apiError {
	return newError(http.StatusForbidden, "PERMISSION_DENIED", "forbidden", format, args...)
}

func notFound(format string, args ...any) *apiError {
	return newError(http.StatusNotFound, "NOT_FOUND", "notFound", format, args...)
}

func alreadyExists(format string, args ...any) *apiError {
	return newError(http.StatusConflict, "ALREADY_EXISTS", "alreadyExists", format, args...)
}

func aborted(format string, args ...any) *apiError {
	return newError(http.StatusConflict, "ABORTED", "aborted", format, args...)
}

func exhausted(format string, args ...any) *apiError {
	return newError(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "rateLimitExceeded", format, args...)
}

func unimplemented(format string, args ...any) *apiError {
	return newError(http.StatusNotImplemented, "UNIMPLEMENTED", "notImplemented", format, args...)
}

func busy(format string, args ...any) *apiError {
	return precondition(format, args...).withInfo("CLUSTER_ALREADY_HAS_OPERATION", "container.googleapis.com", nil)
}

func serviceDisabled(p *project, service string) *apiError {
	return newError(http.StatusForbidden, "PERMISSION_DENIED", "accessNotConfigured",
		"%s has not been used in project %s before or it is disabled. Enable it, wait a few minutes and retry.",
		serviceTitle(service), p.ID).
		withInfo("SERVICE_DISABLED", "googleapis.com", map[string]string{"service": service, "consumer": "projects/" + p.ID})
}

// refusal returns the usual error for an HTTP status.
func refusal(code int) *apiError {
	switch code {
	case http.StatusBadRequest:
		return invalid("Request contains an invalid argument.")
	case http.StatusUnauthorized:
		return unauthenticated("Request had invalid authentication credentials. Expected OAuth 2 access token, " +
			"login cookie or other valid authentication credential.")
	case http.StatusForbidden:
		return forbidden("The caller does not have permission")
	case http.StatusNotFound:
		return notFound("Requested entity was not found.")
	case http.StatusConflict:
		return aborted("The operation was aborted.")
	case http.StatusTooManyRequests:
		return exhausted("Quota exceeded for quota metric 'Requests' and limit 'Requests per minute'.").
			withInfo("RATE_LIMIT_EXCEEDED", "googleapis.com", nil)
	case http.StatusServiceUnavailable:
		return newError(code, "UNAVAILABLE", "backendError", "The service is currently unavailable.")
	default:
		return newError(code, "INTERNAL", "backendError", "Internal error encountered.")
	}
}

// encodeError returns the status and body that report err.
func encodeError(err error) (int, []byte) {
	var refused *apiError
	if !errors.As(err, &refused) {
		// The simulator's own trouble, such as a damaged world, is not worth retrying.
		refused = precondition("The simulator failed: %v", err)
	}
	return refused.Code, encode(map[string]*apiError{"error": refused})
}

func errNoProject() error { return invalid("A project must be given.") }
