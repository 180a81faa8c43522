package tool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"slipway/internal/tf/state"
)

// State returns the current state. It reads a local state file itself where it
// can, which saves starting Terraform.
func (t *Tool) State() (*state.State, error) {
	if content, err := os.ReadFile(t.Dir.StateFile); err == nil && len(content) > 0 {
		if current, err := state.Parse(content); err == nil {
			return current, nil
		}
	}
	pulled, err := t.stateCommand("pull", nil)
	if err != nil {
		return nil, err
	}
	return state.Parse(pulled)
}

// Push writes an edited state, under Terraform's lock and its check of the serial.
func (t *Tool) Push(editor *state.Editor) error {
	content, err := editor.Bytes()
	if err != nil {
		return err
	}
	if !t.Scratch.InMemory {
		// The state may be one that the user keeps encrypted, so it goes into no file.
		_, err = t.stateCommand("push", content, append(t.lockFlags(), "-")...)
		return err
	}
	// Some scripts pass no standard input on.
	path, err := t.Scratch.File("repaired.tfstate", content)
	if err != nil {
		return err
	}
	_, err = t.stateCommand("push", nil, append(t.lockFlags(), path)...)
	return err
}

// stateCommand runs `state pull` or `state push`. Neither takes -state, so for
// that flag it runs in a folder whose state is a link to the user's.
func (t *Tool) stateCommand(name string, stdin []byte, args ...string) ([]byte, error) {
	call := hiddenCall{command: []string{"state", name}, args: args, stdin: stdin}
	if t.Line.Value("state") == "" || t.Dir.StateFile == "" {
		call.args = slices.Concat(t.staticVarFlags(), args)
		return t.hidden(call)
	}
	if t.Dir.Encrypted() {
		return nil, errors.New("an encrypted state that -state names cannot be read or repaired")
	}
	var err error
	call.dir, err = t.Scratch.Dir()
	if err != nil {
		return nil, err
	}
	err = os.Symlink(t.Dir.StateFile, filepath.Join(call.dir, "terraform.tfstate"))
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return t.hidden(call)
}

// lockFlags are for a command that repairs the state. It always takes the lock,
// so -lock=false is not among them.
func (t *Tool) lockFlags() []string { return t.Line.Flags("lock-timeout") }

func (t *Tool) writerFlags() []string {
	return slices.Concat(t.lockFlags(), t.Line.Flags("state"), []string{"-no-color"})
}

// Untaint untaints the resource at address.
func (t *Tool) Untaint(address string) error {
	args := slices.Concat(t.staticVarFlags(), t.writerFlags(), []string{address})
	_, err := t.hidden(hiddenCall{command: []string{"untaint"}, args: args})
	return err
}

// Import imports the resource with that id at address.
func (t *Tool) Import(address, id string) error {
	args := slices.Concat([]string{"-input=false"}, t.writerFlags(), t.answerFlags(), t.Line.VarFlags(), []string{address, id})
	_, err := t.hidden(hiddenCall{command: []string{"import"}, args: args})
	return err
}
