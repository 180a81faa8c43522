package wrapper

import (
	"context"
	"slices"
	"strings"

	"slipway/internal/tf/model"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/journal"
)

// With these commands the user takes charge of a resource, so no repair may undo them.
// The journal is slipway's record of the creates that it watched, on which repairs rely.

// taintCommand records that a taint is the user's own. A Closed entry says that it
// was not left by a failed create, so slipway never lifts it.
func (j *job) taintCommand(ctx context.Context, line *cmdline.Line) error {
	if err := j.tool.RunUsersCommand(nil); err != nil {
		return err
	}
	address := model.ParseAddress(line.Operands[0]).Canonical
	j.record(ctx, journal.Edit{
		Remove: j.journal.Entries(func(e journal.Entry) bool { return e.Address == address && e.Stage == journal.Importing }),
		Add:    []journal.Entry{{Address: address, Stage: journal.Closed, Noted: journal.Now()}},
	})
	return nil
}

// stateRemoveCommand ends what the journal says of the addresses that `state rm` removes.
func (j *job) stateRemoveCommand(ctx context.Context, line *cmdline.Line) error {
	if err := j.tool.RunUsersCommand(nil); err != nil {
		return err
	}
	j.record(ctx, journal.Edit{Remove: j.journal.Entries(func(e journal.Entry) bool {
		return slices.ContainsFunc(line.Operands, func(removed string) bool { return contains(removed, e.Address) })
	})})
	return nil
}

// contains reports whether the module, block or instance at outer includes the instance at address.
func contains(outer, address string) bool {
	rest, found := strings.CutPrefix(address, model.ParseAddress(outer).Canonical)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
