package wrapper

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"slipway/internal/gcp"
	"slipway/internal/health/probe"
	"slipway/internal/wrapper/stateedit"
)

// call is one run of the user's Terraform.
type call struct {
	args []string
	// environ is added to the user's.
	environ []string
	// dir, if set, is used in place of the user's folder and workspace.
	dir   string
	stdin io.Reader
	// stdout receives its standard output. Without it, that is kept in the
	// result, and so is standard error, which the user otherwise sees.
	stdout io.Writer
}

// result is how a call ended.
type result struct {
	code   int
	stdout []byte
	// errors is the end of what it said on standard error or in JSON diagnostics.
	errors string
}

// exit returns the error that ends slipway with the same code.
func (r result) exit() error {
	if r.code == 0 {
		return nil
	}
	return exit(r.code)
}

// failure is a call that failed.
type failure struct {
	result
	// command is set if the user has not seen the call or its errors.
	command string
	// explained is true once its causes have been shown.
	explained bool
}

func (f *failure) Error() string { return fmt.Sprintf("%s exited with code %d", f.command, f.code) }

// reason returns an error in one line, with Terraform's words if it has them.
func reason(err error) string {
	if failed, ok := errors.AsType[*failure](err); ok {
		return failed.Error() + ": " + probe.Brief(failed.errors)
	}
	return gcp.Message(err)
}

// outputGrace is how long to wait for output from something that Terraform has
// left running, such as a provisioner's background job.
const outputGrace = time.Second

// terraform runs a call. The error is a *failure if the exit code is not 0.
func (r *run) terraform(c call) (result, error) {
	// Every flag from these variables is already among the arguments.
	environ := slices.DeleteFunc(slices.Clone(r.Environ), func(entry string) bool {
		return strings.HasPrefix(entry, "TF_CLI_ARGS") || c.dir != "" && (strings.HasPrefix(entry, "TF_WORKSPACE=") || strings.HasPrefix(entry, "TF_DATA_DIR="))
	})
	args := c.args
	if dir := c.dir; dir != "" {
		args = append([]string{"-chdir=" + dir}, args...)
	} else if r.line.Dir != "" {
		args = append([]string{"-chdir=" + r.line.Dir}, args...)
	}
	cmd := exec.Command(r.binary, args...)
	cmd.Env, cmd.Stdin, cmd.WaitDelay = slices.Concat(environ, c.environ), c.stdin, outputGrace

	var stdout bytes.Buffer
	said := new(tail)
	if c.stdout == nil {
		cmd.Stdout, cmd.Stderr = &stdout, said
		// These are brief, and mostly load providers' schemas: less collecting makes them briefer.
		cmd.Env = append(cmd.Env, "CHECKPOINT_DISABLE=1", "GOGC="+cmp.Or(r.getenv("GOGC"), "200"))
	} else {
		cmd.Stdout, cmd.Stderr = c.stdout, io.MultiWriter(said, lossy{r.Err})
	}
	lines, filtered := c.stdout.(*lineFilter)
	if filtered {
		lines.diagnostics = said
	}
	code, err := r.supervisor.Run(cmd)
	if filtered {
		lines.flush()
	}
	ended := result{code, stdout.Bytes(), said.String()}
	if err != nil || code == 0 {
		return ended, err
	}
	failed := &failure{result: ended}
	if c.stdout == nil {
		name := slices.IndexFunc(c.args, func(word string) bool { return word[0] == '-' || filepath.IsAbs(word) })
		if name < 0 {
			name = len(c.args)
		}
		failed.command = r.Tool + " " + strings.Join(c.args[:name], " ")
	}
	return ended, failed
}

// helper runs one of the commands that OpenTofu, since 1.8, gives variables to,
// because they may name its backend or its encryption key.
func (r *run) helper(c call, command []string, rest ...string) (result, error) {
	if vars := r.varFlags(); r.Tool == OpenTofu && len(vars) > 0 && c.dir == "" && !r.noHelperVars {
		c.args = slices.Concat(command, vars, rest)
		ended, err := r.terraform(c)
		if err == nil || !strings.Contains(ended.errors, "flag provided but not defined: -var") {
			return ended, err
		}
		r.noHelperVars = true
	}
	c.args = slices.Concat(command, rest)
	return r.terraform(c)
}

// varFlags returns the user's variables, and then the values that the first
// plan ended up with, so that nobody is prompted twice.
func (r *run) varFlags() []string {
	if r.varFile == "" {
		return r.line.VarFlags()
	}
	return append(r.line.VarFlags(), "-var-file="+r.varFile)
}

// stateDir returns where to run `state pull` and `state push`: "" for the
// user's folder. Neither takes -state, so for that flag they run in a folder
// whose default state is a link to the user's, which shares its lock.
func (r *run) stateDir() (string, error) {
	if r.line.Value("state") == "" || r.dir.StateFile == "" {
		return "", nil
	}
	dir := filepath.Join(r.scratch.Path, "state")
	if err := os.Mkdir(dir, 0o700); os.IsExist(err) {
		return dir, nil
	}
	return dir, os.Symlink(r.dir.StateFile, filepath.Join(dir, "terraform.tfstate"))
}

// pull returns the state, which it reads once until something may have changed it.
func (r *run) pull() (*stateedit.State, error) {
	if r.state != nil {
		return r.state, nil
	}
	dir, err := r.stateDir()
	if err != nil {
		return nil, err
	}
	pulled, err := r.helper(call{dir: dir}, []string{"state", "pull"})
	if err != nil {
		return nil, err
	}
	r.state, err = stateedit.Parse(pulled.stdout)
	return r.state, err
}

// push writes an edited state, under Terraform's lock and its check of the serial.
func (r *run) push(edited *stateedit.State) error {
	r.state = nil
	content, err := edited.Next()
	if err != nil {
		return err
	}
	dir, err := r.stateDir()
	if err != nil {
		return err
	}
	// From a file, so that our death cannot hand Terraform half a state.
	path, err := r.scratch.File("mended.tfstate", content)
	if err != nil {
		return err
	}
	_, err = r.helper(call{dir: dir}, []string{"state", "push"}, append(r.line.LockFlags(), path)...)
	return err
}

// writerFlags returns the flags of import and untaint.
func (r *run) writerFlags() []string {
	flags := append(r.line.LockFlags(), "-no-color")
	if path := r.line.Value("state"); path != "" {
		flags = append(flags, "-state="+path)
	}
	return flags
}

func (r *run) untaint(address string) error {
	r.state = nil
	_, err := r.helper(call{}, []string{"untaint"}, append(r.writerFlags(), address)...)
	return err
}

func (r *run) importResource(address, id string) error {
	r.state = nil
	_, err := r.terraform(call{args: slices.Concat([]string{"import", "-input=false"}, r.writerFlags(), r.varFlags(), []string{address, id})})
	return err
}
