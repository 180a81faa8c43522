package httplog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"slipway/internal/base/redact"
)

const (
	// largestBody is the most bytes that are decoded, and longestShown the most that are printed.
	largestBody  = 1 << 20
	longestShown = 4 << 10
)

// safeFields hold names, states and settings. Any other string is hidden.
var safeFields = []string{
	"name", "location", "locations", "zone", "region", "kind", "type", "operationType", "selfLink", "targetLink",
	"status", "state", "code", "canonicalCode", "reason", "domain", "startTime", "endTime", "createTime",
	"version", "nodeVersion", "masterVersion", "currentMasterVersion", "currentNodeVersion", "initialClusterVersion",
	"desiredMasterVersion", "channel", "machineType", "diskType", "imageType", "network", "subnetwork",
	"serviceAccount", "metric", "permissions", "constraint", "currentAction", "instanceStatus", "missingZones",
}

// messageFields hold a server's own words.
var messageFields = []string{"message", "statusMessage", "detail", "error", "error_description"}

// userMaps have keys that a user chose, so no key in them says that its value is safe.
var userMaps = []string{"metadata", "labels", "resourceLabels", "annotations", "sysctls", "tags", "data"}

// safeBody returns a JSON body with its unlisted strings hidden. Of any other body it gives only the size.
func safeBody(body []byte) string {
	var document any
	switch {
	case len(body) == 0:
		return ""
	case len(body) > largestBody:
		return fmt.Sprintf("(more than %d bytes)", largestBody)
	case json.Unmarshal(body, &document) != nil:
		return fmt.Sprintf("(%d bytes, not JSON)", len(body))
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(safeValue("", document)) // It has just been decoded.
	return ansi.Truncate(strings.TrimSpace(out.String()), longestShown, "…")
}

// safeValue returns the value of a field with its unlisted strings hidden.
func safeValue(field string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if slices.Contains(userMaps, field) {
				value[key] = redact.Mark
			} else {
				value[key] = safeValue(key, inner)
			}
		}
	case []any:
		for i, item := range value {
			value[i] = safeValue(field, item)
		}
	case string:
		return safeString(field, value)
	}
	return value
}

func safeString(field, value string) string {
	switch {
	case slices.Contains(safeFields, field):
		return value
	case slices.Contains(messageFields, field):
		return redact.String(value)
	}
	return redact.Mark
}
