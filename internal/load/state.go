package load

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/state"
)

// localStatePath returns the current workspace's state file, or "" if the state is remote.
func localStatePath(root *eval.Root) string {
	switch b := root.Backend; {
	case b != nil && b.Type != "local":
		return ""
	case b == nil || b.Path == "" || root.Workspace != state.DefaultWorkspace:
		return state.LocalPath(root.Dir, root.Workspace)
	default:
		return root.Path(b.Path)
	}
}

// readAdoptedState reads, for adopt, the state that the user named, which must
// exist, or else the local one, which need not.
func (s *Loaded) readAdoptedState() error {
	handover := s.loader.options.Handover
	if handover == nil || !handover.Adopt {
		return nil
	}
	named := handover.StateFile
	held, err := state.ReadFile(cmp.Or(named, s.LocalState))
	switch {
	case named == "" && errors.Is(err, fs.ErrNotExist):
		return nil
	case named != "" && err == nil && len(held) == 0:
		return fmt.Errorf("%s holds no resources; if it is from `terraform state pull`, that failed or ran in another workspace", named)
	}
	s.State, s.loader.state = held, state.NewIndex(held)
	return err
}

// localState is a state file that holds resources, or cannot be read.
type localState struct {
	file string
	held []state.Instance
	err  error
}

// readLocalStates looks at the states of all the workspaces in a folder.
func readLocalStates(dir string) []localState {
	files := []string{state.LocalPath(dir, state.DefaultWorkspace)}
	workspaces, _ := os.ReadDir(filepath.Join(dir, state.WorkspacesDir))
	for _, workspace := range workspaces {
		if workspace.IsDir() {
			files = append(files, state.LocalPath(dir, workspace.Name()))
		}
	}
	var states []localState
	for _, file := range files {
		held, err := state.ReadFile(file)
		unreadable := err != nil && !errors.Is(err, fs.ErrNotExist)
		if len(held) > 0 || unreadable {
			states = append(states, localState{file: file, held: held, err: err})
		}
	}
	return states
}

// heldByTerraform reports each state that holds resources, or might. A random
// value does not count if slipway has the same one.
func heldByTerraform(states []localState, randoms []Random) hcl.Diagnostics {
	ours := map[string]Random{}
	for _, r := range randoms {
		ours[r.Address] = r
	}
	shared := func(held state.Instance) bool {
		r, ok := ours[held.Address]
		if !ok {
			return false
		}
		value, ok := r.Stored(held.Attributes())
		return ok && value == r.Value
	}
	const forward = useTerraform + " To manage the clusters with slipway instead, run `slipway adopt`, " +
		"which says how to release them from the state."
	var diags hcl.Diagnostics
	for _, current := range states {
		switch held := slices.DeleteFunc(current.held, shared); {
		case current.err != nil:
			diags = append(diags, diag.Error(hcl.Range{}, "Cannot tell what Terraform manages here", fmt.Sprintf("%v. %s", current.err, forward)))
		case len(held) > 0:
			diags = append(diags, diag.Error(hcl.Range{}, "Terraform manages this folder",
				fmt.Sprintf("The state %s holds %s, starting with %s, and two tools must not manage one cluster. %s",
					current.file, text.Count(len(held), "resource"), held[0].Address, forward)))
		}
	}
	return diags
}
