package wrapper

import (
	"context"
	"os"
	"regexp"
	"slices"

	"slipway/internal/tf/eval"
	"slipway/internal/wrapper/cmdline"
)

// copyStreams reads each input file that is a pipe into memory, and has every
// command of the run read the copy.
func (j *job) copyStreams(ctx context.Context) error {
	copied := map[string]bool{}
	for _, path := range j.tool.Line.InputFiles() {
		if copied[path] || !j.dir.IsStream(path) {
			continue
		}
		copied[path] = true
		content, err := readInterruptibly(ctx, j.dir.Resolve(path))
		if err != nil {
			return err
		}
		copyPath, err := j.tool.Scratch.File("piped", content)
		if err != nil {
			return err
		}
		j.tool.Line = j.tool.Line.Reading(path, copyPath)
	}
	return nil
}

// readInterruptibly reads a pipe, whose writer may never come.
func readInterruptibly(ctx context.Context, path string) ([]byte, error) {
	var content []byte
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = os.ReadFile(path)
		done <- err
	}()
	select {
	case err := <-done:
		return content, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// vars returns the -var and -var-file flags for slipway's own evaluator.
func (j *job) vars() []eval.Var {
	var vars []eval.Var
	for _, variable := range j.tool.Line.Variables() {
		if variable.File != "" {
			variable.File = j.dir.Resolve(variable.File)
		}
		vars = append(vars, eval.Var{Assignment: variable.Assignment, File: variable.File})
	}
	return vars
}

func (j *job) rootVariables() []eval.RootVariable {
	root, _ := eval.Load(j.dir.Path, eval.Options{Vars: j.vars(), Environ: j.options.Environ, Lenient: true})
	return root.Variables()
}

// promptsForSecret reports whether Terraform would prompt for a value that no plan
// holds, or that is needed to open the plan: an ephemeral variable or an encryption key.
func (j *job) promptsForSecret() bool {
	line := j.tool.Line
	makesPlan := slices.Contains([]string{cmdline.Plan, cmdline.Apply, cmdline.Destroy}, line.Subcommand) && line.SavedPlan() == ""
	if !makesPlan || !line.Bool("input", true) || line.JSON() {
		return false
	}
	// Only an apply needs an ephemeral variable a second time.
	needsEphemeral := line.Subcommand != cmdline.Plan && j.dir.HasEphemeralVariable()
	encrypted := j.dir.EncryptionText() != ""
	if !needsEphemeral && !encrypted {
		return false
	}
	return slices.ContainsFunc(j.rootVariables(), func(v eval.RootVariable) bool { return v.Unset && (v.Sensitive || encrypted) })
}

// publicVariables returns the variables that are declared, are not sensitive, and
// have no part in the encryption of the state.
func (j *job) publicVariables() map[string]bool {
	encryption := j.dir.EncryptionText()
	// A key may also come by way of a local value, which hides which variable it is.
	if regexp.MustCompile(`\blocal\.`).MatchString(encryption) {
		return nil
	}
	public := map[string]bool{}
	for _, variable := range j.rootVariables() {
		isKey := regexp.MustCompile(`\bvar\.` + regexp.QuoteMeta(variable.Name) + `\b`).MatchString(encryption)
		public[variable.Name] = !variable.Sensitive && !isKey
	}
	return public
}
