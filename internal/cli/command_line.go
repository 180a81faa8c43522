package cli

import (
	"slices"

	"slipway/internal/base/text"
)

// This file spells the commands that slipway suggests, so that they can be pasted as they are.

// commandFor returns another command on the same folder, variables and stack.
func (p *proposal) commandFor(verb string, extra ...string) string {
	words := []string{"slipway", verb}
	if p.dir != "." {
		words = append(words, p.dir)
	}
	words = slices.Concat(words, extra, p.flags.words())
	if verb == "apply" || verb == "destroy" {
		words = append(words, p.flags.skipWords()...)
	}
	if p.flags.approves(verb) {
		words = append(words, "--auto-approve")
	}
	return text.Command(words...)
}

// approves reports whether this run's --auto-approve was given for verb. It is never passed on to another.
func (f *planFlags) approves(verb string) bool {
	own := "apply"
	if f.destroy {
		own = "destroy"
	}
	approve := f.cmd.Flag("auto-approve")
	return verb == own && approve != nil && approve.Value.String() == "true"
}

// skipWords returns the flags that leave checks out.
func (f *planFlags) skipWords() []string {
	var words []string
	for _, id := range f.skip {
		words = append(words, "--skip", string(id))
	}
	return words
}

// words returns the flags as they would be typed again.
func (f *folderFlags) words() []string {
	var words []string
	if dir := f.cmd.Flag("chdir").Value.String(); dir != "" {
		words = append(words, "--chdir", dir)
	}
	for _, v := range f.vars {
		if v.File != "" {
			words = append(words, "--var-file", v.File)
		} else {
			words = append(words, "--var", v.Assignment)
		}
	}
	if f.stack != "" {
		words = append(words, "--stack", f.stack)
	}
	return append(words, f.simWords()...)
}

// simWords returns the flag that chooses the simulator, if it was given.
func (f *cloudFlags) simWords() []string {
	switch {
	case f.scenario != "" && f.scenario != plainSim:
		return []string{"--sim=" + f.scenario}
	case f.simulated():
		return []string{"--sim"}
	}
	return nil
}
