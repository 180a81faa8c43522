//go:build peers

// Package docs runs the pages of the manual that need Terraform or kubectl.
package docs

import (
	"testing"

	"slipway/internal/testenv"
	"slipway/test/docs/transcript"
)

func TestCommandsPrintWhatThePagesShow(t *testing.T) {
	transcript.ForEachPage(t, func(t *testing.T, steps []transcript.Step) {
		if len(transcript.WithoutPeers(steps)) == len(steps) {
			t.Log("test/docs runs all of this page")
			return
		}
		transcript.Run(t, steps, "TF_CLI_ARGS_init=-plugin-dir="+testenv.PluginDir(t, "terraform"))
	})
}
