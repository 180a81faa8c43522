package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"slipway/internal/base/environ"
	"slipway/internal/base/lazy"
)

// A script that wraps Terraform may record each call and its output, and slipway's
// own calls print sensitive values. This file finds the way around such a script.
// It reads the script's text and never runs it.

// ForHiddenCalls returns the program to run for the commands that the user did not
// ask for. It is the zero Program if there is only a script that may keep their output.
func (p Program) ForHiddenCalls(environment []string) Program {
	if !p.Script {
		return p
	}
	// The setup-terraform and setup-opentofu actions rename the binary to NAME-bin.
	if renamed, err := exec.LookPath(strings.TrimSuffix(p.Path, filepath.Ext(p.Path)) + "-bin"); err == nil {
		return Program{Path: renamed, Script: readScript(renamed) != nil}
	}
	text := readScript(p.Path)
	if !shellInterpreter().Match(text) {
		return Program{}
	}
	code := strings.ReplaceAll(comment().ReplaceAllString(string(text), ""), "\\\n", " ")
	script := shellScript{path: p.Path, code: code, environment: environment}
	if binary := script.binary(); binary != "" && !script.setsUp() {
		return Program{Path: binary}
	}
	if script.mayReadOutput() {
		return Program{}
	}
	// A version manager's shim is of this kind: only it knows the binary, and it reads nothing.
	return p
}

var (
	shellInterpreter = lazy.Regexp(`^#![^\n]*\b(?:ba|da|k|z|a)?sh\b`)
	comment          = lazy.Regexp(`(?m)^[ \t]*#.*$`)
	// plainCall matches a command that is given the script's arguments and no others. Its group is the command's word.
	plainCall = lazy.Regexp(`(?m)(?:^|[;&|({` + "`" + `]|\) |\b(?:then|else|do) )[ \t]*(?:exec +)?` +
		`((?:\$\(dirname "?\$0"?\)|\$\{\w+\}|[^\s;&|(){=` + "`" + `])+) +"\$\{?@\}?"[ \t]*(?:$|[;&|)<>` + "`" + `]|\d>)`)
	assignment = lazy.Regexp(`(?m)(?:^|[\s;])([A-Za-z_]\w*)=((?:\$\(dirname "?\$0"?\)|[^\s;])*)`)
	ownFolder  = lazy.Regexp(`\$\(dirname \$0\)|\$\{0%/\*\}`)
	// setUpCommand matches the commands that change the environment, folder or arguments of those after them.
	setUpCommand = lazy.Regexp(`(?m)(?:^|[;&|({)]|\b(?:then|else|do) )[ \t]*` +
		`(?:export|declare|typeset|unset|cd|pushd|source|\.|eval|shift|set +(?:--|-\w*a\w*|-o +allexport))\s`)
	// capture matches a line that hands the arguments on, and pipes, redirects or substitutes the output.
	capture = lazy.Regexp(`\$\{?[@*](?:[^;\n]*[^|2;\n])?(?:>|\|[^|]|\)|` + "`" + `)`)
	// groupCapture matches the same being done to the whole script, or to a group of commands.
	groupCapture = lazy.Regexp(`(?m)\btee\b|^[ \t]*(?:exec|[})]|done|fi|esac)[ \t]*(?:[1&]?>|\|[^|])`)
	// mention matches the uses of the arguments that run no program.
	mention = lazy.Regexp(`(?m)^[ \t]*(?:echo|printf)\b[^;&\n]*|\bcase +\S+ +in\b`)
)

// shellScript is a shell script without its comments, and with its continued lines joined.
type shellScript struct {
	path, code  string
	environment []string
}

// binary returns the one Terraform or OpenTofu that the script runs, if it only
// ever runs that with its own arguments. Otherwise it returns "".
func (s shellScript) binary() string {
	var words []string
	for _, call := range plainCall().FindAllStringSubmatch(s.code, -1) {
		if s.resolve(call[1]) != "" {
			words = append(words, call[1])
		}
	}
	if len(slices.Compact(slices.Clone(words))) != 1 {
		return ""
	}
	uses := regexp.MustCompile(regexp.QuoteMeta(words[0])+`[ \t]`).FindAllString(s.code, -1)
	if len(uses) != len(words) {
		return ""
	}
	return s.resolve(words[0])
}

// resolve returns the path of the Terraform or OpenTofu binary that a command's word stands for, or "".
func (s shellScript) resolve(word string) string {
	path := s.expand(s.expand(word)) // A variable's value may refer to another.
	if !filepath.IsAbs(path) {
		path = s.onPath(path)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil || programIn(filepath.Split(path)) == "" || isSelf(path) || readScript(path) != nil {
		return ""
	}
	names := filepath.Base(path) + " " + filepath.Base(target)
	if !strings.Contains(names, "terraform") && !strings.Contains(names, "tofu") {
		return ""
	}
	return path
}

func (s shellScript) onPath(name string) string {
	for _, dir := range filepath.SplitList(environ.Get(s.environment, "PATH")) {
		if found := programIn(dir, name); found != "" {
			return found
		}
	}
	return ""
}

// expand removes a word's quotes, and replaces its variables once.
func (s shellScript) expand(word string) string {
	word = strings.NewReplacer(`"`, "", "'", "").Replace(word)
	return os.Expand(ownFolder().ReplaceAllLiteralString(word, filepath.Dir(s.path)), s.valueOf)
}

// valueOf returns what the script or the environment gives a variable. It is "" if the script sets it twice.
func (s shellScript) valueOf(name string) string {
	if name == "0" {
		return s.path
	}
	assignments := slices.DeleteFunc(assignment().FindAllStringSubmatch(s.code, -1), func(a []string) bool { return a[1] != name })
	switch len(assignments) {
	case 0:
		return environ.Get(s.environment, name)
	case 1:
		return assignments[0][2]
	}
	return ""
}

// setsUp reports whether Terraform may behave differently without the script.
func (s shellScript) setsUp() bool {
	changesInherited := func(a []string) bool { return environ.Get(s.environment, a[1]) != "" }
	return setUpCommand().MatchString(s.code) || slices.ContainsFunc(assignment().FindAllStringSubmatch(s.code, -1), changesInherited)
}

// mayReadOutput reports whether Terraform's standard output may go anywhere but straight to the caller.
func (s shellScript) mayReadOutput() bool {
	return groupCapture().MatchString(s.code) || capture().MatchString(mention().ReplaceAllString(s.code, ""))
}
