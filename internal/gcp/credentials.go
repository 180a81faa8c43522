package gcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/credentials/impersonate"

	"slipway/internal/base/text"
	"slipway/internal/spec"
)

// CredentialsError says that there are no usable credentials.
type CredentialsError struct{ Err error }

func (e *CredentialsError) Error() string { return e.Err.Error() }
func (e *CredentialsError) Unwrap() error { return e.Err }

var errNoCredentials = errors.New("no Google credentials were found: run `gcloud auth application-default login`, " +
	"or set GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN; to try slipway without an account, add --sim")

// tokens is a source of access tokens that can be made to forget one.
type tokens struct {
	// load is nil for a token that was given, which cannot be renewed.
	load func() (*auth.Credentials, error)

	mu      sync.Mutex
	current *auth.Credentials
	// last is the token that was last handed out.
	last string
}

// newTokens follows the provider: a token, else a key, else the application
// default; then impersonation on top. signed makes a client that uses a source.
func newTokens(access *spec.Access, router *router, signed func(*tokens) *http.Client) (*tokens, error) {
	scopes := access.Scopes
	if len(scopes) == 0 {
		scopes = []string{"https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"}
	}
	// The library's debug log would hold tokens.
	silent := slog.New(slog.DiscardHandler)
	exchange := &http.Client{Transport: tokenExchange{router}, Timeout: attemptLimit}
	options := &credentials.DetectOptions{Scopes: scopes, Logger: silent, Client: exchange}

	base := &tokens{}
	switch {
	case access.AccessToken != "":
		token := &auth.Token{Value: strings.TrimSpace(access.AccessToken)}
		base.current = auth.NewCredentials(&auth.CredentialsOptions{TokenProvider: givenToken{token}})
	case access.Credentials != "":
		base.load = func() (*auth.Credentials, error) { return fromKey(access.Credentials, options) }
	default:
		base.load = func() (*auth.Credentials, error) { return applicationDefault(options) }
	}
	if err := base.reload(); err != nil || access.Impersonate == "" {
		return base, err
	}
	impersonated := &tokens{load: func() (*auth.Credentials, error) {
		return impersonate.NewCredentials(&impersonate.CredentialsOptions{
			TargetPrincipal: access.Impersonate, Delegates: access.Delegates, Scopes: scopes, Client: signed(base), Logger: silent,
		})
	}}
	return impersonated, impersonated.reload()
}

type givenToken struct{ token *auth.Token }

func (g givenToken) Token(context.Context) (*auth.Token, error) { return g.token, nil }

func applicationDefault(options *credentials.DetectOptions) (*auth.Credentials, error) {
	if path := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"); path != "" {
		// The library would refuse a byte order mark, and its errors do not name the file.
		return fromKey(path, options)
	}
	found, err := credentials.DetectDefault(options)
	if err != nil {
		return nil, errNoCredentials
	}
	if len(found.JSON()) == 0 {
		found.TokenProvider = &metadataToken{TokenProvider: found.TokenProvider}
	}
	return found, nil
}

// metadataToken is the metadata server, the last place where credentials are
// looked for. Until it has given a token, a failure means that there are none.
type metadataToken struct {
	auth.TokenProvider
	worked atomic.Bool
	first  sync.Mutex
	err    error
}

// metadataTimeout is the wall time that the metadata server has for its first token.
const metadataTimeout = 10 * time.Second

func (m *metadataToken) Token(ctx context.Context) (*auth.Token, error) {
	if m.worked.Load() {
		return m.TokenProvider.Token(ctx)
	}
	m.first.Lock()
	defer m.first.Unlock()
	if m.err != nil {
		return nil, m.err
	}
	bounded, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	token, err := m.TokenProvider.Token(bounded)
	if err != nil && ctx.Err() == nil && !m.worked.Load() {
		m.err = &CredentialsError{fmt.Errorf("%w (this machine's metadata server gave no token either)", errNoCredentials)}
		return nil, m.err
	}
	m.worked.CompareAndSwap(false, err == nil)
	return token, err
}

// fromKey loads a key given as JSON or as a path. Its errors never repeat the
// setting unless it looks like a path, since it may be a mangled key.
func fromKey(key string, options *credentials.DetectOptions) (*auth.Credentials, error) {
	content, what := []byte(key), "the credentials setting"
	const longestPath, largestKey = 255, 1 << 20
	if looksLikePath := len(key) <= longestPath && !strings.ContainsAny(key, "{\n"); looksLikePath {
		if rest, found := strings.CutPrefix(key, "~/"); found {
			home, _ := os.UserHomeDir()
			key = filepath.Join(home, rest)
		}
		var err error
		content, err = text.ReadFile(key, largestKey)
		if err != nil {
			return nil, fmt.Errorf("cannot read the credentials file: %w", err)
		}
		what = key
	}
	var header struct {
		Type credentials.CredType `json:"type"`
	}
	if json.Unmarshal(content, &header) != nil || header.Type == "" {
		return nil, fmt.Errorf("%s is not a Google credentials file in JSON", what)
	}
	return credentials.NewCredentialsFromJSON(header.Type, content, options)
}

func (t *tokens) reload() error {
	if t.load == nil {
		return nil
	}
	loaded, err := t.load()
	if err != nil {
		return &CredentialsError{err}
	}
	t.current = loaded
	return nil
}

func (t *tokens) source() *auth.Credentials {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.current
}

func (t *tokens) get(ctx context.Context) (*auth.Token, error) {
	token, err := t.source().Token(ctx)
	if err != nil {
		return nil, tokenError(err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = token.Value
	return token, nil
}

// tokenError tells a refusal from a transient fault of the token service.
func tokenError(err error) error {
	if known, ok := errors.AsType[*CredentialsError](err); ok {
		return known
	}
	err = fmt.Errorf("getting an access token: %w", err)
	refusal, refused := errors.AsType[*auth.Error](err)
	if (refused && refusal.Temporary()) || isNetworkFault(err) {
		return err
	}
	return &CredentialsError{err}
}

// reject forgets a token that Google refused, and reports whether another can be had.
func (t *tokens) reject(token string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.load == nil {
		return false
	}
	if t.last != token {
		return true // Another request has already renewed it.
	}
	t.last = ""
	return t.reload() == nil
}
