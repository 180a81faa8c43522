package redact

import (
	"net/http"
	"strings"
)

// shortestToken keeps a placeholder such as "token" from being cut out of prose.
const shortestToken = 12

// Bearer removes the token of a signed request from the reply that it got.
// Proxies quote headers, and a token need not have a shape that String knows.
func Bearer(reply string, signed *http.Request) string {
	token := strings.TrimPrefix(signed.Header.Get("Authorization"), "Bearer ")
	if len(token) < shortestToken {
		return reply
	}
	return strings.ReplaceAll(reply, token, Mark)
}
