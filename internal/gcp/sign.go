package gcp

import (
	"bytes"
	"net/http"

	"slipway/internal/spec"
)

// signer adds credentials to a request, and tries once more if it can do better than those that were refused.
type signer struct {
	tokens    *tokens
	access    *spec.Access
	userAgent string
	next      http.RoundTripper
}

func (s *signer) RoundTrip(req *http.Request) (*http.Response, error) {
	quotaProject := s.quotaProject(req)
	resp, err := s.sendRenewing(req, quotaProject)
	if err != nil || resp.StatusCode != http.StatusForbidden {
		return resp, err
	}
	if quotaProject != "" || !replayable(req) {
		return resp, nil
	}
	// The provider never sends the quota project of a user's own credentials, and
	// a stale one would be refused. It is used only for an API that insists on one.
	body, err := bufferBody(resp)
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(body, []byte("quota project")) && !bytes.Contains(body, []byte("quota_project")) {
		return resp, nil
	}
	ofCredentials, _ := s.tokens.source().QuotaProjectID(req.Context()) // Most credentials name none.
	if ofCredentials == "" {
		return resp, nil
	}
	return s.sendRenewing(req, ofCredentials)
}

// quotaProject returns the project that the provider would charge for req, or "".
func (s *signer) quotaProject(req *http.Request) string {
	switch {
	case !s.access.UserProjectOverride:
		return ""
	case s.access.BillingProject != "":
		return s.access.BillingProject
	}
	return projectOf(req)
}

// sendRenewing sends req, and again with a new token if Google rejects the first.
func (s *signer) sendRenewing(req *http.Request, quotaProject string) (*http.Response, error) {
	resp, token, err := s.send(req, quotaProject)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	if !replayable(req) || !s.tokens.reject(token) {
		return resp, nil
	}
	resp.Body.Close()
	resp, _, err = s.send(req, quotaProject)
	return resp, err
}

// send signs and sends a copy of req, and returns the token that it used.
func (s *signer) send(req *http.Request, quotaProject string) (*http.Response, string, error) {
	token, err := s.tokens.get(req.Context())
	if err != nil {
		return nil, "", err
	}
	signed, err := rewound(req)
	if err != nil {
		return nil, "", err
	}
	for name, value := range map[string]string{
		"Authorization":         "Bearer " + token.Value,
		"User-Agent":            s.userAgent,
		"X-Goog-User-Project":   quotaProject,
		"X-Goog-Request-Reason": s.access.RequestReason,
	} {
		if value != "" {
			signed.Header.Set(name, value)
		}
	}
	resp, err := s.next.RoundTrip(signed)
	if err != nil {
		return nil, "", err
	}
	resp.Request = signed
	return resp, token.Value, nil
}

// rewound returns a copy of req whose body is at its start.
func rewound(req *http.Request) (*http.Request, error) {
	again := req.Clone(req.Context())
	if req.GetBody == nil {
		return again, nil
	}
	var err error
	again.Body, err = req.GetBody()
	return again, err
}
