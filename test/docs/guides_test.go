//go:build unix

// Package docs holds the manual to the product.
package docs

import (
	"testing"

	"slipway/test/docs/transcript"
)

// Each page is run up to its first command that needs Terraform. test/peers/docs runs the rest.
func TestCommandsPrintWhatThePagesShow(t *testing.T) {
	transcript.ForEachPage(t, func(t *testing.T, steps []transcript.Step) {
		transcript.Run(t, transcript.WithoutPeers(steps))
	})
}
