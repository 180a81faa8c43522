// Package owner is the format of slipway's labels on a cluster, which stand in
// for a state file. Every release must read what an earlier one wrote.
package owner

import (
	"crypto/sha256"
	"encoding/base32"
	"maps"
	"slices"
	"strings"
)

// The formats. Release 0.1.0 wrote the first, and refuses a cluster with the second.
const (
	firstFormat   = "1"
	currentFormat = "2"
)

// The keys of our labels, and the prefixes of those that there may be several of.
const (
	formatLabel     = "slipway-format"
	stackLabel      = "slipway-stack"
	repositoryLabel = "slipway-repository"
	addressLabel    = "slipway-address"
	protectedLabel  = "slipway-protected"
	recoveredLabel  = "slipway-recovered"

	keysPrefix           = "slipway-keys-"
	protectedPoolsPrefix = "slipway-protected-pools-"
	adoptedPrefix        = "slipway-adopted-"
	randomPrefix         = "slipway-random-"
	bridgePrefix         = "slipway-bridge-"
)

const (
	// MaxLabels is how many labels GKE allows on a cluster, ours included.
	MaxLabels = 64
	// maxLength is GKE's limit on a label's key, and on its value.
	maxLength = 63
)

// Reserved reports whether a label's key is one of ours.
func Reserved(key string) bool {
	keys := []string{formatLabel, stackLabel, repositoryLabel, addressLabel, protectedLabel, recoveredLabel}
	prefixes := []string{keysPrefix, protectedPoolsPrefix, adoptedPrefix, randomPrefix, bridgePrefix}
	return slices.Contains(keys, key) || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Release returns labels without ours.
func Release(labels map[string]string) map[string]string {
	released := maps.Clone(labels)
	maps.DeleteFunc(released, func(key, _ string) bool { return Reserved(key) })
	return released
}

// copyOf returns a copy of labels that can be written to, even if labels is nil.
func copyOf(labels map[string]string) map[string]string {
	copied := make(map[string]string, len(labels))
	maps.Copy(copied, labels)
	return copied
}

func deletePrefix(labels map[string]string, prefix string) {
	maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
}

// alphabet is that of base32, in the lower case that labels require.
const alphabet = "abcdefghijklmnopqrstuvwxyz234567"

func encoding() *base32.Encoding { return base32.NewEncoding(alphabet).WithPadding(base32.NoPadding) }

// Digest returns n letters and digits, at most 32, that depend on all of parts and nothing else.
func Digest(n int, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	digest := make([]byte, n)
	for i := range digest {
		digest[i] = alphabet[int(sum[i])%len(alphabet)]
	}
	return string(digest)
}

// longDigest is the size of a digest that stands for an address or a folder.
const longDigest = 10

func forbiddenInLabel(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-_", r)
}

// abridge returns the last size characters of text, spelt as a label allows.
func abridge(text string, size int) string {
	readable := strings.Join(strings.FieldsFunc(strings.ToLower(text), forbiddenInLabel), "-")
	return readable[max(0, len(readable)-size):]
}

// AddressValue makes an address fit a label: its readable end, then a digest of the whole.
func AddressValue(address string) string {
	return abridge(address, maxLength-longDigest-1) + "-" + Digest(longDigest, address)
}
